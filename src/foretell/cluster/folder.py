"""A folder of Parquet files as partitions of whole series, however its rows are spread over the files."""

from __future__ import annotations

import os
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, TypeVar, final
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from foretell.cluster.connection import silenced
from foretell.cluster.executor import Cluster
from foretell.cluster.jobs import Outcome, packed
from foretell.core.arrays import Ints
from foretell.errors import DataError, listed

Made = TypeVar("Made")

_SLOTS = 1 << 16  # series fall into these by the hash of their id, and a partition is a run of them
_PIECE_ROWS = 2_000_000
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
        found = (file.relative_to(path) for file in path.rglob("*") if file.suffix.lower() == ".parquet")
        # Spark and others keep unfinished work under such names.
        kept = sorted(file for file in found if (path / file).is_file() and all(p[0] not in "._" for p in file.parts))
        if not kept:
            raise DataError(f"There is no .parquet file in the folder {path}. Give a folder of them, or one file.")
        names = [str(path / file) for file in kept]
        with _reading(path):
            schemas = [part.physical_schema for part in pyarrow.dataset.dataset(names).get_fragments()]
            for name, schema in zip(names, schemas, strict=True):
                if odd := set(schema.names) ^ set(schemas[0].names):
                    raise DataError(f"{name} and {names[0]} differ in the columns {listed(odd)}. Make them alike.")
            # A subfolder named like `store=007` gives a column. As text, it keeps its zeros.
            keys = dict.fromkeys(part.partition("=")[0] for file in kept for part in file.parts[:-1] if "=" in part)
            outside = pa.schema([(key, pa.string()) for key in keys if key not in schemas[0].names])
            files = pyarrow.dataset.dataset(
                names,
                pa.unify_schemas([*schemas, outside], promote_options="permissive").remove_metadata(),
                partitioning=pyarrow.dataset.partitioning(outside, flavor="hive"),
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
        counts = np.zeros(_SLOTS, np.int64)
        for batch in self.read(ids, partial(_count, ids)).iter_batches():
            np.add.at(counts, batch["slot"], batch["rows"])
        numbers = np.unique((np.cumsum(counts) - counts)[counts > 0] // rows, return_inverse=True)[1]
        of_slot = np.zeros(_SLOTS, np.int64)
        of_slot[counts > 0] = numbers
        return Partitions(self, tuple(ids), of_slot)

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
    of_slot: Ints  # (slots,) the partition that each is in

    def __len__(self) -> int:
        return int(self.of_slot.max()) + 1

    def first(self) -> pa.Table:
        """A sample of whole series, as good as random."""
        rows = self.folder.read(self.folder.files.schema.names, partial(_mark, self.ids, self.of_slot, True))
        batches = rows.iter_batches(batch_size=None, batch_format="pyarrow")
        return pa.concat_tables(batches).drop_columns(_PARTITION)

    def map_rest(self, job: Callable[[pa.Table], Made], columns: Sequence[str], cluster: Cluster) -> Iterator[Made]:
        """Gathers each other partition on some worker, and yields what the job made of it, in a fixed order."""
        if len(self) == 1:
            return
        import ray.data

        rows = self.folder.read(columns, partial(_mark, self.ids, self.of_slot, False))
        groups = rows.groupby(_PARTITION, len(self))
        outcomes = groups.map_groups(
            _run,
            fn_args=[packed(job)],
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=cluster.slots),
            num_gpus=int(cluster.on_gpu),
        )
        for row in outcomes.iter_rows():
            yield Outcome.opened(row["outcome"], cluster.workers)


@contextmanager
def ray_data() -> Iterator[None]:
    """Settings for the data sets made inside: quiet, and in a fixed order."""
    with warnings.catch_warnings(), patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0"}):
        import ray.data

        warnings.filterwarnings("ignore", module=r"ray\.")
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


def _pieces(files: Any) -> tuple[Any, ...]:
    groups = [group for file in files.get_fragments() for group in file.split_by_row_group()]
    ends = accumulate(group.row_groups[0].num_rows for group in groups)
    runs = groupby(zip(ends, groups, strict=True), lambda pair: pair[0] // _PIECE_ROWS)
    build = partial(pyarrow.dataset.FileSystemDataset, schema=files.schema, format=files.format)
    return tuple(build([group for _, group in run], filesystem=files.filesystem) for _, run in runs)


def _read(path: Path, columns: list[str], step: Callable[[pa.Table], pa.Table], piece: pa.Table) -> pa.Table:
    with _reading(path):
        rows = pickle.loads(piece["item"][0].as_py()).to_table(columns=columns)
    # Each piece would bring a dictionary of its own to a partition.
    plain = [
        item.with_type(item.type.value_type) if pa.types.is_dictionary(item.type) else item for item in rows.schema
    ]
    return step(rows.cast(pa.schema(plain)))


def _slots(ids: Sequence[str], rows: pa.Table) -> Ints:
    names = pd.DataFrame({name: rows[name].cast(pa.string()).dictionary_encode().to_pandas() for name in ids})
    return (pd.util.hash_pandas_object(names, index=False).to_numpy() % _SLOTS).astype(np.int64)


def _count(ids: Sequence[str], rows: pa.Table) -> pa.Table:
    slots, counts = np.unique(_slots(ids, rows), return_counts=True)
    return pa.table({"slot": slots, "rows": counts})


def _mark(ids: Sequence[str], of_slot: Ints, first: bool, rows: pa.Table) -> pa.Table:
    """The rows of the first partition, or of all the others, with their partition's number."""
    numbers = of_slot[_slots(ids, rows)]
    return rows.append_column(_PARTITION, pa.array(numbers)).filter((numbers == 0) == first)


def _run(rows: pa.Table, job: bytes) -> pa.Table:
    outcome = Outcome.of(lambda: pickle.loads(job)(rows.drop_columns(_PARTITION)), set())
    return pa.table({"outcome": pa.array([outcome], pa.large_binary())})
