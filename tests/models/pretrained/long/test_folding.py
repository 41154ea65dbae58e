import numpy as np
import pytest

from foretell.core.calendar import TRADING_DAYS, Calendar
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.models.pretrained.long.folding import Folding, foldings


@pytest.mark.parametrize(
    ("calendar", "expected"),
    [
        (Calendar(unit="second"), [(60, 60, 0)]),
        (Calendar(unit="second", every=10), [(360, 24, 0)]),
        (Calendar(unit="minute"), [(1440, 7, 0), (60, 24, 0)]),
        (Calendar(unit="minute", every=15), [(96, 7, 0)]),
        (Calendar(unit="hour"), [(24, 7, 364)]),
        (Calendar(unit="hour", weekdays=TRADING_DAYS, per_day=8), [(8, 5, 260)]),
        (Calendar(unit="hour", every=12), [(14, 7, 0)]),
        (Calendar(unit="day"), [(7, 1, 52)]),
        (Calendar(unit="day", weekdays=TRADING_DAYS), [(5, 1, 52)]),
        (Calendar(unit="week"), [(4, 13, 13)]),
        (Calendar(unit="week", every=2), []),
        (Calendar(unit="month"), []),
        (Calendar(unit="month", every=2), []),
        (Calendar(unit="month", every=3), []),
        (Calendar(), []),
    ],
    ids=lambda value: value.name if isinstance(value, Calendar) else "",
)
def test_each_frequency_is_folded_on_its_calendar(calendar, expected):
    found = foldings(calendar.seasons, calendar)
    assert [(each.period, each.positions, each.year) for each in found] == expected


@pytest.mark.parametrize(("seasons", "period"), [((37,), 37), ((168, 24), 24), ((24, 100), 24), ((7,), 7)])
def test_a_season_without_dates_is_folded_on_and_has_no_year(seasons, period):
    (folding,) = foldings(seasons, Calendar())
    assert (folding.period, folding.year) == (period, 0)


def test_last_year_is_the_window_and_the_horizon_a_year_before():
    folding = Folding(7, 1, year=52)
    history = History.of(Panel.of(np.arange(1000.0)))
    window = folding.window(history, np.arange(1, 15))
    np.testing.assert_array_equal(window.last_year[:, : folding.context], window.rows - 364)
    assert window.last_year[0, -1] >= 999 + 14 - 364


def test_a_horizon_of_years_reads_nothing_past_the_cutoff():
    history = History.of(Panel.of(np.arange(1000.0))).rewound(np.array([100]))
    assert Folding(7, 1, year=52).window(history, np.arange(1, 900)).last_year.max() == 899
