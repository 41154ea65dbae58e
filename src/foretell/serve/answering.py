"""From a request's body to the body of its answer."""

from __future__ import annotations

import json

from foretell.api.forecaster import Forecaster, predict_table
from foretell.api.options.keywords import read_options
from foretell.api.options.output import choose_output, over_remembered
from foretell.api.options.running import choose_steps
from foretell.api.summing import Plan
from foretell.errors import OptionError
from foretell.evaluate.findings import Output
from foretell.serve.bodies import Question
from foretell.serve.settings import MOST_VALUES, Settings
from foretell.tables.read import read_table
from foretell.tables.table import Table
from foretell.tables.write.columns import plain, python_values

_LEAST_BYTES_A_VALUE = len("0,")


def answer(forecaster: Forecaster, question: Question, settings: Settings) -> str:
    """As `predict`, with the server's limits checked between reading the rows and running the model."""
    keywords = question.keywords | {"workers": 1}  # the requests are what runs side by side
    output = choose_output(over_remembered(forecaster.options, keywords))
    _check_horizon(question.horizon or 0, settings)
    table = read_table(question.data, read_options(keywords), future=question.future or None, like=forecaster.layout)
    _check_size(Plan.of(table, output).table, question.horizon, forecaster, output, settings)

    result = predict_table(forecaster, table, question.horizon, keywords)
    frame = result.to_pandas()
    names = list(map(str, frame.columns))
    columns = [python_values(plain(column)) for _, column in frame.items()]
    rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return json.dumps({"forecast": rows, "notes": result.notes}, separators=(",", ":"))


def _check_horizon(steps: int, settings: Settings) -> None:
    if steps > settings.horizon:
        raise OptionError(
            f"That is {steps:,} steps ahead, and this server's limit is {settings.horizon:,}. Ask for fewer, or raise "
            "--max-horizon."
        )


def _check_size(table: Table, horizon: int | None, forecaster: Forecaster, output: Output, settings: Settings) -> None:
    """The times of a future table, or a series that is late, can reach further than `horizon` says."""
    series, steps = choose_steps(horizon, table, forecaster.horizon).shape
    gaps = table.outlook.panel.ends - table.panel.ends
    _check_horizon(int(gaps.max()) + steps, settings)
    if table.outlook.panel.targets.values.size > settings.body_bytes // _LEAST_BYTES_A_VALUE:
        raise OptionError(
            "With their gaps, the series are longer than any body within --max-body could be. Correct the earliest or "
            "the latest time, or send fewer series."
        )
    values = series * steps * table.panel.targets.width * (output.paths or 1 + len(output.columns))
    if values > MOST_VALUES:
        raise OptionError(
            f"The answer would hold {values:,} values, and the limit is {MOST_VALUES:,}. Ask for fewer series, steps, "
            "quantiles or paths at a time."
        )
