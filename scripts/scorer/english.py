"""The table of words behind `negbench.text.informal`: how common each is, and in what language."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from negbench.scoring.learning.vocabulary import identity_terms
from negbench.text import informal

MULTILINGUAL = "FacebookAI/xlm-roberta-base"
# In logarithms: the share of English in that model's text, and its rarest word that is of use.
_ENGLISH_SHARE, _RAREST = -4.3, -13.4
# How far a word's frequency there exceeds what English explains, if it is shared or foreign.
_SHARED, _FOREIGN = 1.5, 4.0
_SEEN_IN_ENGLISH = 40
_ONLY_ENGLISH = re.compile(r"\b(the|and|it|this|that|you|with|for|was|have|not|but|my|are|of|to)\b")
_SHORT_WORDS = "a i u am an as at be by do go he hi if in is it me my no of oh on or so to up us we"


def word_counts(texts: Iterable[str]) -> tuple[Counter, set[str]]:
    """Return how often each word occurs in English texts, and the words that are names."""
    counts, inside = Counter(), Counter()
    for text in texts:
        text = re.sub(r"[#@]\w+|https?://\S+", "", text)
        words = re.findall(r"[^\W\d_]+", text.lower().replace("'t", "t"))
        if 8 * len(_ONLY_ENGLISH.findall(text.lower())) >= len(words):
            counts.update(words)
        inside.update(re.findall(r"(?<=[a-z] )[A-Za-z][a-z]+", text))
    return counts, {word for word in counts if inside[word.title()] > 4 * inside[word]}


def write_word_table(counts: Counter, names: set[str], known: set[str]) -> None:
    """`known` are English words, whether or not they were counted."""
    pieces = json.loads(Path(hf_hub_download(MULTILINGUAL, "tokenizer.json")).read_bytes())
    everywhere = {
        piece[1:]: frequency
        for piece, frequency in pieces["model"]["vocab"]
        if re.fullmatch("▁[a-zà-öø-ɏḀ-ỿ]+", piece) and piece.islower() and frequency > _RAREST
    }
    total, words = counts.total(), {}
    counted = (word for word, count in counts.most_common() if count >= 3)
    for word in dict.fromkeys([*counted, *sorted(known), *everywhere]):
        if re.search(r"(.)\1\1", word) and word not in ("www", "iii"):
            continue
        frequency = math.log((counts[word] + 1) / total)
        excess = everywhere.get(word, -math.inf) - _ENGLISH_SHARE - frequency
        english = word in known or counts[word] >= 20
        bits = 0
        if excess > _FOREIGN and len(word) > 1 and word not in known:
            if counts[word] >= _SEEN_IN_ENGLISH:
                continue  # As an unknown word it is only a hint of another language.
            bits = informal.FOREIGN
        elif english and word not in names and (excess < _SHARED or len(word) > 4):
            bits = informal.ENGLISH
        if (english or word in names) and (len(word) > 2 or word in _SHORT_WORDS.split()):
            bits |= min(informal.COST, round(-frequency))
        words[word] = bits
    words |= dict.fromkeys(("'s", "'m", "'d", "'re", "'ll", "'ve"), informal.ENGLISH)
    silent, also_names = identity_terms()
    for term in silent:
        first, _, others = term.partition(" ")
        words[first] = words.get(first, informal.COST) & ~informal.FOREIGN
        if others:
            words[first] |= informal.BEGINS_PHRASE
            words[term] = informal.IDENTITY_PHRASE
    for name in also_names:
        words[name] = words.get(name, 0) | informal.ALSO_A_NAME
    np.save(informal.WORD_TABLE, informal.word_table(words))
