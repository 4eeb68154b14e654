"""What is known of words before any text is fitted: published ratings, and word vectors."""

import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import emoji
import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.neural_network import MLPRegressor
from spacy.vocab import Vocab

from negbench.lexicon.sources import SourceFiles, compile_entries
from negbench.parsing.models import spacy_model
from negbench.runtime.cache import cache_root
from scripts.scorer.texts import written_terms

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_DIMENSIONS = 128
_FOLDS = 3
_EXPRESSIVE = r"ing_face|ed_face|face_with|(?<!anatomical_)heart|ing_cat"
_VARIATION = dict.fromkeys([0xFE0F])


@cache
def static_vectors() -> Vocab:
    return Vocab().from_disk(spacy_model("en_core_web_lg") / "vocab")


@cache
def lemmas(data: Path, part: str, topics: str = r"\d\d") -> set[str]:
    """Return WordNet's lower-case words of one part of speech, in these lexicographer files."""
    with zipfile.ZipFile(data / "wordnet/wordnet.zip") as wordnet:
        text = wordnet.read(f"wordnet/data.{part}").decode()
    entries = "\n".join(re.findall(rf"^\d+ (?:{topics}) .*? \d{{3}} ", text, re.MULTILINE))
    return set(re.findall(r" ([a-z]{3,})(?:\(\w+\))? [0-9a-f](?= )", entries))


def dictionary_words(data: Path) -> list[str]:
    """Return WordNet's words and their inflections, but for names and those without a vector."""
    words = set().union(*(lemmas(data, part) for part in ("adj", "adv", "noun", "verb")))
    forms = {word + ending for word in words for ending in ("", "s")}
    forms |= {word.removesuffix("e") + ending for word in words for ending in ("ed", "ing")}
    return sorted(filter(static_vectors().has_vector, forms))


def slot_words(data: Path, texts: list[str], rated: dict[str, float]) -> dict[str, list[str]]:
    """Return words for the templates' slots, from how the texts use them. Common ones recur."""
    everything = "\n".join(texts).lower()

    def found(pattern: str, among: set[str], low: float = 0, high: float = 0) -> list[str]:
        return [
            term
            for term, count in Counter(re.findall(pattern, everything)).most_common(3000)
            if count >= 3
            and all(w in among and low <= rated.get(w, 0) <= high for w in term.split())
            for _ in range(round(count**0.4))
        ]

    adjectives, predicate = lemmas(data, "adj"), r" (?:is|was|very|so|really) (\w+)(?:[.!,]| and)"
    # WordNet's file 01 has the adjectives that only say what a thing pertains to.
    relational = lemmas(data, "adj", "01") | {
        "red",
        "green",
        "square",
        "daily",
        "private",
        "public",
    }
    nouns = lemmas(data, "noun") - adjectives
    return {
        "noun": found(r" the (\w+(?: \w+)?) (?:is|was|at) ", nouns),
        "verb": found(r" to (\w+) (?:the|my|your|a) ", lemmas(data, "verb")),
        "good": found(predicate, adjectives, 0.3, 1),
        "bad": found(predicate, adjectives, -1, -0.3),
        "plain": found(r" (?:an?|the) (\w+) ", relational) + ["Canadian", "Korean"] * 100,
    }


def rated_emoji(rated: dict[str, float]) -> dict[str, float]:
    """Return a rating for each unrated face or heart, from those with like names."""
    symbols = [s for s, names in emoji_names().items() if re.search(_EXPRESSIVE, names[0])]
    known = [symbol for symbol in emoji_names() if symbol in rated]
    machine = KernelRidge(alpha=0.1, kernel="rbf", gamma=1.0)
    predicted = machine.fit(encoded(known), [rated[s] for s in known]).predict(encoded(symbols))
    return {
        s: score for s, score in zip(symbols, predicted.round(2), strict=True) if s not in rated
    }


@cache
def emoji_names() -> dict[str, list[str]]:
    """Return the shortcodes of each emoji of one character."""
    return {
        symbol.translate(_VARIATION): [about["en"].lower(), *about.get("alias", [])]
        for symbol, about in emoji.EMOJI_DATA.items()
        if len(symbol.translate(_VARIATION)) == 1 and not about["en"].endswith("skin_tone:")
    }


