"""Traces a network's program, and writes it with what a reader of the file needs to know."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import jax
import numpy as np
import onnx
from jaxtyping import Array
from onnx import helper

from foretell.core.calendar import Calendar
from foretell.core.forecast import LEVELS
from foretell.deploy.onnx.dates import date_features
from foretell.deploy.onnx.graph import BATCH, Graph, UntranslatableError, Value
from foretell.deploy.onnx.signature import Exported, Port
from foretell.deploy.onnx.translation import translate
from foretell.deploy.profile import Profile
from foretell.deploy.program import Inputs, Program
from foretell.errors import OptionError
from foretell.evaluate.findings import Output
from foretell.nn.compiler.settings import find_device, own_settings
from foretell.predict.predictor import Predictor
from foretell.tables.files import written_whole
from foretell.tables.layout import Layout

# The first in which every reduction takes its axes as an input, and the file format of that time (ONNX 1.13). Newer
# ones would only shut out older runtimes.
OPSET = 18
IR_VERSION = 8


def export(
    predictor: Predictor,
    layout: Layout,
    profile: Profile | None,
    output: Output,
    horizon: int,
    by_series: bool,
    path: str | os.PathLike[str],
) -> Exported:
    levels = (output.quantiles or LEVELS) if predictor.model.abilities.quantiles else ()
    program = replace(Program.of(predictor, layout, output, horizon), levels=levels, profile=profile)
    if by_series and len(program.memory.names) < 2:
        raise OptionError("The model remembers fewer than two series to choose between. Leave out --by-series.")
    exported = replace(Exported.of(program, by_series), notes=_notes(program, output))
    try:
        model = to_onnx(_of_ports(program, layout.calendar, exported.inputs), exported.inputs, exported.outputs)
    except UntranslatableError as error:
        raise OptionError(
            f"{predictor.model} cannot be exported: it uses an operation that foretell has no ONNX form for ({error})."
        ) from None
    model.doc_string = exported.summary
    helper.set_model_props(model, _metadata(program, layout.calendar, exported))
    with written_whole(path) as temporary:
        temporary.write_bytes(model.SerializeToString())
    return exported


def to_onnx(function: Callable[..., Any], inputs: Sequence[Port], outputs: Sequence[Port]) -> onnx.ModelProto:
    """`function` takes and gives the arrays of one example. The graph takes a batch of any size."""
    (batch,) = jax.export.symbolic_shape(BATCH)
    given = [Value(port.name, (batch, *port.shape), np.dtype(port.dtype)) for port in inputs]
    examples = [jax.ShapeDtypeStruct(value.shape, value.dtype) for value in given]  # type: ignore[no-untyped-call]
    graph = Graph(given[0].name)
    with own_settings(), jax.enable_x64(True), jax.default_device(find_device("cpu")):
        results = translate(graph, jax.make_jaxpr(jax.vmap(function))(*examples), given)
    named = [(port.name, value) for port, value in zip(outputs, results, strict=True)]
    model = helper.make_model(
        graph.finished("foretell", given, named),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="foretell",
        producer_version=version("foretell"),
    )
    try:
        onnx.checker.check_model(model, full_check=True)
    except onnx.shape_inference.InferenceError as error:  # as for a type that JAX's operation takes and ONNX's does not
        raise UntranslatableError(str(error).strip()) from error
    return model


def _of_ports(program: Program, calendar: Calendar, ports: Sequence[Port]) -> Callable[..., Any]:
    def forecast(*arrays: Array) -> Any:
        given = {port.name: array for port, array in zip(ports, arrays, strict=True)}
        if "times" in given:
            given["dates"] = date_features(calendar, program.model.network.encoder, given.pop("times"))
        return program(Inputs(**given))

    return forecast


def _notes(program: Program, output: Output) -> tuple[str, ...]:
    notes = []
    if output.adds_up or output.paths:
        notes.append("The graph forecasts each series and step by itself. It gives none of the model's sums or paths.")
    if program.profile is None:
        notes.append(
            "The file is of an earlier format, which keeps less of each series' scale, so the graph forecasts as "
            "predict does from the window alone. To keep it all, save the model again with --update."
        )
    return tuple(notes)


def _metadata(program: Program, calendar: Calendar, exported: Exported) -> dict[str, str]:
    """Each value is JSON."""
    text_columns = [column for column in program.schema.covariates if column.categories is not None]
    facts = {
        "model": repr(program.predictor.model),
        "frequency": calendar.name,
        "categories": {column.name: column.categories for column in text_columns},
        **{port.name: port.labels for port in (*exported.inputs, *exported.outputs) if port.labels},
    }
    return {name: json.dumps(value) for name, value in facts.items()}
