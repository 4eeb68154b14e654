"""The words that cut a candidate scope short, and the conjuncts at which it resumes (section 3.1).

The paper names the conditional delimiters but only sketches their conditions: these are ours.
"""

import numpy as np

from negbench.components.scopes.jia.candidate import Dependencies, among
from negbench.runtime.arrays import Mask, offsets_of
from negbench.text.characters import PAUSE, QUOTE
from negbench.text.tokens import Tokens

DELIMITERS = "when whenever whether because unless until since hence"
# The paper gives its list as examples. These are the other words that open a clause of their own.
FURTHER_DELIMITERS = "but although though whereas while if except however"
_CONDITIONAL = "so as which who why where for like"


def conditional_delimiters(tokens: Tokens, syntax: Dependencies) -> tuple[Mask, Mask]:
    """Tokens that meet their condition, and those of them that a verb can take as its complement.

    The scope's walk adds the conditions of place: none delimits straight after the cue, nor one
    of the second kind straight after the negated verb ("does not look like a bargain").
    """
    at = np.flatnonzero(among(tokens.keys, _CONDITIONAL))
    keys, heads = tokens.keys[at], syntax.heads[at]
    conjunction = syntax.relation("mark", "cc")[at]
    preposition = syntax.tagged("IN")[at]
    on_verb = syntax.tagged("VB", "MD")[heads]
    on_quality = syntax.tagged("JJ", "RB")[heads]
    in_adjective_clause = syntax.relation("relcl", "acl", "advcl")[syntax.clause[at]]
    linking = among(keys, "for like") & preposition
    met = (
        linking
        | (among(keys, "so") & (conjunction | (on_verb & (heads > at))))
        | (among(keys, "as") & (conjunction | (preposition & on_quality & (heads < at))))
        | (among(keys, "which who where") & in_adjective_clause)
        | among(keys, "why")
    )
    delimits, complement = _opens_quotation(tokens), np.zeros(len(tokens), dtype=bool)
    delimits[at[met]] = True
    complement[at[linking]] = True
    return delimits, complement


def _opens_quotation(tokens: Tokens) -> Mask:
    """A title or reported speech, as against the scare quotes of: not a "good" buy."""
    double = (tokens.kinds == QUOTE) & among(tokens.keys, '"')
    at = np.flatnonzero(double[:-1])
    before = offsets_of(double.view(np.int8))
    opens = (before[at] - before[tokens.sentence_offsets[tokens.sentence_of[at]]]) % 2 == 0
    initial = tokens.data[tokens.starts[at + 1]]
    capital = (initial >= ord("A")) & (initial <= ord("Z"))
    double[:] = False
    double[at[opens & (capital | (tokens.kinds[at - 1] == PAUSE))]] = True
    return double


def and_or_conjuncts(tokens: Tokens, syntax: Dependencies) -> Mask:
    """Later conjuncts of a list that "and", "or" or "nor" joins, but for those after a "but"."""
    coordinator = syntax.relation("cc")
    joining = coordinator.copy()
    joining[coordinator] = among(tokens.keys[coordinator], "and or nor &")
    joined = np.zeros(len(tokens), dtype=bool)
    joined[syntax.first_conjunct[syntax.heads[joining]]] = True
    contrasted = syntax.has_child(coordinator & ~joining) & ~syntax.has_child(joining)
    return syntax.relation("conj") & joined[syntax.first_conjunct] & ~contrasted[syntax.heads]