def rated_terms(data: Path) -> dict[str, float]:
    """Return the mean of each term's published ratings, and the model-written ratings."""
    totals, weights = Counter(), Counter()
    for name, scale, weight in (
        ("vader", 1, 3),
        ("afinn", 1, 1),
        ("hu-liu", 0.4, 1),
        ("emoji", 0.7, 1),
    ):
        table = compile_entries([SourceFiles.named(name, data)])
        for term, score in zip(table["term"].to_pylist(), table["score"].to_pylist(), strict=True):
            # VADER's mirrored emoticons and abbreviations mostly match other things.
            face = re.fullmatch(r"[:;=]['^-]?[()dp/|*]|<3", term.lower())
            word = re.fullmatch(r"[a-z][a-z -]{2,}|ok", term)
            if face or word or name == "emoji":
                totals[term.lower()] += weight * scale * score
                weights[term.lower()] += weight
    return {term: totals[term] / weights[term] for term in totals} | written_terms()


def encoded(words: list[str], encoder: str = ENCODER) -> np.ndarray:
    """Return a sentence encoder's vector for each word, or for an emoji's name."""
    path = cache_root() / f"word-vectors-{encoder.rpartition('/')[2]}.npz"
    known = dict(zip(*np.load(path).values(), strict=True)) if path.exists() else {}
    if missing := sorted(set(words) - set(known)):
        known |= dict(_encode(missing, encoder))
        np.savez(path, np.array(list(known)), np.array(list(known.values())))
    return np.array([known[word] for word in words], np.float32)


def _encode(words: list[str], encoder: str) -> Iterable[tuple[str, np.ndarray]]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokeniser, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    pieces = dict(zip(words, tokeniser(list(map(_described, words)))["input_ids"], strict=True))
    for length in set(map(len, pieces.values())):
        alike = [word for word in words if len(pieces[word]) == length]
        for batch in (alike[at : at + 256] for at in range(0, len(alike), 256)):
            with torch.inference_mode():
                states = model(torch.tensor([pieces[word] for word in batch])).last_hidden_state
            vectors = torch.nn.functional.normalize(states.mean(dim=1)).half().numpy()
            yield from zip(batch, vectors, strict=True)


def _described(word: str) -> str:
    return (
        emoji_names()[word][0].strip(":").replace("_", " ") if word in emoji_names() else word[:40]
    )


def embedded(words: list[str]) -> np.ndarray:
    """Return the principal components of both kinds of vector, side by side."""
    vocab = static_vectors()
    static = np.array(
        [
            np.mean([vocab.get_vector(w) for w in _described(word).split() or [""]], 0)
            for word in words
        ]
    )
    static /= np.linalg.norm(static, axis=1, keepdims=True) + 1e-6
    parts = [
        PCA(_DIMENSIONS, whiten=True, random_state=0).fit_transform(v)
        for v in (static, encoded(words))
    ]
    return np.hstack(parts).astype(np.float32)


def features(words: list[str], rated: dict[str, float]) -> np.ndarray:
    """Return each word's vectors, its rating, and the rating that its vectors predict."""
    vectors = embedded(words)
    ratings = np.array([rated.get(word, 0.0) for word in words])
    # Unrated words are mostly neutral. A word is predicted by a network that has not seen it.
    examples = np.flatnonzero((ratings != 0) | (np.arange(len(words)) % 8 == 0))
    predicted = np.zeros(len(words))
    for fold in range(_FOLDS):
        taught, asked = examples[examples % _FOLDS != fold], slice(fold, None, _FOLDS)
        network = MLPRegressor(hidden_layer_sizes=(128,), alpha=0.3, max_iter=25, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            predicted[asked] = network.fit(vectors[taught] / 4, ratings[taught]).predict(
                vectors[asked] / 4
            )
    columns = [predicted, predicted * (ratings == 0), ratings]
    sided = [side for c in columns for side in (np.maximum(c, 0), np.minimum(c, 0))]
    # An emoji's name says little of how it is used, so it keeps its rating.
    spelled = np.array([word[0].isalpha() for word in words])[:, None]
    return (spelled * np.column_stack([vectors / 4, 8 * np.column_stack(sided)])).astype(np.float32)
