"""Plain text, one review a line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.io import arrow
from negbench.io.formats.blocks import Layout, Parsed
from negbench.io.lines import Lines


@dataclass(frozen=True)
class PlainBlock:
    layout: Layout
    data: bytes
    first_line: int

    @property
    def rows(self) -> int:
        return self.data.count(b"\n")

    def parse(self, wanted: Sequence[str] | None) -> Parsed:
        text = pc.ascii_rtrim(arrow.split_lines(self.data), "\r\n")
        return Parsed(pa.table([text], ["text"]), np.arange(len(text)) + self.first_line)


def plain_blocks(text: Lines) -> Iterator[PlainBlock]:
    layout = Layout(text.name, ["text"])
    return (PlainBlock(layout, data, line) for line, data in text.runs())
