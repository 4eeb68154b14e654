"""The `clause` scope: word patterns, and no parser."""
