"""Tables and lightly trained networks for the tests of arrays and of export."""

from dataclasses import replace

import jax
import numpy as np
import pandas as pd

import foretell as ft
from foretell.catalog import PRESETS, parse
from foretell.models.neural import NeuralModel
from foretell.models.neural.fitted import FittedNeural
from foretell.nn.engine import Trained

HORIZON = 5
LOOKBACK = 14
NETWORKS = [name for name, entry in PRESETS.items() if entry.module.startswith("models.neural")]
COLUMNS = {"target": ["sales", "returns"], "past": "visits", "known": ["price", "weather"], "static": ["area", "kind"]}
WEATHERS = ["fair", "rain", "snow"]
KINDS = ["mall", "street"]
LABELS = {"weather": WEATHERS, "kind": KINDS}


def untrained(spec, monkeypatch, data, horizon=HORIZON, **options):
    """Random weights in place of training. They cost no compile, and no layer is left at zero."""

    def trained(self, examples, task, share=1.0):
        rng = np.random.default_rng(0)

        def nudged(weights):
            return weights + rng.normal(0, 0.05, weights.shape).astype(np.float32)

        return replace(self, members=tuple(Trained(jax.tree.map(nudged, each.network), {}) for each in self.members))

    monkeypatch.setattr(FittedNeural, "trained", trained)
    model = _short(parse(spec) if isinstance(spec, str) else spec)
    return ft.fit(data, horizon, model=model, **{"calibrate": False} | options)


def _short(model):
    if not isinstance(model, NeuralModel):
        return replace(model, model=_short(model.model))
    return replace(model, lookback=LOOKBACK, networks=min(model.networks, 3))


def wave(length=90, level=50.0):
    steps = np.arange(length)
    return level + 0.1 * steps + 5 * np.sin(2 * np.pi * steps / 7) + np.random.default_rng(1).normal(size=length)


# Each ends at its bound.
BOUNDED = {
    "capacity": np.append(np.minimum(wave(), 56), np.full(LOOKBACK // 2, 56)),
    "running total": np.cumsum(np.abs(wave(level=-3))),
    "zero": np.append(wave(level=8), np.zeros(LOOKBACK // 2)),
}


def shops(length=80):
    """The history of three shops, and their future."""
    rng = np.random.default_rng(2)
    rows = length + HORIZON
    parts = [
        pd.DataFrame(
            {
                "shop": name,
                "date": pd.date_range("2023-10-08", periods=rows),
                "sales": size * wave(rows),
                "returns": rng.normal(0, size, rows),
                "visits": rng.normal(100 * size, 9, rows),
                "price": rng.uniform(2, 4, rows),
                "weather": rng.choice(WEATHERS, rows),
                "area": 30.0 * size,
                "kind": KINDS[size > 1],
            }
        )
        for name, size in {"a": 1, "b": 7, "c": 40}.items()
    ]
    future = pd.concat(part[length:] for part in parts)[["shop", "date", "price", "weather"]]
    return pd.concat(part[:length] for part in parts), future


def shop_arrays(history, future):
    def stacked(table, columns):
        coded = table.assign(**{name: table[name].map(LABELS[name].index) for name in LABELS if name in table})
        return coded[columns].to_numpy(float).reshape(3, -1, len(columns))

    return {
        "history": stacked(history, ["sales", "returns", "visits", "price", "weather"]),
        "future": stacked(future, ["price", "weather"]),
        "static": stacked(history, ["area", "kind"])[:, 0],
    }


def predicted(forecaster, data, *arguments, **options):
    """`predict`'s numbers as (series, steps, targets), and the same with a last axis of any quantiles."""
    findings = forecaster.predict(data, *arguments, **options).findings
    output = findings.output
    return findings.prediction.point(output.point), findings.prediction.at(output.quantiles or [0.5])
