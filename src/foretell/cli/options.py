"""Every argument and option, declared once. Defaults belong to the API, which gets only what was given."""

from __future__ import annotations

from inspect import Parameter
from typing import Annotated, Any, Literal, TypeAlias, get_args

import typer

from foretell.core.text import decoded
from foretell.evaluate.anomalies import STRICTNESS
from foretell.report.kinds import CURVE_KINDS, KINDS
from foretell.tables.options import DUPLICATES, ENDED, GAPS

Group: TypeAlias = dict[str, Parameter]

# Values that are matched with a table's text, and so decoded. A file's name goes back to the system as it came.
_IN_THE_TABLE = ("COLUMN", "NAME", "TEXT", "FORMAT", "SQL", "FROM..TO")


_REMEMBERED_FLAGS = ("totals", "subtotals")  # a saved model keeps them, so they must be able to be turned off


def _argument(name: str, metavar: str, text: str, kind: Any = str) -> Group:
    """Typer is not told that it is required, since --config may give it."""
    annotation = Annotated[kind | None, typer.Argument(metavar=metavar, help=text, show_default=False)]
    return {name: Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)}


def _options(panel: str, **options: tuple[Any, str, str]) -> Group:
    """Each option is its type, the name of its value in the help, and what it does."""
    group = {}
    for name, (kind, metavar, text) in options.items():
        option = typer.Option(
            f"{flag(name)}/--no-{name}" if name in _REMEMBERED_FLAGS else flag(name),
            metavar=metavar,
            help=text,
            show_default=False,
            rich_help_panel=panel,
            parser=decoded if metavar in _IN_THE_TABLE else None,
            autocompletion=_presets if metavar == "SPEC" else None,
        )
        group[name] = Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])
    return group


def _presets() -> list[str]:
    from foretell.catalog import presets

    return list(presets())


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def pick(group: Group, *names: str) -> Group:
    return {name: group[name] for name in names}


def kind_of(option: Parameter) -> Any:
    """The type that it was declared with."""
    optional, _ = get_args(option.annotation)
    kind, _ = get_args(optional)
    return kind


def metavar_of(option: Parameter) -> str:
    """The name of its value in the help."""
    _, declaration = get_args(option.annotation)
    return str(declaration.metavar)


def is_argument(option: Parameter) -> bool:
    _, declaration = get_args(option.annotation)
    return isinstance(declaration, typer.models.ArgumentInfo)


DATA = _argument(
    "data",
    "DATA",
    "CSV, TSV, text, xlsx, xls, ods, Parquet or JSON files, or a pattern such as 'sales-*.csv', read as one table; "
    "- for standard input; or a database URL, with --query.",
    list[str],
) | _options("Database", query=(str, "SQL", "The rows to read, where DATA is a postgresql:// or sqlite:/// URL."))
CONFIG = _options("Running", config=(str, "FILE", "A TOML file of options, and `data`. The command line wins."))
SAVED = _argument("saved", "MODEL", "A file that --save wrote.")
ISSUED = _argument("forecast", "FORECAST", "A file that `forecast` or `predict` wrote with --out.")
SUBJECT = _argument("subject", "SPEC|MODEL", "A name from `foretell models`, a spec, or a file that --save wrote.")

