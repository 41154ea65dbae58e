"""Checks the route to `dynamics` on generated series: chaotic ones, clean and noisy, and some that must not take it."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

import foretell as ft
from foretell.auto.traits import deterministic
from foretell.core.arrays import Floats
from foretell.core.history import History
from foretell.core.panel import Panel

STEPS = 1500
TEST_STEPS = 300
WARM_UP = 500
NOISES = (0, 0.05, 0.2)  # of the series' standard deviation


def mackey_glass(rng: np.random.Generator) -> Floats:
    delay = 170  # in tenths of a unit of time
    values = list(1.2 + 0.1 * rng.normal() * np.ones(delay))
    for _ in range(30 * (STEPS + WARM_UP)):
        values.append(values[-1] + 0.1 * (0.2 * values[-delay] / (1 + values[-delay] ** 10) - 0.1 * values[-1]))
    return np.array(values[::30][-STEPS:])


def lorenz(rng: np.random.Generator) -> Floats:
    def slope(_: float, state: Floats) -> list[float]:
        x, y, z = state
        return [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]

    times = 0.05 * np.arange(STEPS + WARM_UP)
    return solve_ivp(slope, (0, times[-1]), rng.normal(size=3), t_eval=times, rtol=1e-7).y[0, -STEPS:]


def logistic(rng: np.random.Generator) -> Floats:
    values = [rng.uniform(0.2, 0.8)]
    for _ in range(STEPS + WARM_UP):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    return np.array(values[-STEPS:])


CHAOTIC = {"Mackey-Glass": (mackey_glass, 24), "Lorenz": (lorenz, 12), "logistic": (logistic, 4)}  # with the horizon
TIME = np.arange(STEPS)
ORDINARY: dict[str, Callable[[np.random.Generator], Floats]] = {
    "noise": lambda rng: rng.normal(size=STEPS),
    "random walk": lambda rng: rng.normal(size=STEPS).cumsum(),
    "smooth autoregression": lambda rng: lfilter([1], [1, -1.8, 0.9], rng.normal(size=STEPS)),
    "skewed autoregression": lambda rng: np.exp(lfilter([0.3], [1, -0.95], rng.normal(size=STEPS))),
    "sine": lambda rng: np.sin(TIME / rng.uniform(2, 20)) + 0.05 * rng.normal(size=STEPS),
    "growth": lambda rng: np.exp(TIME / 400 + 0.02 * rng.normal(size=STEPS)),
    "rare spikes": lambda rng: rng.normal(size=STEPS) + 30 * (rng.random(STEPS) < 0.02),
    "shifting level": lambda rng: np.repeat(rng.normal(0, 10, STEPS // 50), 50) + rng.normal(size=STEPS),
    "counts": lambda rng: rng.poisson(20 + 15 * np.sin(TIME / 30)).astype(float),
    "sparse sales": lambda rng: rng.gamma(2, 10, STEPS) * (rng.random(STEPS) < 0.2),
}


def takes_the_route(values: Floats) -> bool:
    return deterministic(History.of(Panel.of(values[:-TEST_STEPS])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", nargs="*", default=["pretrained", "dynamics", "auto"])
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    for name, make in ORDINARY.items():
        print(f"{name}: routed in {sum(takes_the_route(make(rng)) for _ in range(10))} of 10")
    print("Mean absolute error, in standard deviations:")
    for name, (make, horizon) in CHAOTIC.items():
        clean = make(rng)
        for noise in NOISES:
            values = clean / clean.std() + noise * rng.normal(size=STEPS)
            errors = {}
            for model in options.models:
                frame = ft.backtest(pd.Series(values), horizon, model=model, test_size=TEST_STEPS, level=None).scores
                errors[model] = round(float(frame["mae"].iloc[0]), 3)
            print(f"{name}, noise {noise}: routed {takes_the_route(values)}, {errors}", flush=True)


if __name__ == "__main__":
    main()
