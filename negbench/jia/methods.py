"""The scopes under comparison, and which sentiment terms each one flips."""

import numpy as np

from negbench.components.base import Scope
from negbench.components.batch import Batch
from negbench.components.scopes.jia.candidate import jia_cues
from negbench.runtime.arrays import Mask
from negbench.scoring.model import negated_rows

SCT = "jia"

_PAPER_NAMES = {
    SCT: "SCT",
    "sc4": "SC4",
    "sc5": "SC5",
    "sc1st": "SC1st",
    "sccs": "SCCS",
    "scbl": "SCBL",
    "scnegex": "SCNegEx",
}


def paper_name(scope: str) -> str:
    return _PAPER_NAMES.get(scope, scope)


def flipped_terms(batch: Batch, scope: Scope) -> Mask:
    """The terms that lie under an odd number of the scope's cues.

    A scope with no cues of its own takes the paper's in place of Hii's, so that only scopes differ.
    """
    tokens, terms = batch.tokens, batch.terms()
    if type(scope).cues is not Scope.cues or type(scope).detect is not Scope.detect:
        batch.parse_for([scope])
        rows = scope.detect(batch)
    else:
        if "parser" in scope.needs:
            batch.parse(tokens.sentences_with(jia_cues(batch).start))
        rows = scope.spans(batch, jia_cues(batch))
    flipped = np.zeros(len(terms.token), dtype=bool)
    flipped[negated_rows(terms.token, rows, len(tokens))] = True
    return flipped
