"""Times whole processes, and prints a table for each group. It needs Linux or macOS.

A first run has an empty compile cache. Memory is the peak of the process, and cores are CPU time over elapsed time.
A peer's interpreter is PEERS/NAME/bin/python, set up from benchmarks/peers/requirements-NAME.txt.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.jobs import GROUPS, Job

ROOT = Path(__file__).parents[2]
LONG = 15  # seconds; a run that takes more is not repeated


class Run(NamedTuple):
    seconds: float
    cores: float
    megabytes: float


def run(python: str, command: Sequence[str], folder: Path, cache: str = "") -> Run:
    environment = os.environ | {"PYTHONPATH": str(ROOT), "FORETELL_CACHE": cache, "HF_HUB_OFFLINE": "1"}
    if cache:  # for Keras, which is to keep all that it compiles too
        environment |= {"JAX_COMPILATION_CACHE_DIR": f"{cache}/jax", "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in re.findall(r"@([\w.-]+)", " ".join(command)):
        if not (folder / name).exists():
            subprocess.run([sys.executable, "-m", "benchmarks.speed.inputs", folder / name], cwd=ROOT, check=True)
    with tempfile.TemporaryFile() as log:
        arguments, began = [python, *(re.sub("@", "", part) for part in command)], time.perf_counter()
        process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            log.seek(0)
            raise SystemExit(f"{arguments} failed:\n{log.read().decode()[-2000:]}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Run(seconds, (usage.ru_utime + usage.ru_stime) / seconds, kilobytes / 1024)


def median(repeats: int, *arguments: object) -> Run:
    runs = [run(*arguments)]
    runs += [run(*arguments) for _ in range(repeats - 1 if runs[0].seconds < LONG else 0)]
    return sorted(runs)[(len(runs) - 1) // 2]


peer_median = cache(median)


def row(job: Job, folder: Path, peers: Path | None, repeats: int) -> list[str]:
    with tempfile.TemporaryDirectory() as compiled:
        first = run(sys.executable, job.command, folder, compiled)
        later = median(repeats, sys.executable, job.command, folder, compiled) if first.seconds < 3 * LONG else None
    usual = later or first
    cells = [job.name, f"{first.seconds:.2f}", f"{later.seconds:.2f}" if later else ""]
    cells += [f"{usual.cores:.1f}", f"{max(first.megabytes, usual.megabytes):,.0f}"]
    if job.peer == "keras":
        with tempfile.TemporaryDirectory() as compiled:
            peer_first = run(sys.executable, job.peer_command, folder, compiled)
            peer_later = median(repeats, sys.executable, job.peer_command, folder, compiled)
    elif job.peer and peers:
        python = str(peers.absolute() / job.peer / "bin" / "python")
        peer_first = peer_later = peer_median(repeats, python, job.peer_command, folder)
    else:
        return cells
    ratios = f"{peer_first.seconds / first.seconds:.1f} / {peer_later.seconds / usual.seconds:.1f}"
    return [*cells, f"{peer_first.seconds:.1f} / {peer_later.seconds:.1f}", ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", default=[*GROUPS, "calls"], help=", ".join([*GROUPS, "calls"]))
    parser.add_argument("--peers", type=Path, help="the folder of the peers' environments")
    parser.add_argument("--repeats", type=int, default=3, help="of a later run; the median is shown")
    parser.add_argument("--only", default="", help="a regular expression for the names of the jobs to run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for group in options.groups:
            print(f"\n{group}\n", flush=True)
            if group == "calls":
                subprocess.run([sys.executable, "-m", "benchmarks.speed.calls"], cwd=ROOT, check=True)
                continue
            heads = ["Job", "First run, s", "Later, s", "Cores", "Peak MiB"]
            heads += ["Peer, s, first / later", "Times faster, first / later"] * bool(GROUPS[group][0].peer)
            print(f"| {' | '.join(heads)} |\n|{' --- |' * len(heads)}")
            for job in GROUPS[group]:
                if re.search(options.only, job.name):
                    print(f"| {' | '.join(row(job, Path(folder), options.peers, options.repeats))} |", flush=True)


if __name__ == "__main__":
    main()
