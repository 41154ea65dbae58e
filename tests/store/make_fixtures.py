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
from pretrain import short

FIXTURES = Path(__file__).with_name("fixtures")
HORIZON = 2
COVARIATES = {"known": ["price", "weather"], "past": "visits", "static": "kind"}
TINY = "lookback=8, networks=1, training=Training(steps=20, learning_rate=0.03)"
MODELS = {
    "mlp": (f"MLP(hidden=(3, 2), scaler='minmax', calendar=True, {TINY})", COVARIATES | {"holidays": "US"}),
    "mlp-recursive": (f"MLP(hidden=(3,), strategy='recursive', {TINY})", {}),
    "residual-mlp": (f"ResidualMLP(width=3, blocks=1, {TINY})", COVARIATES),
    "rnn": (f"Recurrent(cell='rnn', units=2, dense=(2,), {TINY})", {}),
    "lstm": (f"Recurrent(cell='lstm', units=2, bidirectional=True, {TINY})", {}),
    "gru": (f"Recurrent(cell='gru', units=(2, 2), {TINY})", {}),
    "cnn-bilstm-attention": (f"CNNBiLSTMAttention(filters=(2,), units=2, dense=(2,), {TINY})", {}),
    "seq2seq": (f"Seq2Seq(units=2, {TINY})", {}),
    "patchtst": (f"PatchTST(width=4, heads=2, blocks=1, hidden=2, {TINY})", {}),
    "linear": ("Linear(lookback=8)", COVARIATES),
    "pretrained": ("Regressed(model='pretrained')", {"known": ["price", "weather"]}),
    "ensemble": ("Ensemble(members=('ets', 'theta', 'seasonal-naive', Prepared(model='linear', transform='log')))", {}),
}


def shops():
    """Two shops by quarter. The last rows have known columns and no sales, and so are the future."""
    rng, quarters = np.random.default_rng(0), 32 + HORIZON
    steps, price = np.tile(np.arange(quarters), 2), rng.uniform(1, 3, 2 * quarters).round(2)
    past = np.where(steps < quarters - HORIZON, 1, np.nan)
    return pd.DataFrame(
        {
            "shop": np.repeat(["north", "south"], quarters),
            "quarter": pd.date_range("2015", periods=quarters, freq="QS")[steps],
            "sales": past * (90 + steps + 8 * (steps % 4) - 9 * price + rng.normal(size=len(steps))).round(1),
            "price": price,
            "weather": rng.choice(["rain", "sun"], len(steps)),
            "visits": past * rng.integers(400, 600, len(steps)),
            "kind": np.repeat(["town", "mall"], quarters),
        }
    )


def small_weights():
    """The pretrained network's layers at a width of 4. Random weights pin down every one of its inputs."""
    return {"short": Network(short.initial(replace(short.PLAN, width=4, decoder_width=4, blocks=1)))}


def forecasts(forecaster, data):
    """Each step's and the total's, which have a calibration each."""
    frames = [forecaster.predict(data, totals=totals).frame for totals in (False, True)]
    return pd.concat(frames, ignore_index=True).astype({"quarter": "str"})


def main(names):
    folder = FIXTURES / f"version-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    data = folder / "shops.csv"
    shops().to_csv(data, index=False)
    for name in names:
        spec, columns = MODELS[name]
        with patch("foretell.models.pretrained.model.shipped_weights", small_weights):
            forecaster = ft.fit(data, HORIZON, model=spec, id="shop", target="sales", **columns)
        forecaster.save(folder / f"{name}.foretell")
        forecasts(forecaster, data).to_csv(folder / f"{name}.csv", index=False, float_format="%.8g")


if __name__ == "__main__":
    main(sys.argv[1:] or MODELS)
