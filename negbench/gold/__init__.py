"""Corpora whose negation cues and scopes people have marked."""
