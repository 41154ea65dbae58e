"""The arrays that go into an exported graph and come out of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, final

from foretell.deploy.arrays import history_columns
from foretell.deploy.program import Program
from foretell.errors import listed


@final
class Port(NamedTuple):
    name: str
    shape: tuple[int, ...]  # after the batch
    dtype: str
    labels: Sequence[Any] = ()  # of the last axis; for `series`, of the values
    meaning: str = ""

    def __str__(self) -> str:
        shape = ", ".join(map(str, ("batch", *self.shape)))
        return f"{self.name} {self.dtype} ({shape}): {self.meaning}{listed(self.labels, most=13)}"


@final
@dataclass(frozen=True)
class Exported:
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(program: Program, by_series: bool) -> Exported:
        targets = program.schema.targets
        outputs = [Port("forecast", (program.horizon, len(targets)), "float32", targets)]
        if program.levels:
            shape = (program.horizon, len(targets), len(program.levels))
            outputs.append(Port("quantiles", shape, "float32", program.levels))
        return Exported(tuple(_inputs(program, by_series)), tuple(outputs))

    @property
    def summary(self) -> str:
        return "\n".join([*(f"Input {port}" for port in self.inputs), *(f"Output {port}" for port in self.outputs)])


def _inputs(program: Program, by_series: bool) -> list[Port]:
    schema = program.schema
    shape = program.shape
    columns = history_columns(schema)
    ports = [Port("history", (shape.lookback, len(columns)), "float32", columns)]
    if schema.known:
        known = [column.name for column in schema.known]
        ports.append(Port("future", (program.horizon, len(known)), "float32", known))
    if schema.static:
        static = [column.name for column in schema.static]
        ports.append(Port("static", (len(static),), "float32", static))
    if shape.calendar or program.model.network.encoder.holidays:
        rows = shape.lookback + shape.rolled_out(program.horizon)
        meaning = "of the history's rows and those that follow, in seconds since 1970 on the local clock"
        ports.append(Port("times", (rows,), "int64", meaning=meaning))
    memory = program.memory
    # Where the encoder scales each series by what it learned, no window can stand in for that.
    if len(memory.names) > 1 and (by_series or memory.scales is not None):
        ports.append(Port("series", (), "int64", memory.names, "-1 for a new series, or an index into "))
    return ports
