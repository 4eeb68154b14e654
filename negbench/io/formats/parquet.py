"""Parquet."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from negbench.io import limits
from negbench.io.formats.blocks import Layout, TableBlock
from negbench.io.streams import Stream, damaged

_MOST_ROWS = 32_768


def parquet_blocks(stream: Stream, size: int) -> Iterator[TableBlock]:
    source = stream.name if stream.direct else stream.seekable()
    try:
        with pq.ParquetFile(source, buffer_size=limits.MEGABYTE, pre_buffer=False) as file:
            facts, schema = file.metadata, file.schema_arrow.remove_metadata()
            layout = Layout(stream.name, schema.names, "row")
            stored = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
            rows = min(size * facts.num_rows // max(stored, 1) + 1, _MOST_ROWS)
            first = 1
            for batch in file.iter_batches(rows, use_threads=False):
                batch.validate(full=True)
                table = pa.Table.from_arrays(batch.columns, schema=schema)
                yield TableBlock(layout, table, np.arange(first, first + len(table)))
                first += len(table)
            if first == 1:
                yield TableBlock(layout, schema.empty_table(), np.empty(0, np.int64))
    except (pa.ArrowException, OSError) as error:
        raise damaged(stream.name, error) from None
