"""Find the columns that hold the text, the rating and the category."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache

from negbench.errors import NegbenchError

# Tables are joined unless that adds more columns than this to the widest of them.
_MOST_NEW_COLUMNS = 1000


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Return a name's letters and digits: `Review Text` and `review/text` are one name."""
    return re.sub(r"[\W_]+", "", name[:200]).casefold()


@dataclass(frozen=True)
class Role:
    """A column that is looked for, by its usual names or by the one that the user gave."""

    noun: str
    # Patterns of plain names. A later one counts only when no column fits an earlier one.
    patterns: tuple[str, ...]
    given: str | None = None

    def named(self, given: str | None) -> "Role":
        return replace(self, given=given)

    def rank(self, name: str) -> int | None:
        """Return how well a column's name fits, from 0 for the best; None if it does not."""
        plain = plain_name(name)
        if self.given is not None:
            alike = plain and plain == plain_name(self.given)
            return 0 if name == self.given else 1 if alike else None
        fitting = (n for n, pattern in enumerate(self.patterns) if re.fullmatch(pattern, plain))
        return next(fitting, None)

    def matches(self, name: str) -> bool:
        return self.rank(name) is not None

    def best(self, names: Iterable[str]) -> list[str]:
        """Return the names that fit best."""
        ranked = [(rank, name) for name in names if (rank := self.rank(name)) is not None]
        return [name for rank, name in ranked if rank == min(ranked)[0]]

    def missing(self, names: Sequence[str], source: str) -> NegbenchError:
        if self.given is None:
            return NegbenchError(
                f"{source}: found no {self.noun} column. Name it with --{self.noun}-column. "
                + listing(names)
            )
        near = get_close_matches(self.given, names, n=1)
        hint = f" Did you mean '{near[0]}'?" if near else ""
        return NegbenchError(f"{source} has no column '{self.given}'.{hint} {listing(names)}")

    def ambiguous(self, names: Sequence[str], source: str) -> NegbenchError:
        remedy = f"Choose with --{self.noun}-column" if len(set(names)) > 1 else "Rename one"
        choices = " or ".join(f"'{name}'" for name in names)
        return NegbenchError(f"{source}: the {self.noun} could be in {choices}. {remedy}.")


TEXT = Role(
    "text",
    (
        "text|reviewtext|reviewstext|reviewbody|reviewcontent|review|body|content|comment|feedback",
        "reviews|comments|verifiedreviews|customerreview|userreview|fulltext|sentence|tweet"
        "|tweettext|commenttext|feedbacktext|message|phrase|opinion|response",
    ),
)
TEXT_NAMES = "|".join(TEXT.patterns).split("|")
LABELS = "label|sentiment|polarity|class|target|expected"
RATING = Role(
    "rating",
    (
        "overall|ratings?|stars?|score|(star|overall|user|reviews?)rating|review(score|stars)",
        # ReviewStar, customer_rating, num_stars, Rating (1-5), but not a product's average.
        r"(reviews?|reviewer|customer|user|overall|your|n|num|numberof)?"
        r"(stars?|ratings?|score){1,2}(given|value|(outof|[01](to)?)(5|10))?",
        LABELS,
    ),
)
CATEGORY = Role("category", ("category", "productcategory|maincategory"))
USUAL_NAMES = ("reviewText", "text", "review", "body", "content", "comment", "overall", "rating")


def matching(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    """Return the columns that have these names, in any case or spacing, in the names' order."""
    return [found for name in names for found in columns if plain_name(found) == plain_name(name)]


def listing(columns: Sequence[str]) -> str:
    shown = ", ".join(f"'{name[:40]}'" for name in columns[:30])
    return f"Its columns are: {shown}{', ...' * (len(columns) > 30)}."


def distinct(names: Sequence[str]) -> list[str]:
    """Return the names, with a number after each repeat."""
    taken, last, result = set(names), dict.fromkeys(names, 0), []
    for name in names:
        last[name] += 1
        while last[name] > 1 and f"{name}_{last[name]}" in taken:
            last[name] += 1
        result.append(name if last[name] == 1 else f"{name}_{last[name]}")
    return result


def all_names(tables: Iterable[Iterable[str]]) -> list[str]:
    """Return the names of all the tables, in order of appearance."""
    shapes = list(dict.fromkeys(map(tuple, tables)))
    names = list(dict.fromkeys(name for shape in shapes for name in shape))
    if len(names) > max(map(len, shapes), default=0) + _MOST_NEW_COLUMNS:
        raise NegbenchError(
            f"The rows keep bringing new columns, {len(names):,} so far, so a table of them "
            "would be nearly empty. Write JSON lines (-o FILE.jsonl), or remove those keys."
        )
    return names
