"""What a user can say about a file where it does not speak for itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    rating_column: str | None = None
    category_column: str | None = None
    scale: str | None = None
    encoding: str | None = None
    format: str | None = None
