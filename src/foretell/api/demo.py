"""A series to try foretell on."""

from __future__ import annotations

from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from foretell.api.functions import forecast_table
from foretell.api.options.keywords import RunKeywords
from foretell.api.options.running import choose_model
from foretell.api.result import Result
from foretell.auto.candidates import Effort
from foretell.evaluate.findings import Output
from foretell.tables.read import read_table

# Series G of Box and Jenkins, Time Series Analysis: Forecasting and Control (1970). A row is a year, from 1949.
_PASSENGERS = (
    (112, 118, 132, 129, 121, 135, 148, 148, 136, 119, 104, 118),
    (115, 126, 141, 135, 125, 149, 170, 170, 158, 133, 114, 140),
    (145, 150, 178, 163, 172, 178, 199, 199, 184, 162, 146, 166),
    (171, 180, 193, 181, 183, 218, 230, 242, 209, 191, 172, 194),
    (196, 196, 236, 235, 229, 243, 264, 272, 237, 211, 180, 201),
    (204, 188, 235, 227, 234, 264, 302, 293, 259, 229, 203, 229),
    (242, 233, 267, 269, 270, 315, 364, 347, 312, 274, 237, 278),
    (284, 277, 317, 313, 318, 374, 413, 405, 355, 306, 271, 306),
    (315, 301, 356, 348, 355, 422, 465, 467, 404, 347, 305, 336),
    (340, 318, 362, 348, 363, 435, 491, 505, 404, 359, 310, 337),
    (360, 342, 406, 396, 420, 472, 548, 559, 463, 407, 362, 405),
    (417, 391, 419, 461, 472, 535, 622, 606, 508, 461, 390, 432),
)


def demo_data() -> pd.DataFrame:
    """International airline passengers in thousands, monthly from 1949 to 1960, from Box and Jenkins."""
    passengers = np.ravel(_PASSENGERS)
    return pd.DataFrame(
        {"month": pd.date_range("1949-01", periods=len(passengers), freq="MS"), "passengers": passengers}
    )


def forecast_demo(
    horizon: int | None = None,
    *,
    model: str | None = None,
    effort: Effort | None = None,
    **keywords: Unpack[RunKeywords],
) -> Result:
    """A forecast of `demo_data`, whose summary and page say where the series is from."""
    label, chosen = choose_model(model, effort, keywords)
    table = replace(read_table(demo_data()), source="the airline series of Box and Jenkins")
    return forecast_table(table, horizon, label, chosen, Output(), keywords)
