"""Learn the shipped lexicon and its context tables: python -m scripts.scorer DATA [TABLE...]

It uses as many of the teacher's answers as there are. With tables named, it leaves them out of the
training and measures on them, to compare designs, and then writes nothing.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from negbench.lexicon.lexicon import Lexicon, Validation
from negbench.lexicon.settings import CUTOFF
from negbench.lexicon.storage import SHIPPED_LEXICON, write_lexicon
from negbench.scoring.learning.learn import scores_of, validation_of
from scripts.scorer import pairs, texts
from scripts.scorer.recipe import stars_of, trained
from scripts.scorer.texts import Source
from scripts.teacher.texts import examples


def measured(lexicon: Lexicon, source: Source) -> Validation:
    scores = scores_of(lexicon, source.texts)
    return validation_of(source.name, "learned", scores, stars_of(source), (-CUTOFF, CUTOFF))


def pair_accuracies(lexicon: Lexicon, chosen: list[pairs.Pair]) -> dict[str, float]:
    """Return for each kind the share of its pairs that get both labels right."""
    kinds, *columns = zip(
        *((p.kind, p.plain, p.plain_label, p.negated, p.negated_label) for p in chosen), strict=True
    )
    right = np.ones(len(chosen), bool)
    for sentences, labels in (columns[:2], columns[2:]):
        scores = scores_of(lexicon, list(sentences))
        right &= np.sign(scores) * (np.abs(scores) >= CUTOFF) == labels
    return {kind: right[np.array(kinds) == kind].mean() for kind in sorted(set(kinds))}


def main(data: Path, left_out: list[str]) -> None:
    lexicon, validation = trained(data, left_out)
    validation += [texts.source_of(f"all {name}", examples(data, name)) for name in left_out]
    rows = [measured(lexicon, source) for source in validation]
    for row in rows:
        print(*row, sep="\t")
    for kind, accuracy in pair_accuracies(lexicon, pairs.choosing_pairs(data)).items():
        print(f"{kind}\t{accuracy:.3f}")
    if not left_out:
        facts = {"held_out": "texts", "validation": rows}
        write_lexicon(replace(lexicon, facts=facts), SHIPPED_LEXICON)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    main(Path(sys.argv[1]), sys.argv[2:])
