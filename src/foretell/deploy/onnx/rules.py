"""The ONNX operators for each JAX primitive. To export a network that uses another, add its rule to `RULES`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, final

import numpy as np

from foretell.deploy.onnx.graph import Graph, UntranslatableError, Value

_BEFORE_THE_START = np.iinfo(np.int64).min  # where a slice that runs backwards stops


@final
class Step(NamedTuple):
    """One equation of the program."""

    graph: Graph
    inputs: list[Value]
    result: Value  # the shape and type of the first
    parameters: Mapping[str, Any]

    @property
    def names(self) -> list[str]:
        return [value.name for value in self.inputs]

    @property
    def operand(self) -> Value:
        return self.inputs[0]

    def number(self, value: float) -> str:
        return self.graph.constant(value, self.result.dtype)


Rule: TypeAlias = Callable[[Step], str | list[str]]


def _operator(operator: str, step: Step) -> str:
    return step.graph.add(operator, *step.names)


def _chain(first: str, second: str, step: Step) -> str:
    return step.graph.add(second, _operator(first, step))


def _same(step: Step) -> str:
    return step.operand.name


def _integer_power(step: Step) -> str:
    power = step.parameters.get("y", 2)  # `square` has none
    if power == 2:
        return step.graph.add("Mul", step.operand.name, step.operand.name)
    return step.graph.add("Pow", step.operand.name, step.number(power))


def _remainder(step: Step) -> str:
    return step.graph.add("Mod", *step.names, fmod=1)


def _log1p(step: Step) -> str:
    return step.graph.add("Log", step.graph.add("Add", step.operand.name, step.number(1)))


def _expm1(step: Step) -> str:
    return step.graph.add("Sub", _operator("Exp", step), step.number(1))


def _erfc(step: Step) -> str:
    return step.graph.add("Sub", step.number(1), _operator("Erf", step))


def _is_finite(step: Step) -> str:
    return step.graph.add("Less", _operator("Abs", step), step.graph.constant(np.inf, step.operand.dtype))


def _clamp(step: Step) -> str:
    low, values, high = step.names
    return step.graph.add("Min", step.graph.add("Max", values, low), high)


def _select(step: Step) -> str:
    graph = step.graph
    if step.operand.dtype != bool:
        raise UntranslatableError("select_n by an index")
    condition, if_false, if_true = step.names
    if step.result.dtype == bool:  # onnxruntime's Where takes no booleans
        unless = graph.add("And", graph.add("Not", condition), if_false)
        return graph.add("Or", graph.add("And", condition, if_true), unless)
    return graph.add("Where", condition, if_true, if_false)


def _convert(step: Step) -> str:
    return step.graph.cast(step.operand.name, step.result.dtype)


def _broadcast(step: Step) -> str:
    sizes = dict(zip(step.parameters["broadcast_dimensions"], step.operand.shape, strict=True))
    aligned = tuple(sizes.get(axis, 1) for axis in range(len(step.result.shape)))
    values = step.graph.reshape(step.operand.name, aligned)
    return values if aligned == step.result.shape else step.graph.expand(values, step.result.shape)


def _iota(step: Step) -> str:
    shape = step.result.shape
    axis = step.parameters["dimension"]
    counts = np.arange(shape[axis]).reshape(-1, *(1 for _ in shape[axis + 1 :]))
    return step.graph.expand(step.graph.constant(counts, step.result.dtype), shape)


def _reshape(step: Step) -> str:
    transposed = step.graph.transpose(step.operand.name, step.parameters.get("dimensions") or ())
    return step.graph.reshape(transposed, step.result.shape)


def _squeeze(step: Step) -> str:
    return step.graph.reshape(step.operand.name, step.result.shape)


def _transpose(step: Step) -> str:
    return step.graph.transpose(step.operand.name, step.parameters["permutation"])


def _concatenate(step: Step) -> str:
    parts = [value.name for value in step.inputs if not value.is_empty]
    return step.graph.add("Concat", *parts, axis=step.parameters["dimension"])


def _stack(step: Step) -> str:
    graph = step.graph
    axis = step.parameters["axis"]
    return graph.add(
        "Concat", *(graph.add("Unsqueeze", name, graph.constant([axis])) for name in step.names), axis=axis
    )


def _unstack(step: Step) -> list[str]:
    graph = step.graph
    axis = step.parameters["axis"]
    places = range(step.operand.shape[axis])
    return [graph.add("Gather", step.operand.name, graph.constant(place), axis=axis) for place in places]


def _split(step: Step) -> list[str]:
    sizes = step.parameters["sizes"]
    inputs = [step.operand.name, step.graph.constant(sizes)]
    return step.graph.add_several("Split", inputs, len(sizes), axis=step.parameters["axis"])


def _tile(step: Step) -> str:
    return step.graph.add("Tile", step.operand.name, step.graph.sizes(step.parameters["reps"]))


def _narrowed_axes(whole: Sequence[Any], part: Sequence[Any]) -> list[int]:
    """Never the batch, which no operation cuts."""
    return [axis for axis, (before, after) in enumerate(zip(whole, part, strict=True)) if before != after]


def _slice(step: Step) -> str:
    parameters = step.parameters
    axes = _narrowed_axes(step.operand.shape, step.result.shape)
    strides = parameters["strides"] or [1 for _ in step.operand.shape]
    bounds = (parameters["start_indices"], parameters["limit_indices"], strides)
    return step.graph.slice(step.operand.name, axes, *([each[axis] for axis in axes] for each in bounds))


def _dynamic_slice(step: Step) -> str:
    graph = step.graph
    values, *starts = step.names
    for axis in _narrowed_axes(step.operand.shape, step.result.shape):
        size = step.result.shape[axis]
        start = graph.cast(starts[axis], np.int64)
        inside = graph.add("Clip", start, graph.constant(0), graph.constant(step.operand.shape[axis] - size))
        values = graph.add("Gather", values, graph.add("Add", inside, graph.constant(np.arange(size))), axis=axis)
    return values


def _gather(step: Step) -> str:
    """Slices of the operand, as the elements at each start plus each offset within a slice."""
    graph = step.graph
    operand, starts = step.inputs
    numbers = step.parameters["dimension_numbers"]
    sizes = step.parameters["slice_sizes"]
    indexed = [*numbers.start_index_map, *numbers.operand_batching_dims]
    dropped = [*numbers.collapsed_slice_dims, *numbers.operand_batching_dims]
    rest = [axis for axis in range(len(sizes)) if axis not in indexed]
    cut = [axis for axis in _narrowed_axes(operand.shape, sizes) if axis in rest]
    values = graph.slice(operand.name, cut, [0 for _ in cut], [sizes[axis] for axis in cut], [1 for _ in cut])

    leading = starts.shape[:-1]
    offsets = np.moveaxis(np.indices([sizes[axis] for axis in indexed]), 0, -1)
    spread = graph.reshape(_gather_starts(step), (*leading, *(1 for _ in indexed), len(indexed)))
    places = graph.add("Add", spread, graph.constant(offsets))
    gathered = graph.add("GatherND", graph.transpose(values, indexed + rest), places)

    # Its axes are now those of the starts, and then the operand's as they were transposed.
    position = {axis: len(leading) + place for place, axis in enumerate(indexed + rest)}
    kept = iter(position[axis] for axis in range(len(sizes)) if axis not in dropped)
    of_starts = iter(range(len(leading)))
    order = [next(kept if axis in numbers.offset_dims else of_starts) for axis in range(len(step.result.shape))]
    collapsed = [position[axis] for axis in dropped]
    return graph.reshape(graph.transpose(gathered, order + collapsed), step.result.shape)


def _gather_starts(step: Step) -> str:
    """Moved inside the operand, and followed by each start's own place along the axes that the two share."""
    graph = step.graph
    operand, starts = step.inputs
    numbers = step.parameters["dimension_numbers"]
    sizes = step.parameters["slice_sizes"]
    last = graph.constant([operand.shape[axis] - sizes[axis] for axis in numbers.start_index_map])
    parts = [graph.add("Min", graph.add("Max", graph.cast(starts.name, np.int64), graph.constant(0)), last)]
    for axis in numbers.start_indices_batching_dims:
        ones = graph.expand(graph.constant(1), (*starts.shape[:-1], 1))
        parts.append(graph.add("CumSum", ones, graph.constant(axis), exclusive=1))
    return graph.add("Concat", *parts, axis=-1)


