"""Review scores to measures, their uncertainty, and findings in plain words."""
