"""Small made-up runs, and ways to read what they draw."""

import base64
import io
import zipfile
from functools import cache
from html.parser import HTMLParser

import numpy as np
import pandas as pd

import foretell as ft

AWKWARD = ["北京 旗舰店", "<script>alert(1)</script>", "$5 & $6", "=1+1", 'it\'s "quoted"', "</template>{{ 7*7 }}"]
SEASON = np.array([-3, -4, -1, 0, 1, 4, 8, 6, 2, -2, -6, -5]) / 40


def monthly(count=96, seed=0):
    steps, noise = np.arange(count), np.random.default_rng(seed).normal(0, 2, count)
    sales = (200 + steps) * (1 + SEASON[steps % 12]) + noise
    return pd.DataFrame({"month": pd.date_range("2016-01", periods=count, freq="MS"), "sales": sales})


def stores(names, count=36):
    """The first is the largest, and the last is the smallest and by far the noisiest."""
    rng, sizes = np.random.default_rng(0), np.linspace(1000, 100, len(names))[:, None]
    noise = rng.normal(0, 0.02, (len(names), count))
    noise[-1] *= 15
    sales = sizes * (1 + SEASON[np.arange(count) % 12]) * np.exp(noise)
    months = np.tile(pd.date_range("2022-01", periods=count, freq="MS"), len(names))
    return pd.DataFrame({"store": np.repeat(names, count), "month": months, "sales": sales.ravel()})


@cache
def one_series():
    return ft.forecast(monthly(), 12, model="theta")


@cache
def panel():
    return ft.forecast(stores([*AWKWARD, *(f"store {i}" for i in range(34))]), 6, model="theta")


@cache
def backtest():
    return ft.backtest(monthly(), 1, models=["theta", "drift"], test_size=24, in_sample=True)


@cache
def curve():
    x = np.arange(1.0, 21)
    points = pd.DataFrame({"dose": x, "effect": 50 * np.sqrt(x) + np.random.default_rng(0).normal(0, 3, 20)})
    return ft.fit_curve(points, x="dose", y="effect", at="1:25")


def mark(chart, label):
    return next(each for each in chart.marks if each.label.startswith(label))


class Page(HTMLParser):
    """A result's page as a reader without JavaScript gets it."""

    def __init__(self, result, folder, **keywords):
        super().__init__()
        self.path, self.tags, self.pieces = folder / "page.html", [], []
        result.report(self.path, **keywords)
        self.feed(self.path.read_text(encoding="utf-8"))
        self.text = " ".join(self.pieces)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if data.strip() and self.lasttag not in ("style", "script"):
            self.pieces.append(data.strip())

    def download(self):
        link = next(attributes for _, attributes in self.tags if "download" in attributes)
        content = base64.b64decode(link["href"].partition(",")[2])
        if link["download"].endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                content = archive.read(archive.namelist()[0])
        return pd.read_csv(io.BytesIO(content))
