"""What a config can say. docs/config.md describes each key."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from negbench.errors import unknown_name
from negbench.io.files import ReadOptions
from negbench.stats.measures import MEASURE_NAMES

HII_SCOPES = ["window", "tree", "learned"]
HII_RESOLVERS = ["invert", "shift", "antonym", "specificity", "specificity-lite"]
HII_AGGREGATORS = ["flat", "structure"]
SET_KINDS = ("easy", "hard", "hard-balanced")
PILOT = "pilot"

_OUR_SCOPES = ["window", "punctuation", "tree", "learned", "learned-reviews", "clause", "none"]

Positive = Annotated[int, Field(gt=0)]
OneOrMany = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


def measure_column(name: object) -> str:
    """Return the column of a measure that is written as `accuracy`, `macro-f1` or `PN`."""
    column = str(name).lower().replace("-", "_").replace("accuracy", "ri")
    if column not in MEASURE_NAMES:
        raise unknown_name(
            "measure", str(name), (n.lower().replace(" ", "-") for n in MEASURE_NAMES.values())
        )
    return column


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class InputSettings(Settings):
    text_column: str | list[str] | None = None
    rating_column: str | None = None
    category_column: str | None = None
    scale: str | None = None
    encoding: str | None = None
    format: str | None = None

    @property
    def options(self) -> ReadOptions:
        given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in self}
        return ReadOptions(**given)


class LexiconSettings(Settings):
    sources: Annotated[list[str], Field(min_length=1)] = ["vader"]
    phrases: bool = False
    drop_neutral: bool = True
    learn: bool = False


class ParserSettings(Settings):
    backend: Literal["spacy", "benepar"] = "spacy"
    model: str | None = None
    gpu: bool | None = None


class CountSettings(Settings):
    parts: Annotated[int, Field(ge=2)] | Literal["category", "file"] = 10
    most_per_bin: Positive | None = None
    stored: str | None = None


class FitSettings(Settings):
    gold: Literal["appendix", "rebuilt"] = "appendix"
    weights: Literal["fitted", "published"] = "fitted"
    backoff: Literal["fitted", "published"] = "fitted"
    stored: str | None = None


class SetSettings(Settings):
    kind: Literal["easy", "hard", "hard-balanced", "treebank-pairs"] | None = None
    size: Annotated[int, Field(ge=0)] = 10_000
    rule: Literal["opposite", "wrong"] = "opposite"
    file: str | None = None
    input: InputSettings | None = None
    first: Positive | None = None
    optional: bool = False
    fitted: list[str] = []


class GridSettings(Settings):
    scopes: list[str] = HII_SCOPES
    resolvers: list[str] = HII_RESOLVERS
    aggregators: list[str] = HII_AGGREGATORS
    models: list[str] = []
    peers: list[str] = []
    lexicons: list[str] = []
    cutoffs: Literal["paper", "fitted"] = "paper"
    calibration_size: Positive = 5_000
    seeds: Positive = 5
    resamples: Annotated[int, Field(ge=100)] = 1_000
    compare_with_paper: bool = False
    measure: Annotated[str, BeforeValidator(measure_column)] = "pn"
    compare: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    by: OneOrMany = []
    pair: str | None = None
    two_class: bool = False
    keep_overlap: bool = False
    treebank: OneOrMany = []


class SentenceSet(Settings):
    file: str
    format: Literal["table", "treebank", "barnes"] = "table"


class PolaritySettings(Settings):
    notice: str = ""
    scopes: list[str] = ["sc4", "sc1st", "sccs", *_OUR_SCOPES]
    train: str | None = None
    pilot: SentenceSet | None = None
    test_sets: dict[str, SentenceSet] = {}

    @field_validator("test_sets")
    @classmethod
    def _not_the_pilot(cls, sets: dict[str, SentenceSet]) -> dict[str, SentenceSet]:
        if PILOT in sets:
            raise ValueError(f"'{PILOT}' names the pilot's rows. Choose another name")
        return sets


class RetrievalSettings(Settings):
    notice: str = ""
    scopes: list[str] = ["scbl", "sc4", "sc5", "scnegex", *_OUR_SCOPES]
    format: Literal["trec", "hu-liu"] = "trec"
    documents: OneOrMany = []
    topics: OneOrMany = []
    qrels: OneOrMany = []
    run: str | None = None
    fewest_opinions: Positive = 5
    depth: Positive = 1_000
    window: Annotated[int, Field(ge=0)] = 0
    proportion: Annotated[float, Field(ge=1)] = 2.0
    train: OneOrMany = []
    training_size: Annotated[int, Field(ge=2)] = 20_000


class GoldScopeSettings(Settings):
    detectors: list[str] = []
    leave_one_out: bool = False
    export: bool = False


class Config(Settings):
    experiment: Literal["jia"] | None = None
    description: str = ""
    notice: str = ""
    fetch: list[str] = []
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    reviews: OneOrMany = []
    plugins: OneOrMany = []
    test_sets_from: str | None = None
    input: InputSettings = Field(default_factory=InputSettings)
    lexicon: LexiconSettings = Field(default_factory=LexiconSettings)
    parser: ParserSettings = Field(default_factory=ParserSettings)
    counts: CountSettings = Field(default_factory=CountSettings)
    fit: FitSettings = Field(default_factory=FitSettings)
    test_sets: dict[str, SetSettings] = Field(
        default_factory=lambda: {kind: SetSettings(kind=kind) for kind in SET_KINDS}  # type: ignore[arg-type]
    )
    grid: GridSettings = Field(default_factory=GridSettings)
    polarity: PolaritySettings = Field(default_factory=PolaritySettings)
    retrieval: RetrievalSettings = Field(default_factory=RetrievalSettings)
    scopes: GoldScopeSettings = Field(default_factory=GoldScopeSettings)

    @field_validator("test_sets")
    @classmethod
    def _name_gives_kind(cls, sets: dict[str, SetSettings]) -> dict[str, SetSettings]:
        for name, settings in sets.items():
            if not (settings.kind or settings.file or name in SET_KINDS):
                raise ValueError(f"'{name}' needs a `file`, or a `kind`: {', '.join(SET_KINDS)}")
            if settings.kind == "treebank-pairs" and not settings.file:
                raise ValueError(f"'{name}' needs the treebank's `file`")
        return {
            name: settings.model_copy(update={"kind": name})
            if not settings.kind and name in SET_KINDS
            else settings
            for name, settings in sets.items()
            if settings.size
        }

    def as_read_by(self, experiment: str) -> dict[str, Any]:
        """Return the keys that an experiment reads, as JSON values."""
        content = self.model_dump(mode="json", include=set(KEYS_READ[experiment]))
        return content | {"input": self.input.model_dump(exclude_none=True)}


_GRID_KEYS = (
    *("description", "notice", "fetch", "seed", "reviews", "plugins", "test_sets_from", "input"),
    *("lexicon", "parser", "counts", "fit", "test_sets", "grid"),
)
KEYS_READ = {
    **dict.fromkeys(("grid", "evaluate", "sample"), _GRID_KEYS),
    **{name: ("seed", "input", "lexicon", "parser", name) for name in ("polarity", "retrieval")},
    "scopes": ("lexicon", "parser", "scopes"),
}
"""By experiment."""
JIA_KEYS = {"experiment", "description", "fetch", "plugins", *KEYS_READ["polarity"], "retrieval"}
