"""Blocks as lines of text for a terminal. Figures are never wrapped or cut."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from negbench.report.document import Best, Block, Section, Table, Tied, header_lines

Line = list[tuple[str, bool]]
"""Runs of text, each with whether it is bold."""

MARKS = "[ ] marks the best, and ~ those not separable from it"


def render_terminal(blocks: Iterable[Block | Section], width: int) -> Iterator[Line]:
    for index, block in enumerate(b for b in blocks if isinstance(b, str | list | Table | Section)):
        if index:
            yield []
        if isinstance(block, Section):
            yield [(block.title, True)]
            yield from render_terminal(block.blocks, width)
        elif isinstance(block, Table):
            yield from _table(block, width)
        else:
            for text in block if isinstance(block, list) else [block]:
                bullet = "- " * isinstance(block, list)
                yield from ([(line, False)] for line in _wrap(text, width, bullet))


def _wrap(text: str, width: int, first: str = "") -> list[str]:
    indents = {"initial_indent": first, "subsequent_indent": " " * len(first)}
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False, **indents)  # type: ignore[arg-type]


def _table(table: Table, width: int) -> Iterator[Line]:
    if table.labels == len(table.headers) == 2:
        yield from _definitions(table, width)
        return
    for index, part in enumerate(table.split(lambda part: _width(part, gap=1) <= width)):
        title = table.title + ", continued" * bool(index)
        yield from ([(line, True)] for line in _wrap(title, width))
        yield from _grid(part, gap=2 if _width(part, gap=2) <= width else 1)


def _definitions(table: Table, width: int) -> Iterator[Line]:
    """Lay out names and their descriptions, which may wrap."""
    yield [(table.title, True)]
    indent = max(len(name) for name, _ in table.cells) + 4
    for name, description in table.cells:
        yield from (
            [(line, False)]
            for line in _wrap(
                description or "-", max(width, indent + 20), f"  {name}".ljust(indent)
            )
        )


def _marked(table: Table) -> list[list[str]]:
    """In a column with marks, every figure keeps a space for them, so that the digits line up."""
    marked = [
        any(isinstance(cell, Tied) for cell in column) for column in zip(*table.cells, strict=True)
    ]

    def mark(cell: str, in_marked_column: bool) -> str:
        if isinstance(cell, Tied):
            return type(cell)(f"[{cell}]" if isinstance(cell, Best) else f"{cell}~")
        return cell + " " * in_marked_column

    return [list(map(mark, row, marked)) for row in table.body]


def _widths(table: Table, gap: int) -> list[int]:
    columns = zip(map(header_lines, table.names), *_marked(table), strict=True)
    widths = [max(map(len, [*header, *cells])) for header, *cells in columns]
    start = 0
    for name, span in table.groups:
        room = sum(widths[start : start + span]) + gap * (span - 1)
        widths[start] += max(0, len(name) - room)
        start += span
    return widths


def _width(table: Table, gap: int) -> int:
    return sum(_widths(table, gap)) + gap * (len(table.headers) - 1)


def _grid(table: Table, gap: int) -> Iterator[Line]:
    widths, space = _widths(table, gap), " " * gap

    def line(cells: Iterable[str]) -> Line:
        runs: Line = []
        for place, (cell, width) in enumerate(zip(cells, widths, strict=True)):
            padded = cell.ljust(width) if place < table.labels else cell.rjust(width)
            runs.append((space * bool(place) + padded, isinstance(cell, Tied)))
        while runs and not runs[-1][0].strip():
            runs.pop()
        return [*runs[:-1], *((text.rstrip(), bold) for text, bold in runs[-1:])]

    start, spans = 0, []
    for name, span in table.groups:
        room = sum(widths[start : start + span]) + gap * (span - 1)
        spans.append(
            f" {name} ".center(room, "-") if name and len(name) + 4 <= room else name.center(room)
        )
        start += span
    if spans:
        yield [(space.join(spans).rstrip(), False)]
    from_below = zip_longest(*(header_lines(name)[::-1] for name in table.names), fillvalue="")
    yield from map(line, reversed(list(from_below)))
    yield from map(line, _marked(table))
