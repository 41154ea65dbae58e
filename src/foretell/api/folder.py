"""Forecasts for a folder of Parquet files that need not fit in memory.

Series are sorted into partitions by a hash of their id, so the result depends on the table alone, and not on its files
or the number of workers. The model learns from the first partition, and workers forecast the others as a saved model
would. If that sample turns out not to show where all the series end, they are forecast again.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack, cast, final

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from foretell.api.forecaster import Forecaster, predict_table
from foretell.api.functions import forecast_table
from foretell.api.options.keywords import Keywords, OutputKeywords, check_keywords, only, read_options
from foretell.api.options.output import choose_output
from foretell.api.options.running import choose_model, running
from foretell.api.result import Result
from foretell.auto.candidates import Effort
from foretell.cluster.executor import Cluster
from foretell.cluster.folder import Folder, Partitions, ray_data
from foretell.core.model import Model
from foretell.core.task import Task
from foretell.errors import DataError, OptionError, counted, listed
from foretell.report.summary import ray_workers
from foretell.tables.files import check_destination, written_whole
from foretell.tables.grid.endings import Activity, judged_alike
from foretell.tables.options import ReadOptions
from foretell.tables.read import read_table
from foretell.tables.table import Table
from foretell.tables.write import csv_text

PARTITION_ROWS = 4_000_000  # also the size of the sample that shared models learn from
_HEAD_ROWS = 500_000  # read to find the id columns; enough to hold several series, and quick to read


@final
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FolderResult:
    path: Path  # where the forecasts are
    sample: Result  # the first partition's: the trained model, its scores and its pictures
    series: int
    partitions: int
    workers: int
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        whole = f"Forecast {self.series:,} series in {counted(self.partitions, 'partition')}."
        return "\n".join([self.sample.summary, f"{whole} {ray_workers(self.workers)}"])

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])


@final
@dataclass(frozen=True, eq=False)
class _Part:
    """The forecast of one partition."""

    frame: pd.DataFrame | None  # None if all its series have ended
    notes: tuple[str, ...]
    series: int
    activity: Activity

    @staticmethod
    def of(result: Result) -> _Part:
        return _Part(result.to_pandas(), result.notes, len(result.findings.history), result.table.activity)


@final
@dataclass
class _Tally:
    """What is kept of the partitions as their forecasts go by."""

    partitions: int
    series: int = 0
    notes: dict[str, str] = field(default_factory=dict)  # each note, and how it is shown
    activities: list[Activity] = field(default_factory=list)

    def frames(self, parts: Iterable[_Part], task: Task, common_end: int | None) -> Iterator[pd.DataFrame]:
        """`common_end` is the tick that each partition must reach, if there is one."""
        for number, part in enumerate(parts, 1):
            if common_end is not None and part.activity.lasts.max() != common_end:
                raise DataError("no series reaches the last time. Add rows of zeros there, as --gaps zero implies.")
            self.series += part.series
            self.activities.append(part.activity)
            for note in part.notes:
                self.notes.setdefault(note, f"Partition {number}: {note}" if self.partitions > 1 else note)
            task.progress("Partitions", number, self.partitions)
            if part.frame is not None:
                yield part.frame


def forecast_folder(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    horizon: int | None = None,
    *,
    model: Model | str | None = None,
    effort: Effort | None = None,
    backtest: bool = True,
    **keywords: Unpack[Keywords],
) -> FolderResult:
    """Forecasts a long table in many Parquet files, on Ray (`cluster="local"` by default), into a .parquet or .csv.

    Rows are gathered into partitions of whole series. The model learns from the first, and is scored and calibrated on
    it; then it forecasts each of the others as a saved model would.
    """
    check_keywords(keywords, Keywords)
    label, chosen = choose_model(model, effort, keywords)
    output = choose_output(keywords)
    if output.subtotals or output.paths or output.explain:
        raise OptionError(
            "A folder is forecast one partition at a time, and --subtotals, --paths and --explain need all the series "
            "together. Leave them out, or read the files as one table, with a pattern such as 'folder/*.parquet'."
        )
    options = read_options(keywords)
    path = check_destination(out, (".parquet", ".csv"))
    source = Folder.open(Path(folder).expanduser().resolve())
    _check_request(source, path, options)
    ids = _ids(source, options)

    with running(1, {**keywords, "cluster": keywords.get("cluster") or "local"}) as task, ray_data(), _inside(source):
        cluster = task.executor
        assert isinstance(cluster, Cluster)
        task.progress("Finding the series", 0, 0)
        partitions = source.partitions(ids, PARTITION_ROWS)
        keywords["cluster"] = "auto"  # the connection that is open now
        first = read_table(partitions.first(), options, is_part=True)
        sample = forecast_table(first, horizon, label, chosen, output, keywords, backtest=backtest)
        _check_partitioned_rightly(sample, ids)
        cluster.workers.update(sample.findings.ray_workers or ())

        asked = only(keywords, OutputKeywords) | {"workers": 1, "device": task.device}
        tally = _forecast_all(partitions, sample, asked, task, path)

    name = f"a sample of {source.path.name}" if len(partitions) > 1 else source.path.name
    return FolderResult(
        path=path,
        sample=replace(sample, findings=replace(sample.findings, source=name, ray_workers=None)),
        series=tally.series,
        partitions=len(partitions),
        workers=len(cluster.workers),
        notes=tuple(tally.notes.values()),
    )


def _forecast_all(partitions: Partitions, sample: Result, asked: Mapping[str, Any], task: Task, path: Path) -> _Tally:
    """Where the series end is judged from the sample. If all of them together say otherwise, it is done again."""
    cluster = task.executor
    assert isinstance(cluster, Cluster)
    table = sample.table
    forecaster = replace(sample.forecaster, table=None)
    columns = _used_columns(partitions.folder, sample)
    common_end = int(table.activity.lasts.max()) if table.layout.options.gaps == "zero" else None

    def write(first: _Part, among: Activity) -> _Tally:
        rest = partitions.map_rest(partial(_predict, forecaster, asked, among), columns, cluster)
        tally = _Tally(len(partitions))
        _write(tally.frames(chain([first], rest), task, common_end), path)
        return tally

    tally = write(_Part.of(sample), table.activity)
    everything = Activity.joined(tally.activities)
    if judged_alike(everything, table.activity, table.panel.calendar):
        return tally
    return write(_predict(forecaster, asked, everything, table), everything)


def _check_request(source: Folder, out: Path, options: ReadOptions) -> None:
    if out.suffix.lower() == ".parquet" and out.resolve().is_relative_to(source.path):
        raise OptionError(f"{out} is inside the folder that is read. Write it somewhere else.")
    if options.duplicates in ("first", "last"):
        raise OptionError("The rows of a folder have no order, so --duplicates cannot be 'first' or 'last'.")


def _used_columns(source: Folder, sample: Result) -> list[str]:
    unused = cast("list[str]", sample.table.decisions["unused"])
    return [name for name in source.files.schema.names if name not in unused]


def _ids(source: Folder, options: ReadOptions) -> tuple[str, ...]:
    """The columns to partition by. Some of a series' id columns keep it whole as well as all of them do."""
    names = source.files.schema.names
    if options.id and set(options.id) <= set(names):
        return options.id
    try:
        ids = read_table(source.head(_HEAD_ROWS), replace(options, ignore=())).panel.schema.ids
    except DataError as error:
        raise DataError(
            f"In the first rows of {source.path}, read to find the id (--id spares that): {error}"
        ) from None
    if not ids or not set(ids) <= set(names):
        raise DataError(f"{source.path}: no column tells the series apart. Give --id, one of {listed(names)}.")
    return ids


