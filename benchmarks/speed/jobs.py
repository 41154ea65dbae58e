"""What is timed. A command is the arguments of a Python interpreter, and `@name` in one stands for an input file."""

import shlex
from pathlib import Path
from typing import NamedTuple

PEERS = Path(__file__).parents[1] / "peers"


class Job(NamedTuple):
    name: str
    command: list[str]
    peer: str = ""
    peer_command: tuple[str, ...] = ()


def cli(arguments: str) -> list[str]:
    return ["-m", "foretell", *shlex.split(arguments)]


def python(code: str) -> list[str]:
    return ["-c", f"import foretell as ft; {code}"]


def against(peer: str, data: str, options: str, horizon: int, season: int, frequency: str) -> Job:
    """The deciles, from file to file."""
    deciles = ",".join(str(k / 10) for k in range(1, 10))
    ours = cli(f"forecast @{data} --horizon {horizon} --quantiles {deciles} --out out.csv {options}")
    theirs = f"@{data} --horizon {horizon} --season {season} --frequency {frequency} --out out.csv"
    return Job(f"{data} {options}".strip(), ours, peer, (str(PEERS / f"{peer}_forecast.py"), *theirs.split()))


def interfaces(table: str, points: str) -> list[Job]:
    """Each command, and the function under it."""
    pairs = {
        "inspect": (f"inspect @{table}", f"ft.read('@{table}')"),
        "forecast": (
            f"forecast @{table} --out out.csv --save m.foretell",
            f"r = ft.forecast('@{table}'); r.write('out.csv'); r.save('m.foretell')",
        ),
        "predict": (
            f"predict m.foretell @{table} --out out.csv",
            f"ft.load('m.foretell').predict('@{table}').write('out.csv')",
        ),
        "forecast, fast": (
            f"forecast @{table} --effort fast --out out.csv",
            f"ft.forecast('@{table}', effort='fast').write('out.csv')",
        ),
        "the same with a report": (
            f"forecast @{table} --effort fast --out out.csv --report out.html",
            f"r = ft.forecast('@{table}', effort='fast'); r.write('out.csv'); r.report('out.html')",
        ),
        "the same with a plot": (
            f"forecast @{table} --effort fast --out out.csv --plot out.png",
            f"r = ft.forecast('@{table}', effort='fast'); r.write('out.csv'); r.plot('out.png')",
        ),
        "backtest of ets": (
            f"backtest @{table} --model ets --out out.csv",
            f"ft.backtest('@{table}', model='ets').write('out.csv')",
        ),
        "curve": (f"curve @{points} --x x --y y", f"ft.fit_curve('@{points}', x='x', y='y').frame"),
    }
    return both_ways({f"{name}, {points if name == 'curve' else table}": pair for name, pair in pairs.items()})


def routine(table: str) -> list[Job]:
    """What follows a forecast, each by the command and by Python. The model is the quickest, so that the rest shows."""
    command = f"forecast @{table} --model seasonal-naive"
    call = f"ft.forecast('@{table}', model='seasonal-naive'"
    pairs = {
        "forecast": (f"{command} --out out.csv", f"{call}).write('out.csv')"),
        "explained": (f"{command} --explain --out out.csv", f"{call}, explain=True).write('out.csv')"),
        "subtotals": (f"{command} --subtotals --out out.csv", f"{call}, subtotals=True).write('out.csv')"),
        "per quarter": (f"{command} --per quarter --out out.csv", f"{call}, per='quarter').write('out.csv')"),
        "to a workbook": (f"{command} --out out.xlsx", f"{call}).write('out.xlsx')"),
        "anomalies": (f"anomalies @{table} --out out.csv", f"ft.anomalies('@{table}').write('out.csv')"),
    }
    return both_ways({f"{name}, {table}": pair for name, pair in pairs.items()})


def both_ways(pairs: dict[str, tuple[str, str]]) -> list[Job]:
    return [
        Job(f"{name}, {way}", command)
        for name, (arguments, code) in pairs.items()
        for way, command in (("command", cli(arguments)), ("Python", python(code)))
    ]


ONE, MONTHLY, QUARTERLY = (
    ("monthly-130.csv", 12, 12, "MS"),
    ("m3-monthly.csv", 18, 12, "MS"),
    ("m3-quarterly.csv", 8, 4, "QS"),
)
PRICES = ("task-epf_de.csv", 24, 24, "h")
TRAFFIC = ("task-m_dense_H.csv", 168, 24, "h")
WIDE = ("wide-10000.csv", "wide-10000.parquet", "wide-10000.xlsx", "wide-99999.csv")
SIDE_BY_SIDE = {
    "autoets": [(ONE, "--effort fast"), (MONTHLY, "--model ets"), (("daily-1000.csv", 28, 7, "D"), "")],
    "autoarima": [(ONE, "--model arima"), (MONTHLY, "--model arima")],
    "chronos2": [(ONE, "--effort fast"), (ONE, ""), (MONTHLY, "--effort fast"), (PRICES, ""), (TRAFFIC, "")],
    "nhits": [(MONTHLY, "--model residual-mlp --no-backtest")],
    "autogluon": [(data, options) for data in (ONE, MONTHLY, QUARTERLY) for options in ("", "--effort best")],
}
GROUPS = {
    "small": [
        Job("--help", cli("--help")),
        Job("models", cli("models")),
        Job("describe lstm", cli("describe lstm")),
        Job("demo", cli("demo")),
        *interfaces("monthly-130.csv", "points-20.csv"),
    ],
    "large": interfaces("daily-1000.csv", "points-10000.csv"),
    "routine": routine("shops-2000.csv"),
    "recipes": [
        Job(name, ["-m", f"benchmarks.recipes.{name}_foretell"], "keras", ("-m", f"benchmarks.recipes.{name}_keras"))
        for name in ("airline", "laser", "pollution", "curve", "gas")
    ],
    **{
        peer: [against(peer, data, options, *shape) for (data, *shape), options in cases]
        for peer, cases in SIDE_BY_SIDE.items()
    },
    "scale": [
        Job(data, cli(f"forecast @{data} --horizon 28 --out out.parquet"))
        for data in ("daily-10000.parquet", "daily-100000.parquet", "minutely-5000000.parquet")
    ],
    "far": [
        Job(data, cli(f"forecast @{data} --horizon 100000 --out out.parquet"))
        for data in ("days-100.csv", "days-3000.csv", "hourly-200.csv", "hourly-40000.csv", "minutely-500000.parquet")
    ],
    "wide": [
        *(Job(f"inspect, {data}", cli(f"inspect @{data}")) for data in WIDE),
        Job(f"forecast, {WIDE[0]}", cli(f"forecast @{WIDE[0]} --target '*' --out out.csv")),
    ],
}
