"""Writes statsforecast.json: made-up series, and what statsforecast forecasts for them.

statsforecast holds pandas back, so run this in an environment of its own:

    python tests/oracles/record_statsforecast.py airline.csv    # as written by `foretell demo --data airline.csv`
"""

import json
import sys
from pathlib import Path

import numpy as np
import statsforecast
from statsforecast import models

HORIZON = 12


def cases(airline):
    """Each series' name, season and values. The last HORIZON values are held out."""
    rng = np.random.default_rng(0)

    def noise(length, size=1.0):
        return rng.normal(0, size, length)

    def wave(length, season):
        angle = 2 * np.pi * np.arange(length) / season
        return np.sin(angle) + 0.4 * np.cos(2 * angle)

    yield "airline", 12, np.loadtxt(airline, delimiter=",", skiprows=1, usecols=1)
    yield "wandering level", 1, 50 + noise(90, 0.5).cumsum() + noise(90)
    yield "walk with drift", 1, 100 + (1 + noise(60)).cumsum()
    yield "quarterly sum", 4, 40 + 0.5 * np.arange(72) + 6 * wave(72, 4) + noise(72)
    yield "monthly product", 12, (200 + 2 * np.arange(120)) * (1 + 0.25 * wave(120, 12) + noise(120, 0.03))
    yield "daily around zero", 7, 3 * wave(150, 7) + noise(150, 0.2).cumsum() + noise(150)
    yield "hourly", 24, 80 + 15 * wave(216, 24) + noise(216, 0.3).cumsum() + noise(216, 2)


def record(season, values):
    past = values[:-HORIZON]
    peers = {
        "Naive": models.Naive(),
        "SeasonalNaive": models.SeasonalNaive(season),
        "Drift": models.RandomWalkWithDrift(),
        "Theta": models.AutoTheta(season),
        "ETS": models.AutoETS(season),
    }
    case = {"season": season, "past": past.tolist(), "actual": values[-HORIZON:].tolist()}
    for name, peer in peers.items():
        result = peer.fit(past).predict(HORIZON, level=[80])
        case[name] = {key: np.asarray(result[key]).round(6).tolist() for key in ("mean", "hi-80")}
    return case


if __name__ == "__main__":
    lines = [f'"version": "{statsforecast.__version__}"']
    lines += [f'"{name}": {json.dumps(record(season, values.round(2)))}' for name, season, values in cases(sys.argv[1])]
    Path(__file__).with_name("statsforecast.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
