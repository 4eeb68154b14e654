"""The models and peers that a study compares, and their answers on its test sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.components.batch import Batch, Resources
from negbench.components.registry import KINDS, create, swept
from negbench.errors import NegbenchError, unknown_name
from negbench.experiments.lexicons import SHIPPED_SOURCE, with_lexicon
from negbench.experiments.stages import resources_for
from negbench.experiments.test_sets import ReviewSet
from negbench.runs.workspace import Workspace
from negbench.runtime.arrays import Floats, Keys, offsets_of
from negbench.runtime.progress import track
from negbench.scoring.model import Model
from negbench.scoring.peers import Peer, open_peer
from negbench.scoring.scorer import Scorer
from negbench.stats.measures import PAPER_CUTOFFS, fit_cutoffs
from negbench.stats.predictions import BASELINE, Answers, SystemName
from negbench.text.tokens import tokenise

DEFAULT_PEER = "negbench"


@dataclass(frozen=True)
class Contestant:
    """A model of the grid, with what it runs on."""

    model: Model
    resources: Resources
    cutoffs: tuple[float, float]


@dataclass(frozen=True)
class Systems:
    models: dict[SystemName, Contestant]
    peers: dict[SystemName, Peer]

    @property
    def fitted_on(self) -> dict[SystemName, Keys]:
        """The digests of each system's training texts, where it keeps any."""
        models = {name: c.resources.lexicon.fitted_on for name, c in self.models.items()}
        peers = {name: peer.fitted_on for name, peer in self.peers.items()}
        return {n: keys for n, keys in (models | peers).items() if keys is not None and len(keys)}


def find_system(names: Sequence[SystemName], written: str) -> SystemName:
    """Return the system that a flag names, as `window/invert/flat`, `vader` or `peer/vader`."""
    for name in names:
        if written in (name.short, str(name)):
            return name
    raise unknown_name("system", written, [name.short for name in names])


def open_systems(
    workspace: Workspace, functions: Sequence[Peer] = (), *, as_scorers: bool = False
) -> Systems:
    """Open the config's models, under each of its lexicons, and its peers.

    With `as_scorers`, a model has the lexicon and cut-offs that `negbench score` gives it.
    """
    settings = workspace.config.grid
    models = _models(workspace, with_baseline=not as_scorers)
    specs = [*settings.peers, *[DEFAULT_PEER] * ("default" in settings.models)]
    peers = [*functions, *(_peer(workspace, spec) for spec in dict.fromkeys(specs))]
    named = {SystemName("peer", peer.name): peer for peer in peers}
    labels = [Path(source).stem for source in settings.lexicons]
    if len(named) < len(peers) or len(set(labels)) < len(labels):
        raise NegbenchError("Two peers or lexicons have the same name. Rename one of their files.")
    groups = [
        (label, with_lexicon(workspace, [source]), models)
        for label, source in zip(labels, settings.lexicons, strict=True)
    ]
    if (
        not groups
        and as_scorers
        and workspace.source == "demo"
        and "lexicon" not in workspace.flags
    ):
        shipped = [model for model in models if model.resolver.reads_cues]
        groups = [("", workspace, [model for model in models if model not in shipped])]
        groups.append(("", with_lexicon(workspace, [SHIPPED_SOURCE]), shipped))
    contestants = {}
    for label, own, members in groups or [("", workspace, models)]:
        resources = resources_for(own, members) if members else None
        for model in members:
            assert resources is not None
            cutoffs = Scorer(model, resources).cutoffs if as_scorers else PAPER_CUTOFFS
            scope, resolver, aggregator = model.name.rsplit("/", 2)
            contestants[SystemName(scope, resolver, aggregator, label)] = Contestant(
                model, resources, cutoffs
            )
    return Systems(contestants, named)


