"""From a traced JAX program to ONNX nodes, an equation at a time. Calls and loops are here, and the rest in `rules`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, Literal

from foretell.deploy.onnx.graph import Graph, UntranslatableError, Value
from foretell.deploy.onnx.rules import RULES, Step

# Primitives that only wrap a program, and the parameter that holds it.
_CALLS = {
    "jit": "jaxpr",
    "closed_call": "call_jaxpr",
    "custom_jvp_call": "call_jaxpr",
    "custom_vjp_call": "call_jaxpr",
    "remat2": "jaxpr",
}


def translate(graph: Graph, program: Any, inputs: Sequence[Value]) -> list[Value]:
    """Adds the nodes of a jaxpr, open or closed, and gives its outputs."""
    jaxpr: Any = program.jaxpr if isinstance(program, ClosedJaxpr) else program
    values: dict[Any, Value] = dict(zip(jaxpr.invars, inputs, strict=True))
    for variable, array in zip(jaxpr.constvars, getattr(program, "consts", ()), strict=True):
        values[variable] = _constant(graph, array, variable)

    def read(atom: Any) -> Value:
        if isinstance(atom, Literal):
            return _constant(graph, atom.val, atom)
        return values[atom]

    for equation in jaxpr.eqns:
        results = [_typed("", variable) for variable in equation.outvars]
        step = Step(graph, [read(atom) for atom in equation.invars], results[0], equation.params)
        names = _outputs_of(equation.primitive.name, step, results)
        for variable, name in zip(equation.outvars, names, strict=True):
            values[variable] = _typed(name, variable)
    return [read(atom) for atom in jaxpr.outvars]


def _typed(name: str, atom: Any) -> Value:
    return Value(name, tuple(atom.aval.shape), np.dtype(atom.aval.dtype))


def _constant(graph: Graph, values: Any, atom: Any) -> Value:
    return _typed(graph.constant(values, atom.aval.dtype), atom)


def _outputs_of(primitive: str, step: Step, results: Sequence[Value]) -> list[str]:
    graph = step.graph
    # Runtimes differ on arrays with no elements, such as a block of no covariates, so nothing is computed on one.
    if all(result.is_empty for result in results):
        return [graph.expand(graph.constant(0, result.dtype), result.shape) for result in results]
    if primitive in _CALLS:
        return [value.name for value in translate(graph, step.parameters[_CALLS[primitive]], step.inputs)]
    if primitive == "scan":
        return _scan(step)
    if primitive not in RULES:
        raise UntranslatableError(primitive)
    names = RULES[primitive](step)
    return [names] if isinstance(names, str) else names


def _scan(step: Step) -> list[str]:
    graph = step.graph
    parameters = step.parameters
    program = parameters["jaxpr"]
    first_carry = parameters["num_consts"]
    carry_count = parameters["num_carry"]
    body = graph.body()
    slots = [_typed(body.new_name("step"), variable) for variable in program.jaxpr.invars[first_carry:]]
    outputs = translate(body, program, [*step.inputs[:first_carry], *slots])
    given = step.names[first_carry:]
    if len(given) == carry_count:  # ONNX takes the number of steps from what is scanned
        given.append(graph.constant(np.arange(parameters["length"])))
        slots.append(Value(body.new_name("step"), (), np.dtype(np.int64)))

    scanned_count = len(given) - carry_count
    direction = int(parameters["reverse"])
    return graph.add_several(
        "Scan",
        given,
        len(outputs),
        body=body.finished(body.new_name("loop"), slots, [(body.new_name("next"), value) for value in outputs]),
        num_scan_inputs=scanned_count,
        scan_input_directions=[direction] * scanned_count,
        scan_output_directions=[direction] * (len(outputs) - carry_count) or None,
    )
