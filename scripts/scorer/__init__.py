"""The recipe for the shipped lexicon: python -m scripts.scorer DATA."""
