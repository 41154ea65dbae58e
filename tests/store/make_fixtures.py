"""Saves small models in the current format, with the forecasts that every later release must get from them.

    python -m tests.store.make_fixtures [NAME ...]

Fixtures of a format that has been released are never made again: a change that breaks them needs a new version.
"""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import foretell as ft
from foretell.models.pretrained.model import Network
from foretell.store import VERSION
from pretrain import long, short

FIXTURES = Path(__file__).with_name("fixtures")
HORIZON = 3
HOURLY_HORIZON = 26
LEAD = 3  # hours
COVARIATES = {"known": ["price", "open", "weather"], "past": "visits", "static": "kind", "holidays": "US"}
# What is saved differently since version 1, whose fixtures hold the other networks.
MODELS = {
    "pretrained": ("Regressed(model=pretrained, month_days=True)", {"known": COVARIATES["known"]}),
    "auto": ("Auto(effort='fast')", COVARIATES),
    "linear": ("Linear(lookback=14, calendar=True)", COVARIATES),
    "mlp": ("MLP(hidden=(3,), lookback=8, training=Training(steps=20, learning_rate=0.03))", COVARIATES),
    "trees": ("Trees(rounds=5, leaves=4)", COVARIATES),
    "hourly": (
        "Auto()",
        {"horizon": HOURLY_HORIZON, "id": None, "target": ["upper", "lower"], "known": "wind"},
    ),
}


def shops():
    """Two shops by day, with effects of every kind and a slip. The last rows have no sales, and so are the future."""
    rng = np.random.default_rng(0)
    days = pd.date_range(end="2024-09-02", periods=130)
    parts = []
    for shop, kind, level in (("north", "town", 100), ("south", "mall", 300)):
        price = rng.uniform(1, 3, len(days)).round(2)
        is_open = rng.random(len(days)) > 0.05
        is_open[-2] = shop == "north"
        weather = rng.choice(["rain", "sun"], len(days))
        sales = level * is_open * price**-1.5 * (1 + 0.3 * (weather == "sun")) * (1 + days.is_month_end)
        sales *= (1 + days.day_of_week.to_numpy() / 10) * rng.normal(1, 0.02, len(days))
        sales[-8] *= 100
        visits = rng.integers(400, 600, len(days)).astype(float)
        sales[-HORIZON:] = visits[-HORIZON:] = np.nan
        columns = {"price": price, "open": 1 * is_open, "weather": weather, "visits": visits, "kind": kind}
        parts.append(pd.DataFrame({"shop": shop, "day": days, "sales": sales.round(1), **columns}))
    return pd.concat(parts)


def meters():
    """By the hour, for the parts that only short steps have. One follows the other, and both follow the wind."""
    rng = np.random.default_rng(0)
    hours = pd.date_range(end="2024-09-02", periods=1400, freq="h")
    wind = rng.normal(size=len(hours)).round(1)
    flow = 5 * rng.normal(size=len(hours) + LEAD) + 10 * np.sin(np.arange(len(hours) + LEAD) * np.pi / 12)
    table = pd.DataFrame({"hour": hours, "upper": 90 + flow[LEAD:] + 4 * wind, "lower": 50 + flow[:-LEAD] + 4 * wind})
    table.loc[len(hours) - HOURLY_HORIZON :, ["upper", "lower"]] = np.nan
    return table.round({"upper": 1, "lower": 1}).assign(wind=wind)


def data_of(path):
    return path.with_name("meters.csv" if path.stem == "hourly" else "shops.csv")


def small_weights():
    """The pretrained networks' layers at a small width. Random weights pin down every one of their inputs."""
    return {
        "short": Network(short.initial(replace(short.PLAN, width=4, decoder_width=4, blocks=1))),
        "long": Network(long.initial(replace(long.PLAN, width=8, decoder_width=4, blocks=1, decoder_blocks=1))),
    }


def forecasts(forecaster, data):
    """Each step's, and the total's, which comes from paths."""
    frames = [forecaster.predict(data, totals=totals).frame for totals in (False, True)]
    frame = pd.concat(frames, ignore_index=True)
    return frame.astype(dict.fromkeys(frame.columns[: frame.columns.get_loc("forecast")], "str"))


def main(names):
    folder = FIXTURES / f"version-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    shops().to_csv(folder / "shops.csv", index=False)
    meters().to_csv(folder / "meters.csv", index=False)
    for name in names:
        spec, columns = MODELS[name]
        data = data_of(folder / name)
        options = {"horizon": HORIZON, "id": "shop", "target": "sales"} | columns
        with patch("foretell.models.pretrained.model.shipped_weights", small_weights):
            forecaster = ft.fit(data, model=spec, **options)
        forecaster.save(folder / f"{name}.foretell")
        forecasts(forecaster, data).to_csv(folder / f"{name}.csv", index=False, float_format="%.8g")


if __name__ == "__main__":
    main(sys.argv[1:] or MODELS)
