"""What a user would write without negbench: python benchmarks/peers.py JOB REVIEWS [...]

Each job reads JSON lines with a `reviewText` field, and imports only what it needs.
"""

import json
import sys


def texts(path):
    with open(path, encoding="utf-8") as stream:  # noqa: PTH123
        for line in stream:
            yield json.loads(line)["reviewText"]


def vader(path):
    """One pass. It writes nothing, which favours it."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    for text in texts(path):
        analyser.polarity_scores(text)


def spacy_parse(path, model):
    import spacy

    nlp = spacy.load(model, exclude=["ner", "lemmatizer", "attribute_ruler"])
    for _ in nlp.pipe(texts(path)):
        pass


def counter(path):
    """Unigrams and bigrams. It computes no dispersion, which favours it."""
    import re
    from collections import Counter
    from itertools import pairwise

    word, counts = re.compile(r"[a-z0-9']+"), Counter()
    for text in texts(path):
        words = word.findall(text.lower())
        counts.update(words)
        counts.update(pairwise(words))


def nltk_marks(path):
    """It splits no sentences and writes nothing, which favours it."""
    from nltk.sentiment.util import mark_negation
    from nltk.tokenize import word_tokenize

    for text in texts(path):
        mark_negation(word_tokenize(text, preserve_line=True), shallow=True)


def read(path):
    """The least that any sampler in Python does."""
    for _ in texts(path):
        pass


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
