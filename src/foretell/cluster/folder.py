"""A folder of Parquet files as partitions of whole series, however its rows are spread over the files."""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, final

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from foretell.cluster.connection import silenced
from foretell.cluster.executor import Cluster
from foretell.cluster.jobs import Outcome, packed
from foretell.core.arrays import Ints
from foretell.core.runtime.process import environment, shared, warnings_ignored
from foretell.errors import DataError, listed
from foretell.tables.cells.arrow import distinct
from foretell.tables.cells.spellings import folded_text

Made = TypeVar("Made")

# Series fall into buckets by the hash of their id, and a partition is a run of buckets. More would even out the
# partitions, and make a longer table of counts.
_BUCKETS = 1 << 16
_PIECE_ROWS = 2_000_000  # that one task reads: more take more memory, and fewer make more tasks
_PARTITION = "foretell partition"


@final
@dataclass(frozen=True, eq=False)
class Folder:
    path: Path
    files: Any  # a pyarrow data set
    pieces: tuple[Any, ...]  # the same rows, as data sets that one task can read

    @staticmethod
    def open(path: Path) -> Folder:
        """Reads each file's footer, so that a damaged or odd one is named before any work."""
        relative_paths = _parquet_files(path)
        if not relative_paths:
            raise DataError(f"There is no .parquet file in the folder {path}. Give a folder of them, or one file.")
        names = [str(path / file) for file in relative_paths]
        with _reading(path):
            schemas = [fragment.physical_schema for fragment in pyarrow.dataset.dataset(names).get_fragments()]
            _check_same_columns(names, schemas)
            from_subfolders = _subfolder_columns(relative_paths, schemas[0].names)
            files = pyarrow.dataset.dataset(
                names,
                pa.unify_schemas([*schemas, from_subfolders], promote_options="permissive").remove_metadata(),
                partitioning=pyarrow.dataset.partitioning(from_subfolders, flavor="hive"),
                partition_base_dir=str(path),
            )
            if not files.count_rows():
                raise DataError(f"The files in the folder {path} have no rows.")
            return Folder(path, files, _pieces(files))

    def head(self, rows: int) -> pa.Table:
        with _reading(self.path):
            return self.files.head(rows, fragment_readahead=1, batch_readahead=1)

    def partitions(self, ids: Sequence[str], rows: int) -> Partitions:
        """Of about `rows` rows each. They depend on the table alone: not on its files, their order or the cluster."""
        counts = np.zeros(_BUCKETS, np.int64)
        for batch in self.read(ids, partial(_count_by_bucket, ids)).iter_batches():
            np.add.at(counts, batch["bucket"], batch["rows"])
        used = counts > 0
        rows_before = np.cumsum(counts) - counts
        _, numbers = np.unique(rows_before[used] // rows, return_inverse=True)  # numbered with none skipped
        partition_of_bucket = np.zeros(_BUCKETS, np.int64)
        partition_of_bucket[used] = numbers
        return Partitions(self, tuple(ids), partition_of_bucket)

    def read(self, columns: Sequence[str], step: Callable[[pa.Table], pa.Table]) -> Any:
        """A Ray data set of what `step` makes of each piece.

        Ray's own Parquet reader would not know of the types that were settled here, and fails at times without aiohttp.
        """
        import ray.data

        pieces = ray.data.from_items([packed(piece) for piece in self.pieces], override_num_blocks=len(self.pieces))
        return pieces.map_batches(partial(_read, self.path, list(columns), step), batch_size=1, batch_format="pyarrow")


@final
@dataclass(frozen=True, eq=False)
class Partitions:
    folder: Folder
    ids: tuple[str, ...]
    partition_of_bucket: Ints

    def __len__(self) -> int:
        return int(self.partition_of_bucket.max()) + 1

    def first(self) -> pa.Table:
        """A sample of whole series, as good as random."""
        rows = self.folder.read(self.folder.files.schema.names, self._numbering(first=True))
        batches = rows.iter_batches(batch_size=None, batch_format="pyarrow")
        return pa.concat_tables(batches).drop_columns(_PARTITION)

    def map_rest(self, job: Callable[[pa.Table], Made], columns: Sequence[str], cluster: Cluster) -> Iterator[Made]:
        """Gathers each other partition on some worker, and yields what the job made of it, in a fixed order."""
        if len(self) == 1:
            return
        import ray.data

        rows = self.folder.read(columns, self._numbering(first=False))
        groups = rows.groupby(_PARTITION, len(self))
        outcomes = groups.map_groups(
            _run_on_partition,
            fn_args=[packed(job)],
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=cluster.slots),
            num_gpus=int(cluster.on_gpu),
        )
        for row in outcomes.iter_rows():
            yield Outcome.opened(row["outcome"], cluster.workers)

    def _numbering(self, *, first: bool) -> Callable[[pa.Table], pa.Table]:
        return partial(_numbered_rows, self.ids, self.partition_of_bucket, first=first)


