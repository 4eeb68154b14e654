"""CSV and TSV."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from negbench.errors import NegbenchError
from negbench.io import arrow
from negbench.io.formats.blocks import Layout, Parsed
from negbench.io.formats.cutting import Cutter, Run
from negbench.io.formats.dialect import Dialect
from negbench.io.lines import Lines
from negbench.runtime.columns import from_numpy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DelimitedBlock:
    layout: Layout
    run: Run
    delimiter: str

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(~self.run.blank))

    def parse(self, wanted: Sequence[str] | None) -> Parsed:
        data, quoted, lines, blank = self.run
        table, misfits = read_cells(data, self.layout.names, self.delimiter, quoted)
        for row in misfits:
            if row.number > len(lines) or not blank[row.number - 1]:
                raise self._malformed(row)
        if len(table) + len(misfits) != len(lines):
            raise NegbenchError(
                f"{self.layout.place(lines[0])} or later: a carriage return stands alone outside "
                "quotes. Quote that cell, or save the file again with one kind of line ending."
            )
        if blank.any():
            table = table.filter(from_numpy(np.delete(~blank, [r.number - 1 for r in misfits])))
        return Parsed(table, lines[~blank])

    def _malformed(self, row: pa.csv.InvalidRow) -> NegbenchError:
        line = self.run.lines[min(row.number, len(self.run.lines)) - 1]
        return NegbenchError(
            f"{self.layout.place(line)}: {row.actual_columns} cell(s) where the table has "
            f"{row.expected_columns} column(s). Mend the row: a cell that holds "
            f"{self.delimiter!r} or a line break needs double quotes around it."
        )


def read_cells(
    data: bytes, names: Sequence[str], delimiter: str, quoted: bool
) -> tuple[pa.Table, list[pa.csv.InvalidRow]]:
    """The rows that have a cell for each name, as strings, and the rows that do not."""
    if not data:
        return pa.table([arrow.strings([])] * len(names), list(names)), []
    misfits: list[pa.csv.InvalidRow] = []

    def note(row: pa.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    keys = [str(number) for number in range(len(names))]
    table = pa.csv.read_csv(
        pa.BufferReader(data),
        pa.csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(data) + 1),
        pa.csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=note,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
    )
    return table.rename_columns(list(names)), misfits


def delimited_blocks(text: Lines, dialect: Dialect) -> Iterator[DelimitedBlock]:
    layout = Layout(text.name, dialect.names)
    top = text.head.split(b"\n", dialect.lines_above + dialect.header_lines)
    if b"".join(top[: dialect.lines_above]).strip():
        log.info("%s: the table starts at line %d.", text.name, dialect.lines_above + 1)
    text.skip(len(text.head) - len(top[-1]))
    runs = Cutter(text, dialect).runs()
    # A header alone still gives a block, so that its columns are checked and written.
    nothing = Run(b"", False, np.empty(0, np.int64), np.empty(0, bool))
    yield DelimitedBlock(layout, next(runs, nothing), dialect.delimiter)
    for run in runs:
        yield DelimitedBlock(layout, run, dialect.delimiter)
