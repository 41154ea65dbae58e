"""A table's cells compressed, for one that is kept only in case it is read again."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import final

import pyarrow as pa

from foretell.tables.cells import Cells

_LEAST_BYTES = 50_000_000  # less is not worth the time
_ROWS_AT_ONCE = 1_000_000


@final
@dataclass(frozen=True, eq=False)
class Packed:
    template: Cells  # without its columns
    stream: pa.Buffer

    def unpacked(self) -> Cells:
        table = pa.ipc.open_stream(self.stream).read_all()
        return replace(self.template, columns=dict(zip(table.column_names, table.columns, strict=True)))


def packed(parts: tuple[Cells, ...]) -> tuple[Cells | Packed, ...]:
    """The cells of files, if they are large. Those of a table in memory may be the caller's own, and cost nothing."""
    size = sum(column.get_total_buffer_size() for part in parts for column in part.columns.values())
    if size < _LEAST_BYTES:
        return parts
    return tuple(part if part.stem is None else _packed(part) for part in parts)


def _packed(cells: Cells) -> Packed:
    table = pa.table(cells.columns)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table, max_chunksize=_ROWS_AT_ONCE)
    return Packed(replace(cells, columns={}), sink.getvalue())
