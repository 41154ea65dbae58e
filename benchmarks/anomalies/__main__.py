"""python -m benchmarks.anomalies generated|noise|real [--sensitivity low|normal|high] [--seed N]

`real` needs FORETELL_DATA, and is for the final figure alone: nothing is chosen by it.

It reads `anomalies/` there: files of numenta/NAB's realKnownCause and realAWSCloudwatch, and a `labels.json` of each
file's windows. A window is found if a flagged time lies in it. Flagged times outside every window are false alarms, and
those within six hours of the one before count as one.
"""

import argparse
import json
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

import foretell as ft
from benchmarks.anomalies.events import cases
from benchmarks.anomalies.series import seasonal_noise
from benchmarks.data import data_folder

SAME_ALARM = pd.Timedelta(hours=6)  # a false alarm this soon after another is the same one
MARGIN = 0.01  # of a generated series' length, on each side of an event, within which a flag finds it
NOISE_POINTS = 200_000  # of each shape
NOISE_SHAPES = [
    ("5min", 288, 4032),
    ("h", 24, 336),
    ("h", 24, 10_000),
    ("D", 7, 60),
    ("D", 7, 365),
    ("D", 7, 1500),
    ("W", 52, 156),
    ("MS", 12, 36),
    ("MS", 12, 120),
    ("QS", 4, 24),
]


def tally(flagged: pd.Series, windows: list[tuple[pd.Timestamp, pd.Timestamp]], same_alarm: pd.Timedelta) -> Counter:
    """A window is found if a flagged time lies in it. Flagged times outside every window are false alarms."""
    inside = [flagged.between(first, last) for first, last in windows]
    outside = flagged[~np.any(inside, axis=0)] if windows else flagged
    alarms = (~(outside.diff() <= same_alarm)).sum()
    return Counter(windows=len(windows), found=sum(bool(each.any()) for each in inside), false=int(alarms))


def line(name: str, counts: Counter) -> str:
    f1 = 2 * counts["found"] / (counts["windows"] + counts["found"] + counts["false"])
    return f"{name:40} F1 {f1:.2f}  found {counts['found']:3} of {counts['windows']:3}  false alarms {counts['false']}"


def show(totals: dict[str, Counter]) -> None:
    for name, counts in totals.items():
        print(line(name, counts) if counts["windows"] else f"{name:40} false alarms {counts['false']}")
    print(line("all", sum(totals.values(), Counter())))


def generated(sensitivity: str, seed: int) -> None:
    totals = defaultdict(Counter)
    for family, series, events in cases(30, seed):
        flagged = ft.anomalies(series, sensitivity=sensitivity).frame["time"]
        step = series.index[1] - series.index[0]
        margin = MARGIN * len(series) * step
        windows = [(event.first - margin, event.last + margin) for event in events]
        totals[family] += tally(flagged, windows, max(SAME_ALARM, 3 * step))
    show(totals)


def noise(sensitivity: str, seed: int) -> None:
    rng = np.random.default_rng(seed)
    for frequency, period, length in NOISE_SHAPES:
        series = {name: seasonal_noise(rng, frequency, period, length) for name in range(NOISE_POINTS // length)}
        table = pd.concat(series, names=["id"]).reset_index()
        events = ft.anomalies(table, id="id", sensitivity=sensitivity).frame["event"].nunique()
        print(f"{frequency:5} {length:6} steps: {10_000 * events / len(table):.2f} false events in 10,000 points")


def real(sensitivity: str, seed: int) -> None:
    folder = data_folder().parent / "anomalies"
    totals = {}
    for name, labels in json.loads((folder / "labels.json").read_text()).items():
        flagged = ft.anomalies(folder / name, duplicates="mean", sensitivity=sensitivity).frame["timestamp"]
        totals[name] = tally(flagged, [tuple(map(pd.Timestamp, window)) for window in labels], SAME_ALARM)
    show(totals)


if __name__ == "__main__":
    runs = {"generated": generated, "noise": noise, "real": real}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("series", choices=runs)
    parser.add_argument("--sensitivity", default="normal")
    parser.add_argument("--seed", type=int, default=100, help="The thresholds were set on seeds below 100.")
    arguments = parser.parse_args()
    runs[arguments.series](arguments.sensitivity, arguments.seed)
