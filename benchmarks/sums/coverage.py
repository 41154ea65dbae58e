"""How often the 80% range of a sum holds, on made-up panels whose series move alone or in step.

    python -m benchmarks.sums.coverage [--panels 20] [--series 12] [--effort fast] [--first-seed 0]

Each panel's range is checked against many futures of its own process, so that a few panels are enough.
"""

import argparse
import itertools

import numpy as np
import pandas as pd

import foretell as ft

MONTHS = 96
HORIZON = 12
FUTURES = 400
REGIONS = 3
# How much of a shock is left a month later, for the series in turn; and the deviation of further noise of their own.
KINDS = {
    "noise": ((0.0,), 0.0),
    "fading": ((0.7,), 0.0),
    "walks": ((1.0,), 0.0),
    "noise and walks": ((0.0, 1.0), 0.0),
    "noisy walks": ((1.0,), 3.0),
}
TOGETHER = {"alone": 0.0, "in step": 0.7}  # the correlation of two series' shocks


def made_up(kind: str, correlation: float, series: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and what may follow it: (futures, series, steps)."""
    rng = np.random.default_rng(seed)
    memories, noise = KINDS[kind]
    memory = np.resize(memories, series)

    def run(state: np.ndarray, steps: int) -> np.ndarray:
        states = []
        for _ in range(steps):
            common = np.sqrt(correlation) * rng.normal(size=(len(state), 1))
            state = memory * state + common + np.sqrt(1 - correlation) * rng.normal(size=state.shape)
            states.append(state)
        return np.stack(states, axis=-1)

    past = run(np.zeros((1, series)), MONTHS)
    futures = run(past[..., -1].repeat(FUTURES, axis=0), HORIZON)
    states = np.concatenate([past.repeat(FUTURES, axis=0), futures], axis=-1)
    season = 5 * np.sin(2 * np.pi * np.arange(MONTHS + HORIZON) / 12)
    values = rng.uniform(0.5, 2, (series, 1)) * (100 + season + states + noise * rng.normal(size=states.shape))
    shops = np.arange(series).repeat(MONTHS)
    table = {
        "region": shops * REGIONS // series,
        "shop": shops,
        "month": np.tile(pd.date_range("2015-01", periods=MONTHS, freq="MS"), series),
        "sales": values[0, :, :MONTHS].ravel(),
    }
    return pd.DataFrame(table), values[..., MONTHS:]


def held(low: object, high: object, actual: np.ndarray) -> float:
    return 100 * float(np.mean((np.asarray(low) <= actual) & (actual <= np.asarray(high))))


def measure(table: pd.DataFrame, futures: np.ndarray, **options: object) -> dict[str, float]:
    def of_total(frame: pd.DataFrame, actual: np.ndarray) -> float:
        total = frame[frame["region"] == "(all)"]
        return held(total["lo80"], total["hi80"], actual)

    with_subtotals = ft.fit(table, HORIZON, id=["region", "shop"], subtotals=True, **options)
    plain = ft.fit(table, HORIZON, id=["region", "shop"], **options)
    steps = plain.predict().frame
    years = plain.predict(totals=True).frame
    paths = plain.predict(paths=500).frame.groupby(["path", "month"])["value"].sum().unstack()
    return {
        "a series' month": held(steps["lo80"], steps["hi80"], futures.reshape(FUTURES, -1)),
        "a series' year": held(years["lo80"], years["hi80"], futures.sum(axis=2)),
        "the total's month": of_total(with_subtotals.predict().frame, futures.sum(axis=1)),
        "the total's year": of_total(with_subtotals.predict(totals=True).frame, futures.sum(axis=(1, 2))[:, None]),
        "--paths, month": held(*paths.quantile([0.1, 0.9]).to_numpy(), futures.sum(axis=1)),
        "--paths, year": held(*paths.sum(axis=1).quantile([0.1, 0.9]), futures.sum(axis=(1, 2))),
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--panels", type=int, default=20)
    parser.add_argument("--series", type=int, default=12)
    parser.add_argument("--effort", default="fast")
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.panels)
    rows = {}
    for kind, (together, correlation) in itertools.product(KINDS, TOGETHER.items()):
        found = [measure(*made_up(kind, correlation, given.series, seed), effort=given.effort) for seed in seeds]
        rows[kind, together] = pd.DataFrame(found).mean()
    print(pd.DataFrame(rows).T.round(1).to_string())


if __name__ == "__main__":
    main()