def _reverse(step: Step) -> str:
    axes = step.parameters["dimensions"]
    backwards = [-1 for _ in axes]
    return step.graph.slice(step.operand.name, axes, backwards, [_BEFORE_THE_START for _ in axes], backwards)


def _pad(step: Step) -> str:
    graph = step.graph
    values, filler = step.names
    before, after, between = zip(*step.parameters["padding_config"], strict=True)
    if any(between):
        raise UntranslatableError("pad between elements")
    if step.operand.is_empty:
        return graph.expand(filler, step.result.shape)
    return graph.add("Pad", values, graph.constant([*before, *after]), filler)


def _reduce(operator: str, step: Step) -> str:
    axes = step.graph.constant(step.parameters["axes"])
    return step.graph.add(operator, step.operand.name, axes, keepdims=0, noop_with_empty_axes=1)


def _reduce_booleans(operator: str, step: Step) -> str:
    as_numbers = step.operand._replace(name=step.graph.cast(step.operand.name, np.int32))
    return step.graph.cast(_reduce(operator, step._replace(inputs=[as_numbers])), bool)


def _cumulative_sum(step: Step) -> str:
    axis = step.graph.constant(step.parameters["axis"])
    return step.graph.add("CumSum", step.operand.name, axis, reverse=int(step.parameters["reverse"]))


def _sort(step: Step) -> str:
    if len(step.inputs) > 1:
        raise UntranslatableError("sort by a key")
    axis = step.parameters["dimension"]
    inputs = [step.operand.name, step.graph.constant([step.operand.shape[axis]])]
    ordered, _ = step.graph.add_several("TopK", inputs, 2, axis=axis, largest=0)
    return ordered


