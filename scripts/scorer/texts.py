"""The texts that the shipped lexicon is learned from."""

import gzip
import itertools
import json
import random
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

WRITTEN = tomllib.loads(Path(__file__).with_name("written.toml").read_text(encoding="utf-8"))
STARS = {"negative": 1, "neutral": 3, "positive": 5}
# These texts have too few, and too often as decoration, to improve on their ratings.
_EMOJI = re.compile("[\u2600-\u2bff\U0001f000-\U0001faff]")
_DRAWS = 250
_SLOT = re.compile(r"<([a-z ]+)>|\{([^{}]*)\}")
_CHOICE = re.compile(r"\{([^{}]*)\}")


class Source(NamedTuple):
    name: str
    texts: list[str]
    stars: list[float]


def labelled_sources(folder: Path) -> list[Source]:
    """Return the sets of `labelled/`. A set's files for training and development are one."""
    sources: dict[str, Source] = {}
    for path in sorted(folder.glob("*.jsonl.gz")):
        name = re.sub(r"(-r\d|-sample)?(-train|-dev)?\.jsonl\.gz", "", path.name)
        source = sources.setdefault(name, Source(name, [], []))
        for row in _rows(path):
            # These stand for words that the publishers removed.
            text = re.sub(r"\[NAME]|\[RELIGION]|LLLINKKK", "@user", row["text"])
            source.texts.append(_EMOJI.sub(" ", text))
            rating = row.get("rating", STARS[row["label"]])
            source.stars.append((rating + 1) // 2 if name == "imdb" else rating)
    return list(sources.values())


def review_sources(folder: Path) -> list[Source]:
    sources = []
    for path in sorted(folder.glob("*.jsonl.gz")):
        rows = _rows(path)
        name = f"reviews/{path.name.partition('.')[0]}"
        texts = [_EMOJI.sub(" ", row["reviewText"]) for row in rows]
        sources.append(Source(name, texts, [r["overall"] for r in rows]))
    return sources


def treebank_phrases(path: Path, longest: int = 8) -> Source:
    """Return the short phrases of the Stanford Sentiment Treebank, each rated on its own."""
    phrases: dict[str, float] = {}
    for tree in path.read_text(encoding="utf-8").splitlines():
        words: list[str] = []
        opened = []
        for label, word in re.findall(r"\((\d) |([^()\s]+|\))", tree):
            if label:
                opened.append((int(label) + 1, len(words)))
            elif word != ")":
                words.append({"-LRB-": "(", "-RRB-": ")"}.get(word, word))
            else:
                stars, first = opened.pop()
                if len(words) - first <= longest:
                    phrases[" ".join(words[first:])] = stars
    return Source("sst-phrases", list(phrases), list(phrases.values()))


def written_terms() -> dict[str, float]:
    terms = {}
    for score, listed in WRITTEN["terms"].items():
        for pattern in re.split(r",\s", listed.strip()):
            pieces = [piece.split("|") for piece in _CHOICE.split(pattern)]
            terms |= {"".join(parts): float(score) for parts in itertools.product(*pieces)}
    return terms


def written_sources(slots: dict[str, list[str]]) -> list[Source]:
    """Return sentences drawn from the templates, whose slots take these words too."""
    draw = random.Random(0)
    choices = {name: re.split(r"\|(?![^{]*})", text) for name, text in WRITTEN["choices"].items()}

    def filled(text: str, choices: dict[str, list[str]]) -> str:
        while slot := _SLOT.search(text):
            options = choices[slot[1]] if slot[1] else slot[2].split("|")
            text = text[: slot.start()] + draw.choice(options) + text[slot.end() :]
        text = " ".join(text.split()).replace("willn't", "won't").replace("cann't", "can't")
        return text[0].upper() + text[1:]

    def drawn(name: str, groups: list[tuple[list[str], int, dict[str, str]]]) -> Source:
        source, named = Source(name, [], []), choices | slots
        for templates, stars, kind in groups:
            own = named | {slot: named[words] for slot, words in kind.items()}
            source.texts.extend(filled(template, own) for template in templates * _DRAWS)
            source.stars.extend([stars] * (len(templates) * _DRAWS))
        return source

    good = {"adj": "good", "feel": "fond", "thing": "virtue", "other adj": "bad"}
    bad = {"adj": "bad", "feel": "averse", "thing": "fault", "other adj": "good"}
    good["other feel"], bad["other feel"] = "averse", "fond"
    plain = {"adj": "plain", "feel": "indifferent", "thing": "noun"}
    affirmed, negated, revised = WRITTEN["composed"].values()
    composed = [(affirmed + revised, 5, good), (affirmed + revised, 1, bad)]
    # A fault denied is somewhere between neutral and praise.
    composed += [(negated, 1, good), (negated, 3, bad), (negated, 5, bad)]
    composed += [(2 * (affirmed + negated), 3, plain)]
    everyday, news = (
        [(templates, int(stars), {}) for stars, templates in WRITTEN[name].items()]
        for name in ("everyday", "business-news")
    )
    return [drawn("composed", composed + 4 * everyday), drawn("business-news", news)]


def _rows(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))
