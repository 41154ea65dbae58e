"""Reconciles the arrays in one .npz into another, and prints the times. See benchmarks/sums/oracle.py."""

import sys
import time

import numpy as np
from hierarchicalforecast.methods import MinTrace, MinTraceSparse
from scipy.sparse import csr_matrix

RUNS = 5
SEASON = 12


def timed(label: str, method: MinTrace, **inputs: object) -> np.ndarray:
    seconds = []
    for _ in range(RUNS):
        start = time.process_time()
        means = method.fit_predict(**inputs)["mean"]
        seconds.append(time.process_time() - start)
    print(f"hierarchicalforecast, {label}: {min(seconds):.4f} s", flush=True)
    return means


given = np.load(sys.argv[1])
common = {"S": given["S"], "y_hat": given["means"]}
# Its weights are the mean squares of residuals, so these residuals hand it the weights that foretell uses.
residuals = np.sqrt(given["weights"])[:, None] * np.array([1.0, 1.0, -1.0])
weighted = common | {"y_insample": residuals, "y_hat_insample": np.zeros_like(residuals)}
found = {
    "free": timed("wls_var", MinTrace("wls_var"), **weighted),
    "nonnegative": timed("wls_var, nonnegative", MinTrace("wls_var", nonnegative=True), **weighted),
}
np.savez(sys.argv[2], **found)

timed("sparse wls_var", MinTraceSparse("wls_var"), **weighted | {"S": csr_matrix(given["S"])})
timed(
    "mint_shrink",
    MinTrace("mint_shrink"),
    **common,
    y_insample=given["past"][:, SEASON:],
    y_hat_insample=given["past"][:, :-SEASON],
)