def _dot(step: Step) -> str:
    """As one product of matrices, or of stacks of them."""
    graph = step.graph
    left, right = step.inputs
    if left.is_empty or right.is_empty:
        return graph.expand(step.number(0), step.result.shape)
    (left_summed, right_summed), (left_shared, right_shared) = step.parameters["dimension_numbers"]
    left_free = [axis for axis in range(len(left.shape)) if axis not in (*left_summed, *left_shared)]
    right_free = [axis for axis in range(len(right.shape)) if axis not in (*right_summed, *right_shared)]

    def matrices(value: Value, shared: Sequence[int], rows: Sequence[int], columns: Sequence[int]) -> str:
        groups = [*([axis] for axis in shared), rows, columns]
        shape = [math.prod(value.shape[axis] for axis in group) for group in groups]
        transposed = graph.transpose(graph.cast(value.name, step.result.dtype), [*shared, *rows, *columns])
        return graph.reshape(transposed, shape)

    first = matrices(left, left_shared, left_free, left_summed)
    second = matrices(right, right_shared, right_summed, right_free)
    return graph.reshape(graph.add("MatMul", first, second), step.result.shape)


def _convolution(step: Step) -> str:
    graph = step.graph
    parameters = step.parameters
    if max(parameters["lhs_dilation"]) > 1 or parameters["batch_group_count"] > 1:
        raise UntranslatableError("transposed convolution")
    values_order, kernel_order, result_order = parameters["dimension_numbers"]
    values, kernel = step.names
    before, after = zip(*parameters["padding"], strict=True)
    result = graph.add(
        "Conv",
        graph.transpose(values, values_order),
        graph.transpose(kernel, kernel_order),
        strides=parameters["window_strides"],
        dilations=parameters["rhs_dilation"],
        pads=[*before, *after],
        group=parameters["feature_group_count"],
    )
    return graph.transpose(result, np.argsort(result_order).tolist())


def _pool(operator: str, neutral: float, step: Step) -> str:
    """An axis at a time, which a maximum and a sum both allow."""
    graph = step.graph
    parameters = step.parameters
    if max(parameters["base_dilation"]) > 1:
        raise UntranslatableError("pooling over dilated values")
    before, after = zip(*parameters["padding"], strict=True)
    values = graph.add("Pad", step.operand.name, graph.constant([*before, *after]), step.number(neutral))
    windows = (parameters[name] for name in ("window_dimensions", "window_strides", "window_dilation"))
    for axis, (size, stride, dilation) in enumerate(zip(*windows, strict=True)):
        if size > 1 or stride > 1:
            places = stride * np.arange(step.result.shape[axis])[:, None] + dilation * np.arange(size)
            gathered = graph.add("Gather", values, graph.constant(places), axis=axis)
            values = graph.add(operator, gathered, graph.constant([axis + 1]), keepdims=0)
    return values


_SAME_NAME = (
    "abs add and ceil cos div erf exp floor log max min mul neg not or pow round sign sin sqrt sub tan tanh xor"
)
_OPERATORS = {name: name.capitalize() for name in _SAME_NAME.split()} | {
    "add_any": "Add",
    "logistic": "Sigmoid",
    "eq": "Equal",
    "lt": "Less",
    "le": "LessOrEqual",
    "gt": "Greater",
    "ge": "GreaterOrEqual",
}

RULES: dict[str, Rule] = {
    **{primitive: partial(_operator, operator) for primitive, operator in _OPERATORS.items()},
    "ne": partial(_chain, "Equal", "Not"),
    "rsqrt": partial(_chain, "Sqrt", "Reciprocal"),
    "copy": _same,
    "stop_gradient": _same,
    "square": _integer_power,
    "integer_pow": _integer_power,
    "rem": _remainder,
    "log1p": _log1p,
    "expm1": _expm1,
    "erfc": _erfc,
    "is_finite": _is_finite,
    "clamp": _clamp,
    "select_n": _select,
    "convert_element_type": _convert,
    "broadcast_in_dim": _broadcast,
    "iota": _iota,
    "reshape": _reshape,
    "squeeze": _squeeze,
    "transpose": _transpose,
    "concatenate": _concatenate,
    "stack": _stack,
    "unstack": _unstack,
    "split": _split,
    "tile": _tile,
    "slice": _slice,
    "dynamic_slice": _dynamic_slice,
    "gather": _gather,
    "rev": _reverse,
    "pad": _pad,
    "reduce_sum": partial(_reduce, "ReduceSum"),
    "reduce_prod": partial(_reduce, "ReduceProd"),
    "reduce_max": partial(_reduce, "ReduceMax"),
    "reduce_min": partial(_reduce, "ReduceMin"),
    "reduce_or": partial(_reduce_booleans, "ReduceMax"),
    "reduce_and": partial(_reduce_booleans, "ReduceMin"),
    "cumsum": _cumulative_sum,
    "sort": _sort,
    "dot_general": _dot,
    "conv_general_dilated": _convolution,
    "reduce_window_max": partial(_pool, "ReduceMax", -np.inf),
    "reduce_window_min": partial(_pool, "ReduceMin", np.inf),
    "reduce_window_sum": partial(_pool, "ReduceSum", 0),
}
