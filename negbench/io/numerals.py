"""Numbers as people write them."""

import re

_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,2}|[eE]-\d{3})?")
_DASHES = str.maketrans("−–‐‑", "----")


def parse_number(text: str) -> float | None:
    """`0,5` and `−1` are numbers; `nan` and `1_000` are not. There are no thousands marks."""
    text = text.strip().removeprefix("'").translate(_DASHES)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
