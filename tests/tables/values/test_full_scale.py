import numpy as np
import pytest

from tests.tables.samples import csv, dates


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("filled", ["80%", "95.5%", "99%"], 100),
        ("on_time_pct", [80, 95, 100], 100),
        ("Humidity (%)", [80, 95, 99], 100),
        ("MarketShare", [0.2, 0.5, 0.9], 1),
        ("sales", [80, 95, 99], np.inf),
        ("rate", [0.2, 0.5, 0.9], np.inf),
        ("share price", [0.2, 0.5, 0.9], np.inf),
        ("occupancy", [20, 50, 90], np.inf),
        ("load_pct", [80, 95, 120], np.inf),
        ("growth", ["80%", "95%", "99%"], np.inf),
        ("pct_change", [80, 95, 99], np.inf),
        ("margin", ["-3%", "95%", "99%"], np.inf),
    ],
)
def test_a_percentage_or_a_share_has_a_full_scale(read, name, cells, expected):
    table = read(csv(dates("2024-01-01", 3, "D"), cells, f"date,{name}"))
    assert table.outlook.panel.full_scale == (expected,)
