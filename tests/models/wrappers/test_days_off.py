import holidays
import numpy as np
import pandas as pd
import pytest

import foretell as ft

HOURS = pd.date_range("2023-01-02", "2024-10-14 23:00", freq="h")
CALENDAR = holidays.country_holidays("US", years=(2023, 2024))
NAMES = pd.Series(HOURS.date).map(lambda day: CALENDAR.get(day, "")).to_numpy()
RESTING = (HOURS.day_of_week > 4) | ((NAMES != "") & (NAMES != "Columbus Day"))
HOUR = HOURS.hour.to_numpy()
RUSH = 90 * (np.exp(-((HOUR - 8) ** 2) / 2) + np.exp(-((HOUR - 17) ** 2) / 2))
USUAL = 20 + np.where(RESTING, 45 * np.exp(-((HOUR - 14) ** 2) / 30), RUSH)  # about the same total either way
TABLE = pd.DataFrame({"t": HOURS, "rides": USUAL + 2 * np.random.default_rng(0).normal(size=len(HOURS))})


def forecast_of(day, since="2023"):
    history = TABLE[(TABLE["t"] >= since) & (TABLE["t"] < day)]
    return ft.forecast(history, 24, holidays="US", effort="fast"), history, USUAL[(HOURS.normalize() == day)]


@pytest.mark.parametrize("day", ["2024-07-04", "2024-09-02", "2024-09-03"])
def test_a_holiday_has_the_shape_of_a_sunday_and_the_day_after_has_not(day, tmp_path):
    result, history, usual = forecast_of(day)
    assert np.abs(result.frame["forecast"] - usual).mean() < 2.5
    result.save(tmp_path / "m.foretell")
    pd.testing.assert_frame_equal(ft.load(tmp_path / "m.foretell").predict(history).frame, result.frame)


def test_one_that_was_not_kept_last_year_stays_nearer_a_working_day():
    result, _, usual = forecast_of("2024-10-14")
    assert result.frame["forecast"][8] > 20 + RUSH[8] / 2
    assert (result.frame["lo95"] < usual).all() and (usual < result.frame["hi95"]).all()


def test_with_no_holiday_seen_the_interval_allows_for_both_kinds_of_day():
    result, _, usual = forecast_of("2024-05-27", since="2024-03-01")
    assert result.frame["lo95"][8] < usual[8]
    assert result.frame["hi95"][8] > 20 + RUSH[8]


def test_nothing_after_a_cutoff_reaches_a_holiday():
    table = TABLE[(TABLE["t"] >= "2024-03-01") & (TABLE["t"] < "2024-07-15")]
    poisoned = table.assign(rides=table["rides"].where(table["t"] < "2024-06-26", 999.0))
    options = {"holidays": "US", "effort": "fast", "test_size": 24 * 28, "step": 48}
    clean, dirty = (ft.backtest(each, 24 * 14, **options).frame for each in (table, poisoned))
    early = clean["cutoff"] < "2024-06-26"
    assert (clean["t"][early] == "2024-07-04").any()
    np.testing.assert_array_equal(clean["forecast"][early], dirty["forecast"][early])
