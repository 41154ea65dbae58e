"""The commands that look at data, and need no model."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

import foretell
from foretell.cli import options as o
from foretell.cli.call import Call
from foretell.cli.commands.declaring import command
from foretell.cli.screen import write_lines

if TYPE_CHECKING:
    from foretell.tables.table import Table

_FOUND = 1  # the exit status for an anomaly, with --fail-on-anomaly


@command(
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


@command(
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


@command(o.DATA, o.COLUMNS, o.pick(o.AHEAD, "future"), o.JSON, o.pick(o.OUTPUT, "out", "quiet"), o.READING)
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
