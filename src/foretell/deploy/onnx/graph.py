"""An ONNX graph under construction."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, final

import numpy as np
import onnx
from onnx import helper, numpy_helper

BATCH = "batch"  # the one axis whose length is left open


class UntranslatableError(Exception):
    """Its text names the operation."""


@final
class Value(NamedTuple):
    name: str
    shape: tuple[Any, ...]  # whole numbers, and JAX's symbol for the batch
    dtype: np.dtype[Any]

    @property
    def is_empty(self) -> bool:
        return any(isinstance(size, int) and size == 0 for size in self.shape)

    def declared(self) -> onnx.ValueInfoProto:
        shape = [size if isinstance(size, int) else BATCH for size in self.shape]
        return helper.make_tensor_value_info(self.name, element_type(self.dtype), shape)


def element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@final
class Graph:
    """Its methods add nodes, and take and give the names of values. A loop's body sees those of the graph around it."""

    def __init__(self, batched: str, outer: Graph | None = None) -> None:
        """`batched` is an input whose first axis is the batch."""
        self._numbers: itertools.count[int] = outer._numbers if outer else itertools.count()
        self._constants: dict[tuple[str, tuple[int, ...], bytes], onnx.TensorProto] = outer._constants if outer else {}
        self._is_outermost = outer is None
        self._batched = batched
        self._nodes: list[onnx.NodeProto] = []

    def body(self) -> Graph:
        return Graph(self._batched, self)

    def new_name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        (output,) = self.add_several(operator, inputs, 1, **attributes)
        return output

    def add_several(self, operator: str, inputs: Sequence[str], count: int, **attributes: Any) -> list[str]:
        outputs = [self.new_name(operator) for _ in range(count)]
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def constant(self, values: Any, dtype: Any = np.int64) -> str:
        """Equal arrays are stored once."""
        array = np.asarray(values, dtype)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, self.new_name("constant"))
        return self._constants[key].name

    def sizes(self, sizes: Sequence[Any]) -> str:
        """A shape as a tensor."""
        if all(isinstance(size, int | np.integer) for size in sizes):
            return self.constant(sizes)
        batch = self.add("Shape", self._batched, end=1)
        parts = []
        for size in sizes:
            if isinstance(size, int | np.integer):
                parts.append(self.constant([size]))
            elif str(size) == BATCH:
                parts.append(batch)
            else:
                raise UntranslatableError(f"an axis of length {size}")
        return self.add("Concat", *parts, axis=0)

    def reshape(self, name: str, shape: Sequence[Any]) -> str:
        """Where it can, -1 stands for the batch, which leaves the runtime no shape to work out."""
        if sum(not isinstance(size, int | np.integer) for size in shape) == 1:
            shape = [size if isinstance(size, int | np.integer) else -1 for size in shape]
        return self.add("Reshape", name, self.sizes(shape))

    def transpose(self, name: str, order: Sequence[int]) -> str:
        if list(order) == sorted(order):
            return name
        return self.add("Transpose", name, perm=[int(axis) for axis in order])

    def expand(self, name: str, shape: Sequence[Any]) -> str:
        return self.add("Expand", name, self.sizes(shape))

    def cast(self, name: str, dtype: Any) -> str:
        return self.add("Cast", name, to=element_type(dtype))

    def slice(
        self, name: str, axes: Sequence[int], starts: Sequence[int], stops: Sequence[int], steps: Sequence[int]
    ) -> str:
        if not axes:
            return name
        return self.add("Slice", name, *map(self.constant, (starts, stops, axes, steps)))

    def finished(self, name: str, inputs: Sequence[Value], outputs: Sequence[tuple[str, Value]]) -> onnx.GraphProto:
        """Each output comes with the name that it is to have. What none of them needs is left out."""
        named = [helper.make_node("Identity", [value.name], [name]) for name, value in outputs]
        needed = {name for name, _ in outputs}
        nodes = []
        for node in reversed([*self._nodes, *named]):
            if not needed.isdisjoint(node.output):
                nodes.append(node)
                needed |= _read_by(node)
        constants = [each for each in self._constants.values() if self._is_outermost and each.name in needed]
        declared = [value._replace(name=name).declared() for name, value in outputs]
        return helper.make_graph(nodes[::-1], name, [value.declared() for value in inputs], declared, constants)


def _read_by(node: onnx.NodeProto) -> set[str]:
    names = set(node.input)
    for attribute in node.attribute:
        for inner in attribute.g.node:
            names |= _read_by(inner)
    return names
