import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from foretell.core.calendar import DAY, HOUR, TRADING_DAYS, Calendar

CALENDARS = {
    "MS": Calendar(unit="month"),
    "BME": Calendar(unit="month", day=31, roll="backward"),
    "QE-FEB": Calendar(unit="month", every=3, offset=1, day=31),
    "YS": Calendar(unit="month", every=12),
    "W-MON": Calendar(unit="week", offset=4 * DAY),
    "D": Calendar(unit="day"),
    "B": Calendar(unit="day", weekdays=TRADING_DAYS),
    "bh": Calendar(unit="hour", weekdays=TRADING_DAYS, clock=9 * HOUR, per_day=8),
    "15min": Calendar(unit="minute", every=15),
}


def ticks_of(calendar, *times):
    return calendar.ticks(np.array(times, dtype="M8[us]"))


@pytest.mark.parametrize("freq", CALENDARS)
def test_times_agree_with_pandas_on_both_sides_of_1970(freq):
    calendar, ticks = CALENDARS[freq], np.arange(-40, 40)
    times = calendar.times(ticks)
    assert list(pd.date_range(times[0], periods=80, freq=freq)) == list(times)
    np.testing.assert_array_equal(calendar.ticks(times), ticks)
    assert pd.Timestamp(calendar.label(7)) == times[47]
    assert Calendar(**json.loads(json.dumps(asdict(calendar)))) == calendar


@pytest.mark.parametrize("calendar", [*CALENDARS.values(), Calendar()])
def test_features_are_bounded_and_each_one_varies(calendar):
    ticks = np.arange(1200).reshape(2, 600)
    features = calendar.features(ticks)
    assert features.shape == (2, 600, calendar.features(ticks[0, :1]).shape[-1])
    assert (np.abs(features) <= 1).all()
    assert (np.ptp(features, axis=(0, 1)) > 0).all()


def test_elapsed_ticks_follow_the_local_clock():
    calendar = Calendar(unit="hour", zone="Europe/Paris", elapsed=True)
    (first,) = ticks_of(calendar, "2024-10-26T23:00")
    assert [calendar.label(first + step)[11:] for step in range(4)] == ["01:00", "02:00", "02:00", "03:00"]


@pytest.mark.parametrize(
    ("freq", "times", "counts"),
    [
        ("D", ["2024-07-03", "2024-07-04"], [0, 1]),
        ("15min", ["2024-07-04T23:45", "2024-07-05"], [1, 0]),
        ("W-MON", ["2024-06-24", "2024-07-01"], [0, 1]),
        ("MS", ["2024-08-01", "2024-11-01"], [0, 2]),
        ("QE-FEB", ["2024-05-31", "2024-08-31"], [1, 2]),
    ],
)
def test_a_holiday_counts_in_the_period_that_holds_it(freq, times, counts):
    calendar = replace(CALENDARS[freq], country="US")
    assert calendar.holidays(ticks_of(calendar, *times)).tolist() == counts


def test_the_calendar_and_the_options_load_no_heavy_library():
    code = "import sys, foretell.core.calendar, foretell.tables.options, foretell.tables.files; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "holidays", "pyarrow"} & set(loaded)
