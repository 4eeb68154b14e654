"""Gold and predictions as files for the official *SEM scorer."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from negbench.errors import NegbenchError
from negbench.gold.formats import starsem_text
from negbench.gold.reading import GoldCorpus
from negbench.goldscopes.evaluation import Run
from negbench.runtime.files import write_text


def check_folder(folder: Path, corpora: Sequence[GoldCorpus], inputs: Sequence[Path]) -> None:
    if len(corpora) > 1:
        raise NegbenchError("--write takes gold files of one format. Run it once for each.")
    if any(not n.cue for sentence in corpora[0].sentences for n in sentence.negations):
        raise NegbenchError(f"*SEM's format needs cues, which {corpora[0].format} files lack.")
    target = folder.resolve()
    for path in map(Path.resolve, inputs):
        if target.is_relative_to(path) or (path.is_file() and path.parent == target):
            raise NegbenchError(f"{folder} is among the gold files. Write to a folder of its own.")


def write_runs(folder: Path, corpus: GoldCorpus, runs: Sequence[Run]) -> None:
    """`gold.txt`, and `DETECTOR.CUES-cues.txt` for each run."""
    write_text(folder / "gold.txt", starsem_text(corpus.sentences))
    for run in runs:
        pairs = zip(corpus.sentences, run.found, strict=True)
        sentences = [replace(sentence, negations=tuple(found)) for sentence, found in pairs]
        name = re.sub(r"[^\w.=,-]", "_", run.detector)
        write_text(folder / f"{name}.{run.cues}-cues.txt", starsem_text(sentences))
