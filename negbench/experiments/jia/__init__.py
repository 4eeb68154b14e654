"""Jia, Yu and Meng's experiments: the polarity of negated text, and opinion retrieval."""
