"""Small made-up runs, and ways to read what they draw."""

import base64
import io
import json
import re
import zipfile
import zlib
from decimal import Decimal
from functools import cache
from html.parser import HTMLParser

import numpy as np
import pandas as pd

import foretell as ft

AWKWARD = ["北京 旗舰店", "<script>alert(1)</script>", "$5 & $6", "=1+1", 'it\'s "quoted"', "</template>{{ 7*7 }}"]
ACCENTED = ["São Paulo", "Łódź", "Zurich"]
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


def unlike_series():
    """Of other sizes, signs and lengths, with a gap, a slip and a late end."""
    frame = stores(["tiny", "huge", "below", "slip", "gap", "young", "late"], 60)
    factors = {"tiny": 1e-6, "huge": 1e6, "below": -0.01}
    frame["sales"] *= frame["store"].map(factors).fillna(1)
    frame.loc[(frame["store"] == "slip") & (frame["month"] == "2023-03"), "sales"] = 1e30
    frame.loc[(frame["store"] == "gap") & frame["month"].between("2024-03", "2024-06"), "sales"] = np.nan
    frame = frame[(frame["store"] != "young") | (frame["month"] >= "2025-09")]
    return frame[(frame["store"] != "late") | (frame["month"] < "2026-12")]


@cache
def one_series():
    return ft.forecast(monthly(), 12, model="theta")


@cache
def panel():
    return ft.forecast(stores([*AWKWARD, *ACCENTED, *(f"store {i}" for i in range(3, 34))]), 6, model="theta")


def products():
    """Shops lie within regions, and products cross both."""
    keys = [
        (region, shop, each)
        for region, shops in (("north", "ab"), ("south", "cd"))
        for shop in shops
        for each in ("tea", "jam")
    ]
    frame = stores(range(len(keys)), 48)
    frame[["region", "shop", "product"]] = np.array(keys)[frame.pop("store")]
    return frame


@cache
def subtotals():
    return ft.forecast(products(), 6, id=["region", "shop", "product"], model="theta", subtotals=True)


@cache
def sold_nothing():
    frame = stores([f"part {number}" for number in range(30)], 48)
    frame.loc[frame["store"].isin(["part 14", "part 25"]) & (frame["month"] >= "2025-07"), "sales"] = 0
    return ft.backtest(frame, 6, model="theta", test_size=6)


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


def assert_written(text, *values):
    """Each of the numbers in "1,234.5 to 1,300.0" is its value, rounded to the digits that it has."""
    for written, value in zip(text.split(" to "), values, strict=True):
        number = Decimal(written.replace(",", ""))
        assert abs(float(number) - value) <= 0.500001 * 10.0 ** number.as_tuple().exponent, (text, values)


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

    def card(self, name):
        """A key number and its remark."""
        html = self.path.read_text(encoding="utf-8")
        cards = re.findall(r'<dt>([^<]*)</dt><dd class="value">([^<]*)</dd><dd>([^<]*)</dd>', html)
        return next((value, remark) for own, value, remark in cards if own.startswith(name))

    def table(self, heading):
        """The rows of the first one that has this heading over a column."""
        for table in re.findall(r"<table>.*?</table>", self.path.read_text(encoding="utf-8"), re.DOTALL):
            rows = [re.findall(r"<t[dh]\b[^>]*>(?:<button>)?([^<]*)", row) for row in table.split("<tr")[1:]]
            if heading in rows[0]:
                return pd.DataFrame(rows[1:], columns=rows[0])
        raise AssertionError(f"No table has the heading {heading}.")

    def packed(self, part):
        packed = next(attributes[f"data-{part}"] for _, attributes in self.tags if "data-rows" in attributes)
        return json.loads(zlib.decompress(base64.b64decode(packed)))

    def listed(self):
        """Every row of the list, by its series."""
        rows = self.packed("rows")
        return pd.DataFrame(zip(*rows["columns"], strict=True), rows["names"], self.table("Recent level").columns[1:])

    def readings(self):
        """What hovering over the first chart shows: from a mark to its text at each time."""
        found = json.loads(
            next(attributes["data-readings"] for _, attributes in self.tags if "data-readings" in attributes)
        )
        return {label: {found["names"][int(at)]: text for at, text in texts.items()} for label, texts in found["rows"]}

    def download(self):
        link = next(attributes for _, attributes in self.tags if "download" in attributes)
        content = base64.b64decode(link["href"].partition(",")[2])
        if link["download"].endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                content = archive.read(archive.namelist()[0])
        return pd.read_csv(io.BytesIO(content))
