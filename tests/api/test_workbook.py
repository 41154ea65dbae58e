from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import foretell as ft
from tests.sums import ALL, IDS, sales


def written(result, tmp_path):
    result.write(tmp_path / "plan.xlsx")
    return openpyxl.load_workbook(tmp_path / "plan.xlsx")


@pytest.fixture(scope="module")
def plan():
    return ft.forecast(sales(57), 6, model="theta", id=IDS, subtotals=True, per="quarter")


def test_the_first_sheet_is_the_table_with_formats_and_every_digit(plan, tmp_path):
    book = written(plan, tmp_path)
    assert book.sheetnames == ["Forecast", "By period", "Scores", "Scores by series", "Notes"]
    assert_frame_equal(
        pd.read_excel(tmp_path / "plan.xlsx", engine="openpyxl"), plan.frame, check_dtype=False, rtol=1e-14
    )
    sheet = book["Forecast"]
    assert sheet.freeze_panes == "A2"
    assert [cell.number_format for cell in sheet[2][3:6]] == ["yyyy-mm-dd", "#,##0.00", "#,##0"]
    assert ft.read(tmp_path / "plan.xlsx", target="forecast").panel.targets.values.size == len(plan.frame)


def test_the_periods_go_across_with_the_actual_sums_before_them(plan, tmp_path):
    sheet = written(plan, tmp_path)["By period"]
    parts, periods, total, *_ = sheet.values
    assert parts[3:] == ("Actual", None, None, None, "Forecast (mean)", None)
    assert periods == (*IDS, *pd.date_range("2023-10", periods=6, freq="QS"))
    assert sheet["D2"].number_format == '"Q4" yyyy'
    actual = sales(57).set_index("time")["units"].resample("QS").sum()[-4:]
    assert total[:3] == (ALL, ALL, ALL)
    assert total[3:] == pytest.approx([*actual, *plan.frame["forecast"][:2]])
    assert [row[0].font.bold for row in sheet.iter_rows(min_row=3)] == [
        ALL in row[:3] for row in list(sheet.values)[2:]
    ]


def test_the_scores_and_the_notes_are_the_results(plan, tmp_path):
    lines = [line for (line,) in written(plan, tmp_path)["Notes"].values]
    assert set(plan.notes) | {plan.summary.splitlines()[0]} <= set(lines)
    assert_frame_equal(
        pd.read_excel(tmp_path / "plan.xlsx", "Scores", engine="openpyxl"), plan.scores, check_dtype=False
    )


def test_totals_stand_beside_earlier_ones_that_do_not_overlap(tmp_path):
    _, periods, row = written(ft.forecast(ft.demo_data(), 12, model="naive", totals=True), tmp_path)["By period"].values
    assert periods[1:] == tuple(datetime(year, 12, 1) for year in range(1958, 1962))
    assert row == ("passengers", 4572, 5140, 5714, 12 * 432)


def test_series_with_their_own_ends_each_have_their_values_under_their_own_dates(tmp_path):
    table = pd.DataFrame({"id": np.repeat(["=a", "b"], 20), "year": np.r_[1950:1970, 2000:2020], "y": np.arange(40.0)})
    _, periods, *rows = written(ft.forecast(table, 1, model="naive", id="id"), tmp_path)["By period"].values
    assert [time.year for time in periods[1:]] == [1967, 1968, 1969, 2017, 2018, 2019, 1970, 2020]
    assert rows[0] == ("=a", 17, 18, 19, None, None, None, 19, None)


def test_a_backtest_has_its_scores_and_a_long_horizon_is_not_set_across(tmp_path):
    assert written(ft.backtest(ft.demo_data(), model="naive"), tmp_path).sheetnames == ["Backtest", "Scores", "Notes"]
    book = written(ft.forecast(np.arange(50.0), 1200, model="naive", backtest=False), tmp_path)
    assert book.sheetnames == ["Forecast", "Notes"]
    assert any("too many periods" in str(line) for line in book["Notes"].values)
