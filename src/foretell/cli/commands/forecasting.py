"""The commands that train a model, or run one."""

from __future__ import annotations

import os
from dataclasses import replace

import foretell
from foretell.cli import options as o
from foretell.cli.call import Call
from foretell.cli.commands.declaring import command
from foretell.cli.destinations import take_destinations
from foretell.errors import OptionError


@command(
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


@command(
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


@command(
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


@command(
    o.DATA,
    o.COLUMNS,
    o.SEARCH,
    o.pick(o.AHEAD, "horizon"),
    o.pick(o.MODEL, "holidays", "transform", "cap", "extremes"),
    o.OUTPUT,
    o.PICTURE,
    o.READING,
    o.pick(o.RUNNING, "seed", "device", "workers", "cluster"),
)
def tune(call: Call) -> None:
    """Search a model's settings, and test the best. After Ctrl-C, the same command resumes."""
    from foretell.cli.tables import show_scores

    call.deliver(call.run(foretell.tune), lambda result: show_scores(result.test, windows=False))


@command(o.pick(o.AHEAD, "horizon"), o.pick(o.MODEL, "model", "effort"), o.OUTPUT, o.SAMPLE, o.pick(o.RUNNING, "seed"))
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
