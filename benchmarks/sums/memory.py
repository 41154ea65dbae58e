"""The peak memory and the time of --subtotals on 30,000 monthly series with 10,000 subtotals. Linux only.

    python -m benchmarks.sums.memory [OPTION ...]

The options go to `foretell forecast`, such as --effort fast or --per quarter.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ITEMS = 10_000
STORES = 3
DEPARTMENTS = 20
MONTHS = 48


def made_up() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    item, store, month = (each.ravel() for each in np.indices((ITEMS, STORES, MONTHS)))
    shared = np.exp(0.2 * np.sin(2 * np.pi * np.arange(MONTHS) / 12) + rng.normal(0, 0.05, MONTHS))
    units = rng.poisson(rng.lognormal(1.5, 1.2, ITEMS)[item] * shared[month])
    months = pd.date_range("2021-01", periods=MONTHS, freq="MS")[month]
    return pd.DataFrame({"department": item % DEPARTMENTS, "item": item, "store": store, "month": months, "y": units})


def main(options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "sales.parquet")
        made_up().to_parquet(data)
        ids = ["--id", "department", "--id", "item", "--id", "store"]
        command = ["forecast", data, *ids, "--subtotals", "--out", Path(folder, "plan.parquet"), *options]
        subprocess.run([sys.executable, "-m", "foretell", *command], check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"Peak {usage.ru_maxrss / 2**20:.2f} GiB, {usage.ru_utime + usage.ru_stime:.0f} seconds of CPU.")


if __name__ == "__main__":
    main(sys.argv[1:])
