"""The way back to the library that the caller's table came in."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, final

import pandas as pd
import pyarrow as pa

from foretell.tables.cells import Cells

_PANDAS_UNIT = pd.to_datetime(["2000-01-01"]).unit  # nanoseconds before pandas 3, and microseconds since


@final
@dataclass(frozen=True)
class Native:
    """Gives a pandas frame back in the library that the data came in."""

    library: str = "pandas"
    time_type: Any = None  # what the time column was, in Arrow's terms or as a pandas period

    def with_time_of(self, cells: Cells, names: tuple[str, ...]) -> Native:
        """With the type of the time column, where there is one column and the caller chose its type."""
        if self.time_type is not None or cells.from_text:
            return self
        if len(names) != 1 or names[0] not in cells.columns:
            return self
        return replace(self, time_type=cells.columns[names[0]].type)

    @property
    def resolution(self) -> Any:
        """The unit of the times that came in, or else the one that their library would give them."""
        if isinstance(self.time_type, pa.TimestampType):
            return self.time_type.unit
        return _PANDAS_UNIT if self.library == "pandas" else "us"

    def __call__(self, frame: pd.DataFrame) -> Any:
        times = [name for name, column in frame.items() if column.dtype.kind == "M"]
        if self.library == "pandas":
            if isinstance(self.time_type, pd.PeriodDtype):
                return frame.assign(**{str(name): frame[name].dt.to_period(self.time_type.freq) for name in times})
            return frame
        table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        if self.time_type is not None and pa.types.is_date(self.time_type):
            dated = [item.with_type(self.time_type) if item.name in times else item for item in table.schema]
            table = table.cast(pa.schema(dated))
        if self.library == "pyarrow":
            return table
        import narwhals as nw

        table = table.cast(pa.schema(map(_without_odd_offset, table.schema)))
        return nw.from_arrow(table, backend=self.library).to_native()  # type: ignore[arg-type]


def _without_odd_offset(field: pa.Field) -> pa.Field:
    """Polars has zones for offsets of whole hours alone, and itself reads a time at any other into UTC."""
    zone = getattr(field.type, "tz", None) or ""
    if zone.startswith(("+", "-")) and not zone.endswith(":00"):
        return field.with_type(pa.timestamp(field.type.unit, "UTC"))
    return field


def native_of(data: Any) -> Native:
    """Tables go back to their own library, and anything else to pandas."""
    package = type(data).__module__.partition(".")[0]
    if package in ("polars", "pyarrow") and hasattr(type(data), "schema"):
        return Native(package)
    if isinstance(data, pd.DataFrame | pd.Series):
        for dtype in (data.index.dtype, *pd.DataFrame(data).dtypes):
            if isinstance(dtype, pd.PeriodDtype):
                return Native(time_type=dtype)
    return Native()
