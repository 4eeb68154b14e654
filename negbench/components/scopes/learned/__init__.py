"""The trained cue and scope detector: its features, models, weights and training."""
