"""A batch of reviews with everything that components read, each piece computed once."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

import numpy as np

from negbench.errors import NegbenchError
from negbench.lexicon.lexicon import Lexicon, Terms
from negbench.lexicon.settings import Reading
from negbench.parsing.parses import Parser, Parses
from negbench.runtime.arrays import Floats, Mask
from negbench.text.tokens import Tokens

if TYPE_CHECKING:
    from negbench.lexicon.equations import Equations

Value = TypeVar("Value")


class Step(Hashable, Protocol):
    """The protocol of a scope, resolver or aggregator, as far as a batch needs it for parsing."""

    needs: ClassVar[tuple[str, ...]]

    def sentences_to_parse(self, batch: "Batch") -> Mask: ...


@dataclass(frozen=True)
class Resources:
    """The lexicon, and whatever else a model's components list in their `needs`."""

    lexicon: Lexicon
    seed: int = 0
    parser: Parser | None = None
    equations: "Equations | None" = None
    antonyms: Floats | None = None
    """For each entry of the lexicon, its antonym's score, or NaN."""

    def need(self, name: str) -> Any:
        if (resource := getattr(self, name)) is None:
            raise NegbenchError(f"A component uses '{name}' but does not list it in its `needs`.")
        return resource


class Batch:
    """The tokens of some texts, with the terms and parses that all models on them share."""

    def __init__(self, tokens: Tokens, resources: Resources, parses: Parses | None = None) -> None:
        self.tokens = tokens
        self.resources = resources
        self._computed: dict[Hashable, Any] = {"parses": parses}
        self.scores_only = False
        """Whether only scores are wanted, so that cues that can negate no term may be skipped."""

    @classmethod
    def for_scores(
        cls, tokens: Tokens, resources: Resources, components: Iterable[Step]
    ) -> "Batch":
        """Return a batch that parses only what can change these components' scores."""
        batch = cls(tokens, resources)
        # Where cues are terms too, every cue counts.
        batch.scores_only = not any(getattr(c, "reads_cues", False) for c in components)
        return batch

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return `compute()`, calling it only the first time that this key is asked for."""
        if (value := self._computed.get(key)) is None:
            value = self._computed[key] = compute()
        return value

    def reseeded(self, step: int) -> "Batch":
        """Return a copy with `step` added to its random seed. It shares this batch's cache."""
        resources = replace(self.resources, seed=self.resources.seed + step)
        other = Batch(self.tokens, resources)
        other.scores_only = self.scores_only
        other._computed = self._computed
        return other

    def as_read(self) -> "Batch":
        """Return the batch with its tokens normalised, if the lexicon's settings ask for that."""
        reading = self.resources.lexicon.settings.reading
        if reading is Reading.AS_WRITTEN:
            return self
        computed: dict[Hashable, Any]
        tokens, computed = self.once("read", lambda: (reading.apply(self.tokens), {}))
        other = Batch(tokens, self.resources)
        other._computed, other.scores_only = computed, self.scores_only
        return other

    def terms(self) -> Terms:
        return self.once("terms", lambda: self.resources.lexicon.find(self.tokens))

    def parse_for(self, components: Iterable[Step]) -> None:
        """Parse, in one go, just the sentences that these components read."""
        parsing = (component for component in components if "parser" in component.needs)
        masks = [self.once((c, "sentences"), partial(c.sentences_to_parse, self)) for c in parsing]
        if masks:
            self.parse(np.logical_or.reduce(masks))

    def parse(self, wanted: Mask) -> None:
        """Parse the sentences in the mask `wanted`, unless they are parsed already."""
        if (known := self._computed.get("parses")) is not None:
            if not (wanted & ~known.parsed).any():
                return
            wanted = wanted | known.parsed
        self._computed["parses"] = self.resources.need("parser").parse(self.tokens, wanted)

    @property
    def parses(self) -> Parses:
        if (parses := self._computed.get("parses")) is None:
            raise NegbenchError("A component reads parses but does not list 'parser' in `needs`.")
        return parses