def _models(workspace: Workspace, with_baseline: bool) -> list[Model]:
    """Every name is checked before any work, and a bad one is reported with its config's line."""
    names: dict[str, list[str]] = {}
    for key in (*(f"{kind}s" for kind in KINDS), "models"):
        names[key] = []
        for written in getattr(workspace.config.grid, key):
            try:
                for name in [] if (key, written) == ("models", "default") else swept(written):
                    Model.named(name) if key == "models" else create(key.removesuffix("s"), name)
                    names[key].append(name)
            except NegbenchError as error:
                raise workspace.error(("grid", key, written), str(error)) from None
    cells = map("/".join, product(names["scopes"], names["resolvers"], names["aggregators"]))
    every = [*[str(BASELINE)] * with_baseline, *cells, *names["models"]]
    return [Model.named(name) for name in dict.fromkeys(every)]


def _peer(workspace: Workspace, spec: str) -> Peer:
    def locate(written: str) -> Path:
        """A flag's path is looked for in the working folder first."""
        by_flag = "peers" in workspace.flags.get("grid", {}) and Path(written).exists()
        return Path(written) if by_flag else workspace.path(written)

    try:
        peer = open_peer(spec, locate)
    except NegbenchError as error:
        raise workspace.error(("grid", "peers"), str(error)) from None
    workspace.read(peer.files)
    return peer


def answer(
    systems: Systems, sets: Sequence[ReviewSet], calibration: ReviewSet | None, seeds: int
) -> list[list[Answers]]:
    """Return each set's answers from each system. `calibration` is for fitting their cut-offs."""
    groups = [*sets, *([calibration] if calibration else [])]
    texts = pa.concat_arrays([group.reviews.text.cast(pa.large_string()) for group in groups])
    bounds = offsets_of(np.array([len(group) for group in groups]))
    parts = list(map(slice, bounds[: len(sets)], bounds[1:]))
    by_set: list[list[Answers]] = [[] for _ in sets]

    def add(
        name: SystemName, runs: list[Floats], cutoffs: tuple[float, float], coverage: list[float]
    ) -> None:
        if calibration:
            cutoffs = fit_cutoffs(runs[0][bounds[-2] :], calibration.reviews.stars)
        answers = Answers.cut(name, runs[0], cutoffs, runs[1:])
        for found, part, share in zip(by_set, parts, coverage, strict=True):
            found.append(replace(answers.take(part), token_coverage=share))

    for name, peer in systems.peers.items():
        if calibration and peer.covers and not peer.covers(calibration.reviews.text).all():
            raise NegbenchError(
                f"To fit the cut-offs of '{name.short}', it needs predictions for further reviews. "
                "`negbench sample -o FOLDER` writes them to calibration.jsonl."
            )
    tokens = tokenise(texts) if systems.models else None
    batches: dict[int, tuple[Batch, list[float]]] = {}
    with track("Running the models", len(systems.models)) as advance:
        for name, contestant in systems.models.items():
            model, resources = contestant.model, contestant.resources
            if id(resources) not in batches:
                assert tokens is not None
                sharing = (c.model for c in systems.models.values() if c.resources is resources)
                components = [part for other in sharing for part in other.components]
                batch = Batch.for_scores(tokens, resources, components)
                batch.parse_for(components)
                batches[id(resources)] = batch, _coverage(batch, parts)
            batch, coverage = batches[id(resources)]
            steps = range(seeds if model.resolver.random else 1)
            add(
                name,
                [model.run(batch.reseeded(s)).scores for s in steps],
                contestant.cutoffs,
                coverage,
            )
            advance(1)
    for name, peer in systems.peers.items():
        add(name, [peer.score(texts)], peer.cutoffs, [np.nan] * len(sets))
    return by_set


def _coverage(batch: Batch, parts: Sequence[slice]) -> list[float]:
    """Return the share of each part's words that the lexicon scores."""
    scored = np.zeros(len(batch.tokens), dtype=bool)
    scored[batch.terms().token] = True
    is_word, offsets = batch.tokens.is_word, batch.tokens.review_offsets
    spans = (slice(offsets[part.start], offsets[part.stop]) for part in parts)
    hits = (scored[span][is_word[span]] for span in spans)
    return [float(words.mean()) if len(words) else np.nan for words in hits]
