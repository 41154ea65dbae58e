import numpy as np
import pandas as pd
import pytest

import foretell as ft
from foretell.errors import DataError
from foretell.report.record import track_scores
from foretell.report.tracks import Tracks

DAYS = pd.date_range("2024-01-01", periods=160)
WEEK = np.array([10.0, 20, 30, 40, 50, 60, 70])
QUICK = {"model": "seasonal-naive", "target": "sales"}


def shops(**lengths):
    frames = [pd.DataFrame({"shop": shop, "date": DAYS[:steps]}) for shop, steps in lengths.items()]
    frame = pd.concat(frames, ignore_index=True)
    return frame.assign(sales=WEEK[frame["date"].dt.day_of_week], price=frame["date"].dt.day % 5 + 1.0)


def ahead(names, places):
    return pd.MultiIndex.from_product([names, DAYS[places]], names=["shop", "date"]).to_frame(index=False)


def assert_for(result, rows):
    frame = result.frame
    assert frame[["shop", "date"]].to_numpy().tolist() == rows[["shop", "date"]].to_numpy().tolist()
    np.testing.assert_allclose(frame["forecast"], WEEK[frame["date"].dt.day_of_week], atol=3)


@pytest.mark.parametrize("model", ["seasonal-naive", "ets", "linear"])
def test_a_late_shop_is_forecast_for_the_same_dates_and_a_closed_one_is_named(model, tmp_path):
    result = ft.forecast(shops(a=20, b=100, c=100, d=98), 7, model=model, target="sales")
    assert_for(result, ahead(["b", "c", "d"], slice(100, 107)))
    assert any("ended" in note and "'a' (to 2024-01-20)" in note for note in result.notes)
    result.report(tmp_path / "page.html")
    assert "Forecast of sales in 3 series" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_backtest_leaves_no_series_out_for_having_ended():
    result = ft.backtest(shops(a=70, b=100, c=100), 7, test_size=42, **QUICK)
    assert set(result.frame["shop"]) == {"a", "b", "c"}
    assert not any("ended" in note for note in result.notes)


def test_the_page_scores_each_series_as_its_own_when_one_is_not_forecast(tmp_path):
    data = shops(a=100, b=100, c=100)
    data.loc[data["shop"] == "c", "sales"] += np.arange(100)
    result = ft.forecast(data, future=ahead(["b", "c"], slice(100, 107)), **QUICK)
    errors = track_scores(Tracks(result.findings), "seasonal-naive").errors
    assert errors[0] == 0 < errors[1]
    result.report(tmp_path / "page.html")


def test_a_saved_model_remembers_to_keep_ended_series(tmp_path):
    data = shops(a=20, b=100, c=100)
    ft.fit(data, 7, ended="keep", **QUICK).save(tmp_path / "model.foretell")
    saved = ft.load(tmp_path / "model.foretell")
    assert_for(saved.predict(data), ahead(["a", "b", "c"], slice(100, 107)))
    assert_for(saved.predict(data, ended="omit"), ahead(["b", "c"], slice(100, 107)))


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize(
    ("names", "places"),
    [(["a", "b"], slice(100, 107)), (["a", "b"], slice(125, 130)), (["b"], [102, 103, 110]), (["gone"], [101, 102])],
)
def test_a_future_gives_exactly_its_times(names, places, known):
    data = shops(a=100, b=100, gone=40)
    rows = ahead(names, places)
    future = rows.assign(price=2.0) if known else rows
    options = QUICK | {"model": "Regressed(model='seasonal-naive')"} if known else QUICK
    assert_for(ft.forecast(data, future=future[::-1], **options), rows)
    assert_for(ft.fit(data, 7, future=future, **options).predict(data, future=future), rows)


def test_times_alone_serve_every_live_series_across_blank_rows():
    data = shops(a=110, b=110, gone=40)
    data.loc[data["date"] >= DAYS[100], "sales"] = np.nan
    future = pd.DataFrame({"date": DAYS[110:120]})
    assert_for(ft.forecast(data, future=future, **QUICK), ahead(["a", "b"], slice(110, 120)))
    assert_for(ft.forecast(data, 3, future=future, **QUICK), ahead(["a", "b"], slice(110, 113)))


def test_a_late_series_gets_the_times_that_it_missed_if_they_are_asked_for():
    rows = pd.concat([ahead(["a"], slice(100, 105)), ahead(["b"], slice(98, 103))])
    assert_for(ft.forecast(shops(a=100, b=98), future=rows, **QUICK), rows)


def test_known_values_over_a_late_series_gap_add_no_rows():
    future = pd.concat([ahead(["a"], slice(100, 105)), ahead(["b"], slice(98, 105))]).assign(price=2.0)
    result = ft.forecast(shops(a=100, b=98), future=future, target="sales", model="linear")
    assert_for(result, ahead(["a", "b"], slice(100, 105)))


def test_a_total_is_of_the_times_asked_for():
    frame = ft.forecast(shops(a=100), future=ahead(["a"], [105, 111]), totals=True, **QUICK).frame
    assert list(frame["date"]) == [DAYS[111]]
    assert frame["forecast"].item() == pytest.approx(WEEK[0] + WEEK[6])


def test_known_columns_need_a_row_for_each_step_of_a_named_horizon():
    future = ahead(["a"], [100, 101, 103]).assign(price=2.0)
    with pytest.raises(DataError, match=r"cover 3 of the 4 steps.*first missing is at 2024-04-12"):
        ft.forecast(shops(a=100), 4, future=future, target="sales", model="linear")


def test_a_model_knows_its_ids_and_categories_however_they_are_typed():
    rng = np.random.default_rng(0)
    data = shops(North=120, South=120).assign(sky=rng.choice(["sun", "light rain"], 240))
    data["sales"] += rng.normal(0, 1, 240) - 8 * (data["sky"] != "sun") * (1 + (data["shop"] == "North"))
    future = ahead(["North", "South"], slice(120, 127)).assign(sky="light rain")
    model = ft.fit(data, future=future, target="sales", model="Regressed(model='ets')")
    shouted = data.assign(shop=data["shop"].str.upper(), sky=data["sky"].str.title())
    result = model.predict(shouted, future=future.assign(sky="LIGHT\u00a0rain"))
    assert list(result.frame["forecast"]) == list(model.predict().frame["forecast"])
    assert not any("wider" in note for note in result.notes)
