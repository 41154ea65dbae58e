"""The commands. Each imports what it needs when it runs, so that `--help` and `models` stay quick."""

from __future__ import annotations

import io
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import typer

from foretell.cli.commands import forecasting, inspecting, modelling, serving  # noqa: F401 (each declares its own)
from foretell.cli.commands.declaring import app
from foretell.cli.screen import write_lines
from foretell.core.text.passwords import without_passwords, without_passwords_of
from foretell.errors import ForetellError

_UNUSABLE = 2  # the exit status for input or options that cannot be used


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
