"""How long a clean CSV takes to become a panel, beside pyarrow's bare read of it, and sort if it is shuffled.

    python benchmarks/reading.py [--rows 10000000] [--shuffled]

Each run is a process of its own, timed after its imports. Memory is the peak above what the imports took.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foretell.tables.read import read_table

STEPS = 1000


def make(path: Path, rows: int, shuffled: bool) -> None:
    random = np.random.default_rng(0)
    order = random.permutation(rows) if shuffled else np.arange(rows)
    names = pa.array([f"item_{number:06}" for number in range(rows // STEPS + 1)])
    columns = {
        "unique_id": names.take(order // STEPS),
        "ds": np.datetime64("2020-01-01") + (order % STEPS).astype("m8[D]"),
        "y": random.gamma(2, 50, rows).round(2),
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def peak_bytes() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    status = Path("/proc/self/status")  # Linux counts the parent's memory in a child's ru_maxrss
    if status.exists():
        return 1024 * int(status.read_text(encoding="utf-8").partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(reader: str, path: Path, shuffled: bool) -> dict[str, float]:
    before, wall, cpu = peak_bytes(), time.perf_counter(), time.process_time()
    if reader == "pyarrow":
        table = pyarrow.csv.read_csv(path)
        if shuffled:
            table = table.sort_by([("unique_id", "ascending"), ("ds", "ascending")])
        size = table.nbytes
    else:
        size = read_table(path).panel.targets.values.nbytes
    return {
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,
        "peak": peak_bytes() - before,
        "size": size,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--shuffled", action="store_true", help="rows in random order")
    parser.add_argument("--repeats", type=int, default=3, help="the median run is shown")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure(arguments.one[0], Path(arguments.one[1]), arguments.shuffled)))
        return
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        make(path := Path(folder) / "long.csv", arguments.rows, arguments.shuffled)
        for reader in ("pyarrow", "foretell"):
            command = [sys.executable, __file__, "--one", reader, str(path)]
            if arguments.shuffled:
                command.append("--shuffled")
            runs = [json.loads(subprocess.check_output(command)) for _ in range(arguments.repeats)]
            results[reader] = run = sorted(runs, key=lambda run: run["wall"])[len(runs) // 2]
            print(f"{reader:9} {run['wall']:6.2f} s wall {run['cpu']:6.2f} s CPU {run['peak'] / 1e6:7.0f} MB peak")
    ours, bare = results["foretell"], results["pyarrow"]
    print(f"{ours['wall'] / bare['wall']:.2f} times the wall time, {ours['cpu'] / bare['cpu']:.2f} times the CPU time")
    print(f"{ours['peak'] / bare['size']:.2f} times the {bare['size'] / 1e6:.0f} MB of the Arrow table")


if __name__ == "__main__":
    main()
