"""Reconciliation beside hierarchicalforecast's on tourism: the same answers, and the time that each takes.

    python -m benchmarks.sums.oracle PYTHON

PYTHON is the interpreter of an environment with hierarchicalforecast, which is no dependency. Both get the same base
forecasts, and their own summing matrix ready made. Each time is the least of several runs, in seconds of one core.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import foretell as ft
from benchmarks.sums.hierarchies import HORIZON, IDS, load
from foretell.core.runtime.threads import one_blas_thread
from foretell.predict.sums.reconciliation import error_weights, reconciled

PEER = Path(__file__).parents[1] / "peers" / "hierarchicalforecast_reconcile.py"
RUNS = 7


def main(python: str) -> None:
    training, _ = load("tourism", years_back=1)
    findings = ft.forecast(training, HORIZON, id=IDS["tourism"], model="ets", subtotals=True).findings.steps
    hierarchy = findings.hierarchy
    means = findings.prediction.point("mean")[..., 0]
    low, high = findings.prediction.interval(80)[..., 0]
    # The peer takes one weight for each series, whatever the step.
    variances = ((high - low) ** 2).mean(axis=1, keepdims=True).repeat(HORIZON, axis=1)

    ours = {}
    for name, floor in (("free", -np.inf), ("nonnegative", 0.0)):
        seconds = []
        for _ in range(RUNS):
            start = time.process_time()
            with one_blas_thread():
                weights = error_weights(hierarchy, variances)
                ours[name] = hierarchy.added(
                    reconciled(hierarchy, means, weights, hierarchy.is_subtotal, floor, np.inf)
                )
            seconds.append(time.process_time() - start)
        print(f"foretell, {name}: {min(seconds):.4f} s; least mean {ours[name].min():.3g}")

    order = np.concatenate([np.flatnonzero(hierarchy.is_subtotal), hierarchy.leaves])  # the peer wants the leaves last
    past = findings.history.window(int(findings.history.lengths.max()))[order, :, 0]
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder, "given.npz")
        found = Path(folder, "found.npz")
        np.savez(given, S=hierarchy.matrix.toarray()[order], means=means[order], weights=weights[order, 0], past=past)
        subprocess.run([python, PEER, given, found], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        for name, theirs in np.load(found).items():
            print(f"Largest difference, {name}: {np.abs(theirs - ours[name][order]).max():.2g} in {theirs.max():,.0f}")


if __name__ == "__main__":
    main(sys.argv[1])
