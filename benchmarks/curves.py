"""The default curve on generated curves: its error against the truth beside simple fits, and its coverage.

    python benchmarks/curves.py --count 600 --seed 1

An error is the RMSE against the noiseless curve over the range of the points, in units of the noise, and errors are
averaged geometrically. Coverage is of new noisy values, within that range and up to half its width beyond.
"""

import argparse
import time

import numpy as np
import pandas as pd

from foretell.catalog import parse
from foretell.core.task import Task
from foretell.curves.fitting import Recipe
from foretell.curves.model import Points
from foretell.evaluate.findings import Output

SIZES = (6, 8, 12, 16, 25, 40, 80, 200)
NOISES = ("even", "even", "relative", "growing", "heavy", "stray")


def wander(rng, roughness):
    """A sum of many waves, which no simple form describes."""
    cycles = np.arange(1, 41) / 4
    sizes, phases = rng.normal(size=40) / (1 + cycles) ** roughness, rng.uniform(0, 2 * np.pi, 40)
    return lambda u: np.sin(2 * np.pi * np.outer(u, cycles) + phases) @ sizes


def shapes(rng):
    """Functions of u, from 0 to 1 over the data. Those from "Gompertz" on are not among the model's forms."""
    a, b, c = rng.random(3)
    near, middle = 0.01 * 30**a, 0.25 + 0.5 * b
    smooth, rough, ripple = wander(rng, 3.5), wander(rng, 1.5), wander(rng, 1.5)
    return {
        "line": lambda u: u,
        "power law": lambda u: (u + near) ** (-1.2 * b - 0.2 if c < 0.6 else 0.2 + 2.5 * b),
        "exponential": lambda u: np.exp((1 + 4 * a) * (u if b < 0.4 else -u)),
        "S-curve": lambda u: np.tanh((u - middle) / (0.06 + 0.25 * a)),
        "wave": lambda u: np.sin(2 * np.pi * ((0.7 + 2.3 * a) * u + b)) + (c > 0.6) * 2 * u,
        "peak": lambda u: 1 / (1 + ((u - middle) / (0.1 + 0.2 * a)) ** 2) ** (1 + 4 * c),
        "kink": lambda u: (2 * a - 1) * u + 2 * np.maximum(u - middle, 0),
        "Gompertz": lambda u: np.exp(-(3 + 10 * a) * np.exp(-(3 + 6 * b) * u)),
        "saturation": lambda u: u / (u + 0.05 + 0.4 * a),
        "damped wave": lambda u: np.exp(-(1 + 2 * a) * u) * np.cos(2 * np.pi * ((1 + b) * u + c)),
        "smooth wander": smooth,
        "rough wander": rough,
        "rippled trend": lambda u: (u + near) ** (1.6 * b - 0.7) * np.exp(0.1 * abs(1.6 * b - 0.7) * ripple(u)),
    }


def generate(rng, index):
    """Noisy points, and the truth with new noisy values at 60 places within their range and 20 beyond."""
    named = shapes(rng)
    name, size = list(named)[index % len(named)], SIZES[index % len(SIZES)]
    spacing, noise = rng.choice(["even", "random", "random", "crowded"]), rng.choice(NOISES)
    u = np.linspace(0, 1, size) if spacing == "even" else np.sort(rng.random(size)) ** (1 + (spacing == "crowded"))
    u = np.concatenate([(u - u[0]) / np.ptp(u), rng.random(60), 1 + rng.random(20) / 2])
    truth = named[name](u) * (1 if name in ("power law", "rippled trend") else rng.choice([-1, 1]))
    within = truth[:-20]
    if name not in ("power law", "rippled trend") and not (
        name == "exponential" and truth[0] > 0 and rng.random() < 0.6
    ):
        truth = truth - within.min() + np.ptp(within) * rng.choice([-0.5, 0.1, 0.5, 3])
    spread = np.abs(truth) if noise == "relative" and truth.min() > 0 else np.ones(len(u))
    if noise == "growing":
        spread = 0.3 + 1.5 * (u if rng.random() < 0.7 else 1 - u).clip(0, 1)
    spread = spread / np.sqrt(np.mean(spread[:-20] ** 2)) * truth[:-20].std() * 0.03 * 15 ** rng.random()
    y = truth + spread * (rng.standard_t(3, len(u)) / 3**0.5 if noise == "heavy" else rng.normal(size=len(u)))
    if noise == "stray":
        y[rng.integers(size)] += np.ptp(truth[:-20]) * rng.uniform(0.3, 2)
    start = 0.01 * 30 ** rng.random() if rng.random() < 0.7 else rng.choice([0, -0.5, 40])
    x = ((start + u) * 10 ** rng.uniform(-1, 3))[:, None]
    about = {"shape": name, "points": size, "noise": noise}
    return about, Points(x[:size], y[:size]), Points(x[size:], y[size:]), truth[size:], spread[size:-20]


def polynomial(points, x):
    """Of the degree, up to 6, with the least leave-one-out error."""
    low, width = points.x.min(), np.ptp(points.x)
    fits = []
    for degree in range(1, min(7, len(points) - 2)):
        design, new = (np.polynomial.legendre.legvander(2 * (v[:, 0] - low) / width - 1, degree) for v in (points.x, x))
        inverse = np.linalg.pinv(design)
        left_out = (points.y - design @ inverse @ points.y) / np.maximum(1 - np.diag(design @ inverse), 1e-9)
        fits.append((np.mean(left_out**2), new @ inverse @ points.y))
    return min(fits, key=lambda fit: fit[0])[1]


def measure(model, count, seed):
    recipe, rows = Recipe(model=model, monotone=False, floor="none", columns=Output().columns), []
    for index in range(count):
        about, points, new, truth, spread = generate(np.random.default_rng((seed, index)), index)
        began = time.process_time()
        found = recipe.fit(points, Task(horizon=1)).at(new.x)
        row = about | {"seconds": time.process_time() - began}
        estimates = {
            "model": found.estimate,
            "polynomial": polynomial(points, new.x),
            "joined": np.interp(new.x[:, 0], points.x[:, 0], points.y),
            "line": np.polynomial.Polynomial.fit(points.x[:, 0], points.y, 1)(new.x[:, 0]),
        }
        for name, estimate in estimates.items():
            row[name] = np.log(np.mean((estimate - truth)[:-20] ** 2) / np.mean(spread**2)) / 2
        for level in (80, 95):
            inside = 100 * ((found.bounds[f"lo{level}"] <= new.y) & (new.y <= found.bounds[f"hi{level}"]))
            row |= {f"within{level}": inside[:-20].mean(), f"beyond{level}": inside[-20:].mean()}
        rows.append(row)
    return pd.DataFrame(rows).assign(all="all")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=624)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", default="curve")
    options = parser.parse_args()
    rows = measure(parse(options.model), options.count, options.seed)
    errors = ["model", "polynomial", "joined", "line"]
    for by in ("shape", "points", "noise", "all"):
        means = rows.groupby(by).mean(numeric_only=True).drop(columns="points", errors="ignore")
        means[errors] = np.exp(means[errors])
        print(means.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
