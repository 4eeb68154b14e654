"""Excel workbooks."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from negbench.io import arrow
from negbench.io.formats.blocks import Layout, TableBlock
from negbench.io.formats.header import (
    ROWS_COMPARED,
    ROWS_SEARCHED,
    Candidate,
    HeaderRule,
    numbered,
)
from negbench.io.streams import Stream, damaged

log = logging.getLogger(__name__)

_BLOCK_ROWS = 4096

Sheet = list[list[str]]


def workbook_blocks(stream: Stream, rule: HeaderRule) -> Iterator[TableBlock]:
    """Every sheet whose header has the columns looked for; failing that, the first."""
    sheets = _sheets(stream)
    tops = {title: _top(rows, rule) for title, rows in sheets.items()}
    known = {title: rule.known(sheets[title][top]) for title, top in tops.items()}
    best = max(known.values(), default=0)
    chosen = [title for title in sheets if known[title] == best][: None if best else 1]
    if others := [title for title in sheets if title not in chosen]:
        log.info("%s: passed over the sheet(s) %s.", stream.name, ", ".join(others))
    for title in chosen:
        source = f"{stream.name}/{title}" if len(chosen) > 1 else stream.name
        yield from _blocks(source, sheets[title], tops[title], rule)


def _sheets(stream: Stream) -> dict[str, Sheet]:
    try:
        book = CalamineWorkbook.from_filelike(stream.seekable())
        cells = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for title in book.sheet_names
        }
    except CalamineError as error:
        raise damaged(stream.name, error) from None
    return {
        title: [[_spelled(cell) for cell in row] for row in rows]
        for title, rows in cells.items()
        if rows
    }


def _spelled(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _candidate(rows: Sheet, number: int) -> Candidate:
    return Candidate(rows[number], rows[number + 1 : number + 1 + ROWS_COMPARED])


def _top(rows: Sheet, rule: HeaderRule) -> int:
    return rule.first_row(_candidate(rows, n) for n in range(min(len(rows), ROWS_SEARCHED)))


def _blocks(source: str, rows: Sheet, top: int, rule: HeaderRule) -> Iterator[TableBlock]:
    used = [n for n in range(len(rows[top])) if any(row[n] for row in rows[top:])]
    rows = [[row[n] for n in used] for row in rows]
    headed = rule.is_header(_candidate(rows, top))
    layout = Layout(source, rows[top] if headed else numbered(len(used)), "row")
    body = range(top + headed, len(rows))
    kept = [n for n in body if len(used) == 1 or "".join(rows[n]).strip()]
    for start in range(0, len(kept) or 1, _BLOCK_ROWS):
        part = kept[start : start + _BLOCK_ROWS]
        columns = [arrow.strings(rows[n][column] for n in part) for column in range(len(used))]
        yield TableBlock(layout, pa.table(columns, layout.names), np.array(part, np.int64) + 1)
