"""From a function and its groups of options to a command of the program."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import typer

import foretell
from foretell.cli import options as o
from foretell.cli.call import Call
from foretell.cli.config import with_config
from foretell.cli.destinations import take_destinations
from foretell.cli.screen import write_lines
from foretell.errors import OptionError

OPTIONS: dict[str, o.Group] = {}  # of each command

app = typer.Typer(
    help="Forecasts with honest intervals from a table of numbers over time. To see one, run: foretell demo",
    context_settings={"help_option_names": ["--help", "-h"]},
    pretty_exceptions_enable=False,
)


def command(*groups: o.Group) -> Callable[[Callable[[Call], None]], None]:
    """Registers a function as the command with these options. Typer reads them from a signature, so one is made."""

    def register(function: Callable[[Call], None]) -> None:
        name = function.__name__.strip("_")
        OPTIONS[name] = {option: each for group in (*groups, o.CONFIG) for option, each in group.items()}

        def invoke(context: typer.Context, **values: Any) -> None:
            given = _given(name, values)
            files = take_destinations(given, name)
            quiet = given.pop("quiet", False)
            drawing = {each.removeprefix("plot_"): given.pop(each) for each in o.PICTURE if each in given}
            if drawing and "plot" not in files:
                raise OptionError("--plot-kind and --plot-series choose what --plot draws. Give --plot FILE too.")
            with suppress(BrokenPipeError):  # the reader has all that it wants, as with `| head`
                function(Call(options=given, files=files, drawing=drawing, quiet=quiet, command=context.obj))
                sys.stdout.flush()

        first = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
        parameters = {"context": first} | OPTIONS[name]
        invoke.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        invoke.__annotations__ = {option: each.annotation for option, each in parameters.items()}
        app.command(name, help=function.__doc__)(invoke)

    return register


def _given(command: str, values: dict[str, Any]) -> dict[str, Any]:
    """What the command line and the --config file say. DATA is a list only where there are several."""
    given = {name: value for name, value in values.items() if value is not None}
    if "config" in given:
        config = given.pop("config")
        given = with_config(given, config, command, OPTIONS)
    for name, option in OPTIONS[command].items():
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
