"""What a user can say about a file where it does not speak for itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    # Several names are joined into one text, such as a title and a body.
    text_column: str | tuple[str, ...] | None = None
    rating_column: str | None = None
    category_column: str | None = None
    scale: str | None = None
    encoding: str | None = None
    format: str | None = None
    # Whether "not-negative" and "not-positive" count as labels: see `Reviews.or_neutral`.
    or_neutral: bool = False

    @property
    def text_columns(self) -> tuple[str, ...]:
        given = self.text_column
        return (given,) if isinstance(given, str) else tuple(given or ())