def _check_partitioned_rightly(sample: Result, ids: tuple[str, ...]) -> None:
    decisions = sample.table.decisions
    if not decisions["time"] or "layout" in decisions:
        raise DataError("there is no time column, and the rows of a folder have no order. Give --time.")
    if not set(ids) <= set(sample.table.panel.schema.ids):
        raise DataError("it is unclear which columns tell the series apart. Give --id.")


def _predict(forecaster: Forecaster, keywords: Mapping[str, Any], among: Activity, rows: pa.Table | Table) -> _Part:
    table = read_table(rows, like=forecaster.layout, among=among)
    if not len(table.outlook.series):
        return _Part(None, table.notes, 0, table.activity)
    return _Part.of(predict_table(forecaster, table, forecaster.horizon, keywords))


@contextmanager
def _inside(source: Folder) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"In a partition of {source.path} (row numbers are the partition's own): {error}") from None


def _write(frames: Iterator[pd.DataFrame], path: Path) -> None:
    """One frame is in memory at a time."""
    with written_whole(path) as temporary, temporary.open("wb") as stream:
        if path.suffix.lower() == ".csv":
            for index, frame in enumerate(frames):
                skipped_header = len(csv_text(frame[:0])) if index else 0
                stream.write(csv_text(frame, for_excel=index == 0)[skipped_header:].encode())
            return
        tables = (pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata() for frame in frames)
        first = next(tables)
        with pq.ParquetWriter(stream, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table.cast(first.schema))
