"""The three situations in which a negation term has no scope (section 3.3)."""

from functools import cache

import numpy as np

from negbench.components.scopes.jia.candidate import among
from negbench.runtime.arrays import Mask, offsets_of, ranges
from negbench.text.characters import STOP
from negbench.text.cues import Cues, find_cues
from negbench.text.tokens import Tokens

# The first four are the paper's examples.
_SPECIAL_PHRASES = (
    *("not only", "not just", "not to mention", "no wonder", "not merely", "not least"),
    *("no doubt", "no matter", "without doubt", "without a doubt", "more or less", "no less"),
)
# "ca" and "wo" are what text that is already tokenised keeps of "can't" and "won't".
_MODALS = "can ca could will wo would shall should may might must"
_COPULAS = ("be", "been", "get", "got", "gotten", "become", "seem", "look", "feel", "sound")


def in_special_phrase(tokens: Tokens, cues: Cues) -> Mask:
    return np.isin(cues.start, ranges(*find_cues(tokens, _SPECIAL_PHRASES)))


def in_rhetorical_question(tokens: Tokens, cues: Cues) -> Mask:
    """The cue is among the first three words of a question."""
    stops = np.flatnonzero(tokens.kinds == STOP)
    questions = tokens.sentences_with(stops[tokens.data[tokens.starts[stops]] == ord("?")])
    sentence = tokens.sentence_of[cues.start]
    words_before = offsets_of(tokens.is_word.view(np.int8))
    place = words_before[cues.start] - words_before[tokens.sentence_offsets[sentence]]
    return questions[sentence] & (place < 3)


@cache
def _links() -> tuple[str, ...]:
    return tuple(
        f"{perfect}{copula}{degree}"
        for perfect in ("", "have ", "'ve ")
        for copula in _COPULAS
        for degree in ("", " any", " much")
    )


def in_restricted_comparative(tokens: Tokens, cues: Cues, comparative: Mask) -> Mask:
    """A modal, the cue, a copula and a comparative: "could not have been any better"."""
    links = find_cues(tokens, _links())
    compares = comparative.take(links.end, mode="clip")
    compares &= links.end < tokens.sentence_end(links.start)
    after_modal = among(tokens.keys[cues.start - 1], _MODALS) & (cues.start > 0)
    return after_modal & np.isin(cues.end, links.start[compares])
