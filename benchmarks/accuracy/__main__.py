"""Scores a model on the six sets, and prints the peers' figures beside it."""

import argparse
import time

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.data import OTHER_SETS, SETS, load
from foretell.core.forecast import LEVELS

# Scaled quantile loss in the order of SETS. docs/accuracy.md gives the versions and settings.
PEERS = {
    "AutoETS": (0.686, 0.927, 2.202, 1.302, 1.683, 2.152),
    "AutoTheta": (0.698, 0.911, 2.188, 1.358, np.nan, np.nan),
    "NHITS": (0.705, 0.951, 2.210, 1.168, 0.841, 1.810),
    "Chronos-2": (0.646, 0.933, 2.452, 1.120, 0.639, 1.676),
    "AutoGluon": (0.646, 0.861, 2.140, 1.216, 0.608, 1.582),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a preset or a spec; auto if left out")
    parser.add_argument("--effort", choices=["fast", "balanced", "best"])
    parser.add_argument("--sets", nargs="+", choices=[*SETS, *OTHER_SETS], default=list(SETS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validation", action="store_true", help="score the last horizon of the training part instead")
    options = parser.parse_args()

    rows = {}
    for name in options.sets:
        benchmark = load(name).validation() if options.validation else load(name)
        table, began = benchmark.table(), time.perf_counter()
        result = ft.forecast(
            table, benchmark.horizon, model=options.model, effort=options.effort, quantiles=LEVELS, seed=options.seed
        )
        quantiles = result.frame[[f"q{level:g}" for level in LEVELS]].to_numpy().reshape(*benchmark.test.shape, -1)
        rows[name] = benchmark.score(quantiles, np.array(LEVELS)) | {"seconds": time.perf_counter() - began}
        print(name, {key: round(float(value), 3) for key, value in rows[name].items()}, flush=True)

    scores = pd.DataFrame(rows).T
    if options.validation:
        print(f"Geometric mean of the loss: {np.exp(np.log(scores['loss']).mean()):.4f}")
        return
    peers = pd.DataFrame(PEERS, index=list(SETS)).reindex(scores.index)
    peers["lowest peer"] = peers.min(axis=1)
    print(f"\n{scores.join(peers).round(3).to_string()}\n\nLoss over each peer's, as a geometric mean:")
    print(np.exp(np.log(peers.rdiv(scores["loss"], axis=0)).mean()).round(3).to_string())


if __name__ == "__main__":
    main()