@shared
@contextmanager
def ray_data() -> Iterator[None]:
    """Settings for the data sets made inside: quiet, and in a fixed order."""
    with warnings_ignored(r"ray\."), environment(RAY_USAGE_STATS_ENABLED="0"):
        import ray.data

        context = ray.data.DataContext.get_current().copy()
        context.enable_progress_bars = False
        context.execution_options.preserve_order = True
        context.issue_detectors_config.detectors = []  # they ask the dashboard, which may not be there
        with ray.data.DataContext.current(context), silenced("ray.data"):
            yield


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise DataError(f"Cannot read the folder {path}: {error} Mend or remove that file.") from None


def _parquet_files(folder: Path) -> list[Path]:
    """In order, and relative to the folder."""
    found = []
    for file in folder.rglob("*"):
        relative = file.relative_to(folder)
        hidden = any(part.startswith((".", "_")) for part in relative.parts)  # as Spark names its unfinished work
        if file.suffix.lower() == ".parquet" and not hidden and file.is_file():
            found.append(relative)
    return sorted(found)


def _check_same_columns(names: Sequence[str], schemas: Sequence[pa.Schema]) -> None:
    for name, schema in zip(names, schemas, strict=True):
        unshared = set(schema.names) ^ set(schemas[0].names)
        if unshared:
            raise DataError(f"{name} and {names[0]} differ in the columns {listed(unshared)}. Make them alike.")


def _subfolder_columns(files: Sequence[Path], taken: Sequence[str]) -> pa.Schema:
    """A subfolder named like `store=007` gives a column. As text, it keeps its zeros."""
    columns = {}
    for file in files:
        for subfolder in file.parent.parts:
            name, equals, _ = subfolder.partition("=")
            if equals and name not in taken:
                columns[name] = pa.string()
    return pa.schema(columns)


def _pieces(files: Any) -> tuple[Any, ...]:
    """Runs of row groups, of about _PIECE_ROWS rows each."""
    runs: dict[int, list[Any]] = defaultdict(list)
    rows_so_far = 0
    for file in files.get_fragments():
        for fragment in file.split_by_row_group():
            (row_group,) = fragment.row_groups
            rows_so_far += row_group.num_rows
            runs[rows_so_far // _PIECE_ROWS].append(fragment)
    return tuple(
        pyarrow.dataset.FileSystemDataset(run, schema=files.schema, format=files.format, filesystem=files.filesystem)
        for run in runs.values()
    )


def _read(path: Path, columns: list[str], step: Callable[[pa.Table], pa.Table], batch: pa.Table) -> pa.Table:
    (piece,) = batch["item"].to_pylist()
    with _reading(path):
        rows = pickle.loads(piece).to_table(columns=columns)
    return step(rows.cast(pa.schema([_without_dictionary(column) for column in rows.schema])))


def _without_dictionary(column: pa.Field) -> pa.Field:
    """Each piece would bring a dictionary of its own to a partition."""
    return column.with_type(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _buckets(ids: Sequence[str], rows: pa.Table) -> Ints:
    names = pd.DataFrame({name: _hashes(rows[name]) for name in ids})
    return (pd.util.hash_pandas_object(names, index=False).to_numpy() % _BUCKETS).astype(np.int64)


def _hashes(column: pa.ChunkedArray) -> Ints:
    """The same for all spellings of an id, so that they meet in one partition."""
    spellings, codes = distinct(column)
    hashes: Ints = pd.util.hash_array(folded_text(spellings).to_numpy(zero_copy_only=False))
    return hashes[codes]


def _count_by_bucket(ids: Sequence[str], rows: pa.Table) -> pa.Table:
    buckets, counts = np.unique(_buckets(ids, rows), return_counts=True)
    return pa.table({"bucket": buckets, "rows": counts})


def _numbered_rows(ids: Sequence[str], partition_of_bucket: Ints, rows: pa.Table, *, first: bool) -> pa.Table:
    """The rows of the first partition, or of all the others, with their partition's number."""
    numbers = partition_of_bucket[_buckets(ids, rows)]
    wanted = numbers == 0 if first else numbers > 0
    return rows.append_column(_PARTITION, pa.array(numbers)).filter(wanted)


def _run_on_partition(rows: pa.Table, job: bytes) -> pa.Table:
    outcome = Outcome.of(lambda: pickle.loads(job)(rows.drop_columns(_PARTITION)), set())
    return pa.table({"outcome": pa.array([outcome], pa.large_binary())})
