"""The commands. Each imports what it needs when it runs, so that `--help` and `models` stay quick."""

from __future__ import annotations

import inspect
import io
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import foretell
from foretell.cli import options as o
from foretell.cli import process
from foretell.cli.call import Call
from foretell.cli.config import with_config
from foretell.cli.destinations import take_destinations
from foretell.cli.screen import write_lines
from foretell.core.text.passwords import without_passwords, without_passwords_of
from foretell.errors import ForetellError, OptionError

if TYPE_CHECKING:
    from foretell.api.describe import Description
    from foretell.tables.table import Table

_FOUND = 1  # the exit status for an anomaly, with --fail-on-anomaly
_UNUSABLE = 2  # the exit status for input or options that cannot be used
_OPTIONS: dict[str, o.Group] = {}  # of each command

app = typer.Typer(
    help="Forecasts with honest intervals from a table of numbers over time. To see one, run: foretell demo",
    context_settings={"help_option_names": ["--help", "-h"]},
    pretty_exceptions_enable=False,
)


def run(arguments: Sequence[str]) -> int:
    """The exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    typed = join(["foretell", *map(without_passwords, arguments)])
    try:
        status = app(list(arguments) or ["--help"], prog_name="foretell", obj=typed, standalone_mode=False)
        if not arguments:
            return _UNUSABLE
        return status or 0
    except ForetellError as error:
        message = str(error)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        path = context.command_path if context else "foretell"
        message = f"{error.format_message().rstrip('.')}. `{path} --help` lists the options."
    except MemoryError:
        message = "Out of memory. Use fewer series, a shorter --horizon, a smaller model or fewer --workers."
    except OSError as error:
        message = f"{error.filename or 'Cannot write the output'}: {error.strerror or error}."
    for argument in arguments:  # a URL in the wrong place is quoted by code that knows nothing of URLs
        message = without_passwords_of(argument, message)
    with suppress(OSError):
        write_lines(f"Error: {message}".split("\n"), sys.stderr)
    return _UNUSABLE


def _command(*groups: o.Group) -> Callable[[Callable[[Call], None]], None]:
    """Registers a function as the command with these options. Typer reads them from a signature, so one is made."""

    def register(function: Callable[[Call], None]) -> None:
        command = function.__name__.strip("_")
        _OPTIONS[command] = {name: each for group in (*groups, o.CONFIG) for name, each in group.items()}

        def invoke(context: typer.Context, **values: Any) -> None:
            given = _given(command, values)
            files = take_destinations(given, command)
            quiet = given.pop("quiet", False)
            drawing = {name.removeprefix("plot_"): given.pop(name) for name in o.PICTURE if name in given}
            if drawing and "plot" not in files:
                raise OptionError("--plot-kind and --plot-series choose what --plot draws. Give --plot FILE too.")
            with suppress(BrokenPipeError):  # the reader has all that it wants, as with `| head`
                function(Call(options=given, files=files, drawing=drawing, quiet=quiet, command=context.obj))
                sys.stdout.flush()

        first = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
        parameters = {"context": first} | _OPTIONS[command]
        invoke.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        invoke.__annotations__ = {name: each.annotation for name, each in parameters.items()}
        app.command(command, help=function.__doc__)(invoke)

    return register


def _given(command: str, values: dict[str, Any]) -> dict[str, Any]:
    """What the command line and the --config file say. DATA is a list only where there are several."""
    given = {name: value for name, value in values.items() if value is not None}
    if "config" in given:
        config = given.pop("config")
        given = with_config(given, config, command, _OPTIONS)
    for name, option in _OPTIONS[command].items():
        if not o.is_argument(option):
            continue
        if not given.get(name):
            missing = o.metavar_of(option)
            raise OptionError(f"{missing} is missing. Give it after `foretell {command}`, or as {name} in --config.")
        if isinstance(given[name], list) and len(given[name]) == 1:
            (given[name],) = given[name]
    return given


def _version(asked: bool) -> None:
    if asked:
        write_lines([f"foretell {foretell.__version__}"], sys.stdout)
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, metavar="", help="Print the version.")
    ] = False,
) -> None:
    pass


@_command(
    o.DATA,
    o.COLUMNS,
    o.AHEAD,
    o.SUMS,
    o.NUMBERS,
    o.EXPLAIN,
    o.MODEL,
    o.UNTESTED,
    o.OUTPUT,
    o.PICTURE,
    o.READING,
    o.RUNNING,
)
def forecast(call: Call) -> None:
    """Forecast every series in a table, and score the model on the end of the data."""
    call.options["backtest"] = not call.options.pop("no_backtest", False)
    data = call.options["data"]
    if isinstance(data, str) and os.path.isdir(os.path.expanduser(data)):  # noqa: PTH111, PTH112 (Path may raise)
        _forecast_folder(call)
    else:
        call.deliver(call.run(foretell.forecast))


def _forecast_folder(call: Call) -> None:
    folder = call.options.pop("data")
    if "cluster" not in call.options or "out" not in call.files:
        raise OptionError(f"{folder} is a folder. Give a file, or for Parquet files, --cluster local and --out FILE.")
    if "future" in call.options:
        raise OptionError("A folder takes no --future. Give the known-ahead values as rows with a blank target.")
    result = call.run(foretell.forecast_folder, folder=folder, out=call.files["out"])
    call.tell(result.summary.splitlines(), result.notes)
    call.tell([f"Wrote {call.files.pop('out')}."])
    call.write_files(result.sample)


@_command(
    o.SAVED,
    o.DATA,
    o.COLUMNS,
    o.AHEAD,
    o.SUMS,
    o.NUMBERS,
    o.EXPLAIN,
    o.UPDATE,
    o.OUTPUT,
    o.PICTURE,
    o.READING,
    o.RUNNING,
)
def predict(call: Call) -> None:
    """Forecast with a saved model, from newer data or new series."""
    update = call.options.pop("update", False)
    if "save" in call.files and not update:
        raise OptionError("Without --update nothing is trained, so there is nothing new for --save to write.")
    forecaster = foretell.load(call.options.pop("saved"))
    if update:
        learning = {name: value for name, value in call.options.items() if name not in o.AHEAD}
        forecaster = replace(call, options=learning).run(forecaster.update)
        del call.options["data"]  # it now holds the table, and standard input cannot be read twice
    call.deliver(call.run(forecaster.predict))


@_command(
    o.DATA,
    o.COLUMNS,
    o.MODEL,
    o.BACKTEST,
    o.pick(o.AHEAD, "horizon"),
    o.SUMS,
    o.NUMBERS,
    o.EXPLAIN,
    o.OUTPUT,
    o.PICTURE,
    o.READING,
    o.RUNNING,
)
def backtest(call: Call) -> None:
    """Score models on the end of the data, beside naive and seasonal naive."""
    from foretell.cli.tables import show_scores

    call.options["models"] = call.options.pop("model", ())
    call.deliver(call.run(foretell.backtest), show_scores)


@_command(
    o.ISSUED,
    o.DATA,
    o.pick(o.COLUMNS, "time", "target", "id"),
    o.AS_MADE,
    o.pick(o.OUTPUT, "out", "plot", "report", "quiet"),
    o.pick(o.PICTURE, "plot_series"),
    o.READING,
)
def score(call: Call) -> None:
    """Set an earlier forecast beside what happened, and beside naive and seasonal naive."""
    from foretell.cli.tables import show_outcome

    call.deliver(foretell.score(**call.options), show_outcome)


@_command(
    o.DATA,
    o.pick(o.COLUMNS, "time", "target", "id", "known"),
    o.ANOMALIES,
    o.pick(o.MODEL, "holidays"),
    o.pick(o.OUTPUT, "out", "plot", "report", "quiet"),
    o.pick(o.PICTURE, "plot_series"),
    o.READING,
    o.pick(o.RUNNING, "workers"),
)
def anomalies(call: Call) -> None:
    """Find spikes, dips, collapses, stuck values and shifts, anywhere in the history."""
    fails = call.options.pop("fail_on_anomaly", False)
    result = call.run(foretell.anomalies)
    with suppress(BrokenPipeError):  # the status counts even if the reader leaves early
        call.deliver(result)
        sys.stdout.flush()
    if fails and len(result.findings.anomalies):
        raise typer.Exit(_FOUND)


@_command(o.DATA, o.COLUMNS, o.pick(o.AHEAD, "future"), o.JSON, o.pick(o.OUTPUT, "out", "quiet"), o.READING)
def inspect_(call: Call) -> None:
    """Show how a table is read. --out writes the clean table."""
    from foretell.tables.write import write_table

    as_json = call.options.pop("json", False)
    table = foretell.read(**call.options)
    call.write("out", lambda path: write_table(table.to_pandas(), path))
    if as_json:
        account = {"source": table.source, "summary": table.summary, **table.decisions, "notes": table.notes}
        write_lines(json.dumps(account, indent=2).splitlines(), sys.stdout)
    else:
        write_lines(_account(table), sys.stdout)


def _account(table: Table) -> list[str]:
    decided = {
        name.replace("_", " "): ", ".join(map(str, value)) if isinstance(value, list) else value
        for name, value in table.decisions.items()
        if value not in (None, [])
    }
    width = max(map(len, decided))
    lines = [f"{table.source}: {table.summary}", *(f"  {name:{width}}  {value}" for name, value in decided.items())]
    return [*lines, *(f"Note: {note}" for note in table.notes)]


@_command(
    o.DATA,
    o.CURVE,
    o.pick(o.MODEL, "model"),
    o.pick(o.NUMBERS, "level", "quantiles", "floor"),
    o.pick(o.OUTPUT, "out", "plot", "report", "quiet"),
    o.CURVE_PICTURE,
    o.LAYERS,
    o.pick(o.READING, "sheet", "encoding", "separator", "decimal", "missing"),
    o.pick(o.RUNNING, "seed", "time_limit", "device", "workers"),
)
def curve(call: Call) -> None:
    """Fit a curve through points, and estimate y between them."""
    layers = _take_layers(call)
    result = call.run(foretell.fit_curve)
    described = () if layers is None else _described(foretell.describe(result), layers)
    call.deliver(result)
    write_lines(described, sys.stderr)  # standard output is the table's


@_command(o.SAVED, o.EXPORT, o.pick(o.NUMBERS, "point", "floor", "ceiling"), o.pick(o.OUTPUT, "quiet"))
def export(call: Call) -> None:
    """Write a saved network as an ONNX graph, with its scaling inside."""
    if "out" not in call.files:
        raise OptionError("Give the graph a file: --out FILE.onnx.")
    forecaster = foretell.load(call.options.pop("saved"))
    exported = forecaster.export(call.files["out"], **call.options)
    call.tell(exported.summary.splitlines(), exported.notes)
    call.tell([f"Wrote {call.files['out']}."])


@_command(o.SAVED, o.SERVER, o.pick(o.OUTPUT, "quiet"))
def serve(call: Call) -> None:
    """Answer POST /predict with a saved model, over HTTP."""
    from foretell.serve import serve as run_server

    def ready(url: str) -> None:
        process.become_server()
        call.tell([f"Serving at {url}/predict. {url}/openapi.json describes it, and Ctrl-C stops it."])

    forecaster = foretell.load(call.options.pop("saved"))
    token = call.options.pop("token", os.environ.get("FORETELL_TOKEN"))
    run_server(forecaster, token=token, ready=ready, **call.options)


@_command()
def models(call: Call) -> None:
    """List every model."""
    from foretell.catalog import presets

    entries = presets()
    width = max(map(len, entries))
    write_lines((f"{name:{width}}  {entry.summary}" for name, entry in entries.items()), sys.stdout)


@_command(o.SUBJECT, o.LAYERS, o.DESCRIBE)
def describe(call: Call) -> None:
    """Show a model's layers, shapes and parameter counts."""
    layers = _take_layers(call)
    description = foretell.describe(call.options.pop("subject"), **call.options)
    described = _described(description, layers)
    call.write("diagram", description.diagram)
    write_lines(described, sys.stdout)


def _take_layers(call: Call) -> Sequence[str] | None:
    """The layers whose weights are wanted: None for none, and empty for all."""
    every = call.options.pop("weights", False)
    layers = call.options.pop("layer", ())
    return layers if every or layers else None


def _described(description: Description, layers: Sequence[str] | None) -> list[str]:
    from foretell.cli.tables import weights_text

    lines = repr(description).split("\n")
    if layers is not None:
        lines += weights_text(description.weights(*layers))
    return lines


@_command(o.pick(o.AHEAD, "horizon"), o.pick(o.MODEL, "model", "effort"), o.OUTPUT, o.SAMPLE, o.pick(o.RUNNING, "seed"))
def demo(call: Call) -> None:
    """Forecast a built-in series: airline passengers, from Box and Jenkins."""
    from foretell.api.demo import forecast_demo
    from foretell.tables.write import write_table

    if "data" in call.options:
        if call.files or len(call.options) > 1:
            raise OptionError("--data only writes the series. Leave out the other options, or --data.")
        call.files.update(take_destinations({"out": call.options["data"]}))
        call.write("out", lambda path: write_table(foretell.demo_data(), path))
        return
    call.deliver(call.run(forecast_demo))
