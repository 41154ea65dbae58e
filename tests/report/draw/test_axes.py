import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foretell.core.calendar import Calendar
from foretell.report.draw.axes import MOST_TICKS, time_axis, value_axis
from foretell.report.draw.chart import extremes
from foretell.report.text import model_name, number, writer


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.floats(-1e100, 1e100).filter(lambda value: not 0 < abs(value) < 1e-100), min_size=1, max_size=4))
def test_an_axis_holds_its_values_and_its_labels_differ(values):
    axis = value_axis(np.array(values), zero=True)
    labels = [label for _, label in axis.ticks]
    assert axis.low <= min(values) <= max(values) <= axis.high
    assert 2 <= len(labels) == len(set(labels)) <= MOST_TICKS


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 600], ["0", "200", "400", "600"]),
        ([0, 3e6], ["0", "1M", "2M", "3M"]),
        ([0.011, 0.0135], ["0.0110", "0.0115", "0.0120", "0.0125", "0.0130", "0.0135"]),
        ([1e9, 1e9 + 3], ["1,000,000,000", "1,000,000,001", "1,000,000,002", "1,000,000,003"]),
    ],
)
def test_labels_are_round_numbers(values, labels):
    assert [label for _, label in value_axis(np.array(values, float), zero=True).ticks] == labels


@pytest.mark.parametrize(
    ("calendar", "first", "steps", "label", "at"),
    [
        (Calendar(unit="month"), "2016-03-01", 100, "2018", "2018-01-01"),
        (Calendar(unit="month", day=31), "2016-01-31", 20, "Jan\n2017", "2017-01-31"),
        (Calendar(unit="month", every=12, offset=11, day=31), "2001-12-31", 20, "2010", "2010-12-31"),
        (Calendar(unit="day"), "2024-01-03", 40, "15 Jan", "2024-01-15"),
        (Calendar(unit="day", weekdays="1111100"), "2024-01-03", 100, "Mar", "2024-03-01"),
        (Calendar(unit="hour"), "2024-01-03T05", 30, "00:00\n4 Jan", "2024-01-04T00"),
    ],
)
def test_a_date_label_stands_over_its_own_date(calendar, first, steps, label, at):
    start, wanted = calendar.ticks(np.array([first, at], "M8[us]")).tolist()
    places = {text: place for place, text in time_axis(calendar, start, start + steps).ticks}
    assert places[label] == pytest.approx(wanted)


def test_thinning_keeps_the_ends_and_every_spike():
    values = np.random.default_rng(0).normal(size=100_003)
    values[[777, 50_001]], values[20_000:30_000] = (40, -40), np.nan
    kept = extremes(values, 1000)
    assert len(kept) <= 1002
    assert {0, 777, 50_001, 100_002} <= set(kept.tolist())
    assert np.isnan(values[kept]).any()


def test_numbers_keep_the_digits_that_tell_them_apart():
    assert [number(value) for value in (12345.6, 4.256, 0.00012345, 0, np.nan)] == [
        "12,346",
        "4.26",
        "0.000123",
        "0",
        "–",
    ]
    assert writer(np.array([1000.01, 1000.05]))(1000.034) == "1,000.034"


def test_long_specs_are_named_by_what_sets_them_apart():
    specs = [
        f"MLP(hidden=(8, 8), lookback=2, training=Training(epochs=50, optimizer={name!r}))" for name in ("adam", "sgd")
    ]
    assert [model_name(spec, specs) for spec in specs] == ["MLP(optimizer='adam', …)", "MLP(optimizer='sgd', …)"]
    assert model_name(specs[0]) == "MLP"