COLUMNS = _options(
    "Columns (each may be repeated)",
    time=(list[str], "COLUMN", "The time, or each of its parts; 'none' takes the rows in order."),
    target=(list[str], "COLUMN", "What to forecast."),
    id=(list[str], "COLUMN", "What tells the series apart."),
    known=(list[str], "COLUMN", "An input that is known ahead, such as a planned price."),
    past=(list[str], "COLUMN", "An input that is known only up to now, such as the weather."),
    static=(list[str], "COLUMN", "An input that is fixed for a series, such as a store's region."),
)
READING = _options(
    "Reading (worked out from the file unless given)",
    sheet=(str, "NAME", "The sheet of a workbook, or the key of a table in JSON."),
    encoding=(str, "NAME", "Such as utf-8, cp1252 or gbk."),
    separator=(str, "CHAR", "Such as ',', ';' or 'tab'."),
    decimal=(str, "CHAR", "The decimal mark, '.' or ','."),
    missing=(list[str], "TEXT", "A cell that stands for no value. May be repeated."),
    date_format=(str, "FORMAT", "Such as %d/%m/%Y."),
    timezone=(str, "ZONE", "Such as Europe/Paris or +05:30."),
    frequency=(str, "STEP", "Such as monthly, daily or 15min."),
    season=(list[int], "N", "Steps in a season; 1 for none. May be repeated."),
    duplicates=(Literal[DUPLICATES], "HOW", f"Merge rows of the same time: {', '.join(DUPLICATES)}."),
    gaps=(Literal[GAPS], "HOW", f"What a time without a row is: {' or '.join(GAPS)}."),
    ignore=(list[str], "FROM..TO", "Take these values as missing; ID=FROM..TO for one series. May be repeated."),
)
AHEAD = _options(
    "Forecast",
    horizon=(int, "N", "Steps ahead. The default follows the frequency."),
    future=(str, "FILE", "The times to forecast, with any known-ahead columns."),
    ended=(Literal[ENDED], "omit|keep", "Whether to forecast series that have plainly ended. The default is omit."),
)
SUMS = _options(
    "Sums",
    subtotals=(bool, "", "Add a row for every grouping of the id columns, so that all add up."),
    per=(Literal["week", "month", "quarter", "year", "none"], "PERIOD", "Give sums by week, month, quarter or year."),
    totals=(bool, "", "Give each series' sum over the horizon, with its own interval."),
    paths=(int, "N", "Give this many possible futures in place of the forecast; 0 for none."),
)
NUMBERS = _options(
    "Forecast",
    level=(str, "80,95|none", "Intervals, in percent."),
    quantiles=(str, "0.1,0.5,0.9", "Quantiles in place of intervals."),
    point=(Literal["median", "mean"], "median|mean", "What the forecast column holds."),
    floor=(str, "auto|none|N", "The least value. 'auto' is 0 for a series that was never negative."),
    ceiling=(str, "auto|none|N", "The greatest value. 'auto' is 100 for a percentage, or a capacity often hit."),
)
EXPLAIN = _options("Forecast", explain=(bool, "", "Add the parts of each forecast: level, seasons, holidays, columns."))
AS_MADE = _options(
    "How FORECAST was made, where its rows do not show it",
    per=(Literal["week", "month", "quarter", "year"], "PERIOD", "Its rows are sums by week, month, quarter or year."),
    totals=(bool, "", "Its rows are sums over the horizon. Give --horizon too."),
    horizon=(int, "N", "Its steps ahead. Without --per or --totals, each row is one step."),
)
ANOMALIES = _options(
    "Anomalies",
    sensitivity=(Literal[tuple(STRICTNESS)], "low|normal|high", "How small a departure counts. The default is normal."),
    since=(str, "TIME", "Report only from this time on, or over the data's last 24h, 7d and so on."),
    fail_on_anomaly=(bool, "", "Exit with 1 if there is one."),
)
MODEL = _options(
    "Model",
    model=(str, "SPEC", "A name from `foretell models`, or a spec such as 'MLP(hidden=(8, 8))'."),
    effort=(Literal["fast", "balanced", "best"], "fast|balanced|best", "How hard the default model, auto, works."),
    holidays=(str, "CC", "Use a country's public holidays, such as US or DE."),
    transform=(Literal["log", "sqrt"], "log|sqrt", "Model the target on this scale."),
    cap=(float, "N", "Cap values at N times their series' median."),
    extremes=(bool, "", "Use each row's least and greatest value as inputs."),
)
UNTESTED = _options("Model", no_backtest=(bool, "", "Do not score the model on the end of the data."))
UPDATE = _options("Model", update=(bool, "", "First train further on DATA. Keep the result with --save."))
BACKTEST = _options(
    "Backtest",
    model=(list[str], "SPEC", "A model to score. May be repeated."),
    test_size=(str, "48|33%", "The steps at the end to score on. The default is three horizons."),
    step=(int, "N", "Steps between cutoffs. The default is the horizon."),
    refit=(bool, "", "Train again at each cutoff."),
    in_sample=(bool, "", "Add forecasts of the training part, marked as such."),
)
SEARCH = _options(
    "Search",
    model=(str, "SPEC", "A name from `foretell models`, or a spec such as 'gru(units=Choice(16, 32))'."),
    trials=(int, "N", "Settings to try. The default is 30, or as many as fit in --time-limit."),
    time_limit=(float, "SECONDS", "End the search after this long. The final test may take as long again."),
    test_size=(str, "48|33%", "The steps at the end to keep from the search, for the final test."),
)
CURVE = _options(
    "Curve",
    x=(list[str], "COLUMN", "What y depends on. May be repeated."),
    y=(str, "COLUMN", "What to estimate."),
    at=(str, "1:50|FILE", "Where to estimate it. A range includes both ends."),
    monotone=(bool, "", "Make the curve only rise or only fall."),
)
LAYERS = _options(
    "Output",
    weights=(bool, "", "Print every layer's weights and biases."),
    layer=(list[str], "NAME", "Print this layer's alone. May be repeated."),
)
DESCRIBE = _options(
    "Output",
    diagram=(str, "FILE", "Draw the layers and their shapes, as .png or .svg."),
) | _options(
    "Sizes for a spec, which a saved model already has",
    horizon=(int, "N", "Steps ahead. The default is 1."),
    targets=(int, "N", "Columns to forecast. The default is 1."),
    inputs=(int, "N", "Further input columns. The default is none."),
)
OUTPUT = _options(
    "Output",
    out=(str, "FILE", "Write the table as .csv, .tsv, .parquet, .json, .jsonl or .xlsx."),
    plot=(str, "FILE", "Draw the result, as .png or .svg."),
    report=(str, "FILE", "Write a page that stands alone, as .html."),
    save=(str, "FILE", "Save the trained model."),
    quiet=(bool, "", "Print no summary, notes or progress."),
)
PICTURE = _options(
    "Output",
    plot_kind=(Literal[KINDS], "KIND", f"What --plot draws: {', '.join(KINDS)}."),
    plot_series=(list[str], "NAME", "A series for --plot to draw, in place of the largest. May be repeated."),
)
CURVE_PICTURE = _options(
    "Output", plot_kind=(Literal[CURVE_KINDS], "KIND", f"What --plot draws: {', '.join(CURVE_KINDS)}.")
)
EXPORT = _options(
    "Graph",
    out=(str, "FILE", "The graph to write, as .onnx."),
    horizon=(int, "N", "Steps ahead. The default is the model's."),
    quantiles=(str, "0.1,0.5,0.9", "The quantiles to give, in place of the model's 13."),
    by_series=(bool, "", "Add the input `series`, so that each series keeps the scale of its whole history."),
)
SERVER = _options(
    "Server",
    host=(str, "ADDRESS", "Where to listen. The default is 127.0.0.1, and any but loopback needs a token."),
    port=(int, "N", "The default is 8000, and 0 takes any that is free."),
    token=(str, "SECRET", "What clients must send. FORETELL_TOKEN also sets it, out of other users' sight."),
    max_body=(int, "MB", "The largest request, in megabytes. The default is 10."),
    max_horizon=(int, "N", "The most steps ahead. The default is 1,000, or the model's horizon if that is longer."),
    workers=(int, "N", "Requests to work on at once. The default is one for each core."),
)
JSON = _options("Output", json=(bool, "", "Print what was read as JSON."))
SAMPLE = _options("Output", data=(str, "FILE", "Write the built-in series to a file, and do nothing else."))
RUNNING = _options(
    "Running",
    seed=(int, "N", "The same input and seed give the same output. The default is 0."),
    time_limit=(float, "SECONDS", "Stop training after this long, and go on with what there is."),
    device=(Literal["auto", "cpu", "gpu"], "auto|cpu|gpu", "Where networks run."),
    workers=(int, "N", "Jobs at once. The default is one for each core."),
    cluster=(str, "ADDRESS|local", "Run on a Ray cluster. DATA may then be a folder of Parquet files."),
)
