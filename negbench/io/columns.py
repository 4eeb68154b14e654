"""Which column holds the text, the rating and the category."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from negbench.errors import NegbenchError
from negbench.io.options import ReadOptions


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`Review Text`, `review/text` and `reviewText` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True)
class Role:
    noun: str
    # Groups of usual names. A later group counts only when no earlier one is present.
    groups: tuple[str, ...]

    def names(self, given: str | None) -> frozenset[str]:
        return frozenset(
            [plain_name(given)] if given is not None else " ".join(self.groups).split()
        )

    def find(self, columns: Sequence[str], given: str | None, source: str) -> str | None:
        if given is not None:
            found = [name for name in columns if name == given] or matching(columns, [given])
            if not found:
                near = get_close_matches(given, columns, n=1)
                hint = f" Did you mean '{near[0]}'?" if near else ""
                raise NegbenchError(f"{source} has no column '{given}'.{hint} {listing(columns)}")
        else:
            found = next(filter(None, (matching(columns, g.split()) for g in self.groups)), [])
        if len(found) > 1:
            remedy = f"Choose with --{self.noun}-column" if len(set(found)) > 1 else "Rename one"
            choices = " or ".join(f"'{name}'" for name in found)
            raise NegbenchError(f"{source}: the {self.noun} could be in {choices}. {remedy}.")
        return found[0] if found else None

    def require(self, columns: Sequence[str], given: str | None, source: str) -> str:
        found = self.find(columns, given, source)
        if found is None:
            raise NegbenchError(
                f"{source}: found no {self.noun} column. Name it with --{self.noun}-column. "
                + listing(columns)
            )
        return found


TEXT = Role(
    "text",
    (
        "reviewtext reviewstext reviewbody reviewcontent text review body content comment feedback",
        "reviews comments verifiedreviews customerreview userreview fulltext sentence tweet "
        "tweettext commenttext feedbacktext message phrase opinion response",
    ),
)
_LABELS = "label sentiment polarity class target expected"
RATING = Role(
    "rating",
    (
        "overall rating ratings stars star starrating score reviewscore reviewrating "
        "reviewsrating reviewstars overallrating userrating",
        _LABELS,
    ),
)
CATEGORY = Role("category", ("category", "productcategory", "maincategory"))


@dataclass(frozen=True)
class Columns:
    texts: tuple[str, ...]
    rating: str | None
    category: str | None

    @classmethod
    def choose(
        cls, names: Sequence[str], options: ReadOptions, rated: bool, source: str
    ) -> "Columns":
        return cls(
            tuple(TEXT.require(names, given, source) for given in options.text_columns or [None]),
            RATING.require(names, options.rating_column, source) if rated else None,
            CATEGORY.find(names, options.category_column, source),
        )

    @property
    def names(self) -> list[str]:
        wanted = (*self.texts, self.rating, self.category)
        return list(dict.fromkeys(name for name in wanted if name is not None))

    @property
    def holds_labels(self) -> bool:
        return bool(matching([self.rating or ""], _LABELS.split()))


def header_names(options: ReadOptions) -> list[frozenset[str]]:
    """For each role, the names by which a header row is known."""
    return [TEXT.names(next(iter(options.text_columns), None)), RATING.names(options.rating_column)]


def matching(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    wanted = set(map(plain_name, names))
    return [column for column in columns if plain_name(column) in wanted]


def listing(columns: Sequence[str]) -> str:
    shown = ", ".join(f"'{name[:40]}'" for name in columns[:30])
    return f"Its columns are: {shown}{', ...' * (len(columns) > 30)}."


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each repeat."""
    result: list[str] = []
    for name in names:
        free, number = name, 1
        while free in result or (free != name and free in names):
            number += 1
            free = f"{name}_{number}"
        result.append(free)
    return result
