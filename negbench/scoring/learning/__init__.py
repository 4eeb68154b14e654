"""Learning a lexicon, with negated scores, from rated reviews."""
