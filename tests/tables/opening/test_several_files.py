from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foretell as ft

DAYS = pd.date_range("2024-01-01", "2024-03-31")
WHOLE = pd.DataFrame(
    {"day": DAYS.repeat(2), "shop": [1, 2] * len(DAYS), "sales": 1000.125 + 7.25 * np.arange(2 * len(DAYS))}
)
MONTHS = [month for _, month in WHOLE.groupby(WHOLE["day"].dt.month)]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(*frames, names="abcdefgh"):
    paths = [Path(f"{name}.csv") for name, _ in zip(names, frames, strict=False)]
    for path, frame in zip(paths, frames, strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_text(frame if isinstance(frame, str) else frame.to_csv(index=False), encoding="utf-8")
    return paths


def assert_whole(table, expected=WHOLE):
    pd.testing.assert_frame_equal(table.frame, ft.read(expected).frame, check_dtype=False)


STYLES = {
    "plain": lambda frame, path: frame.to_csv(path, index=False),
    "reordered": lambda frame, path: frame.iloc[::-1, ::-1].to_csv(path, index=False),
    "german": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "swiss": lambda frame, path: frame.assign(sales=frame["sales"].map("{:,.4f}".format)).to_csv(
        path, index=False, sep=";"
    ),
    "american": lambda frame, path: frame.to_csv(path, index=False, date_format="%m/%d/%Y"),
    "british": lambda frame, path: frame.to_csv(path, index=False, date_format="%d/%m/%Y"),
    "worded": lambda frame, path: frame.to_csv(path, index=False, sep="\t", date_format="%d %b %Y", encoding="utf-16"),
    "workbook": lambda frame, path: frame.to_excel(path.with_suffix(".xlsx"), index=False),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "dates": lambda frame, path: frame.assign(day=frame["day"].dt.date).to_parquet(path, index=False),
    "json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso"),
    "titled": lambda frame, path: path.write_text(f"Sales\n\n{frame.to_csv(index=False)}Total,,{frame['sales'].sum()}"),
}


@pytest.mark.parametrize("second", STYLES)
@pytest.mark.parametrize("first", ["plain", "german", "british", "workbook", "parquet"])
def test_files_saved_in_any_two_ways_are_the_table_that_they_came_from(first, second):
    for number, (month, style) in enumerate(zip(MONTHS, [first, second, first], strict=True)):
        STYLES[style](month, Path(f"sales-{number}.data"))
    assert_whole(ft.read("sales-*"))


def test_a_list_a_pattern_and_a_repeat_name_the_same_files():
    paths = saved(*MONTHS)
    for data in (paths, ("c.csv", "[ab].csv"), Path("?.csv"), ["*.csv", "./b.csv"], "**/*.csv"):
        table = ft.read(data)
        assert_whole(table)
        assert table.notes == ()
    assert (table.source, table.decisions["files"]) == ("a.csv + b.csv + c.csv", ["a.csv", "b.csv", "c.csv"])


def test_a_list_of_numbers_as_text_is_still_a_series():
    assert list(ft.read(["1.5", "n/a", "3"]).frame["value"].fillna(0)) == [1.5, 0, 3]


def test_a_real_name_is_no_pattern():
    saved(WHOLE, MONTHS[0], *MONTHS, names=["s[1]", "s1", "[x]/m [new] 1", "[x]/m [new] 2", "[x]/m [new] 3"])
    assert_whole(ft.read("s[1].csv"))
    assert_whole(ft.read("[x]/m [new] *.csv"))
    assert_whole(ft.read("[x]/*[1-3].csv"))


def test_a_pattern_passes_over_folders_hidden_files_and_locks():
    saved(WHOLE, "junk", "junk", "junk", names=["a", ".a", "~$a", "old.csv/a"])
    assert ft.read("*.csv").source == "a.csv"


def test_names_are_matched_whatever_their_case_and_a_header_may_be_left_out():
    shouting = MONTHS[1].rename(columns=str.upper)
    assert_whole(ft.read(saved(MONTHS[0], shouting, MONTHS[2].to_csv(index=False, header=False))))


def test_a_file_too_short_to_show_its_dates_or_numbers_is_read_as_the_others():
    days = pd.date_range("2024-03-01", "2024-03-14")
    texts = [f"day;sales\n{day:%d/%m/%Y};1.2{day:%d}{',0' if day.day == 9 else ''}\n" for day in days]
    table = ft.read(saved(*texts, names=range(20)))
    assert_whole(table, pd.DataFrame({"day": days, "sales": 1200.0 + days.day}))


def test_thousands_in_one_file_are_not_taken_for_the_decimals_of_another():
    paths = saved("day,sales\n2024-01-01,1200.5\n2024-01-02,1.25\n", "day;sales\n2024-01-03;1.250\n2024-01-04;987\n")
    assert list(ft.read(paths).frame["sales"]) == [1200.5, 1.25, 1250, 987]


def test_a_mark_for_missing_is_matched_as_it_is_written():
    paths = saved("day,sales\n2024-01-01,1.5\n", "day;sales\n2024-01-02;-7,5\n2024-01-03;2,5\n")
    assert list(ft.read(paths, missing="-7,5").frame["sales"].fillna(0)) == [1.5, 0, 2.5]


def test_a_unit_may_not_change_from_file_to_file():
    paths = saved("day,share\n2024-01-01,0.05\n2024-01-02,0.06\n", "day;share\n2024-01-03;5,5%\n2024-01-04;7%\n")
    with pytest.raises(ft.DataError, match=r"line 2 of b.csv.*another unit"):
        ft.read(paths)


def test_options_for_one_format_leave_the_others_alone():
    MONTHS[0].to_excel("a.xlsx", index=False, sheet_name="Sales")
    STYLES["german"](pd.concat(MONTHS[1:]), "b.csv")
    assert_whole(ft.read(["a.xlsx", "b.csv"], sheet="Sales", decimal=",", date_format="%d.%m.%Y"))


def test_wide_files_each_with_its_own_periods():
    wide = [month.pivot(index="shop", columns="day", values="sales").reset_index() for month in MONTHS]
    assert_whole(ft.read(saved(*wide)), WHOLE.rename(columns={"day": "time", "sales": "value"}))


def test_each_file_may_end_in_a_sum_and_alike_notes_are_one():
    texts = [f"Month {n}\n\n{m.to_csv(index=False)},,{m['sales'].sum()}\n" for n, m in enumerate(MONTHS)]
    table = ft.read(saved(*texts, "day,shop,sales\n", ""))
    assert_whole(table)
    assert table.notes[:2] == (
        "a.csv: Skipped 1 line above the table, starting with 'Month 0'. Likewise in 2 more files.",
        "d.csv: Skipped, as it has no rows of data. Likewise in 1 more file.",
    )


def test_an_encoding_is_noted_once():
    for month in (1, 2, 3):
        Path(f"{month}.csv").write_text(f"mois;Côte-Sainte-Catherine, données\n2024-0{month};5\n", encoding="cp1252")
    (note,) = ft.read("*.csv").notes
    assert note.startswith("Read 1.csv as cp1252") and note.endswith("Likewise in 2 more files.")


def test_undated_files_follow_each_other_with_their_numbers_in_order():
    saved(*(f"item,value\nx,{n}.1\nx,{n}.2\nTotal,99\n" for n in (1, 2, 10)), names=["p1", "p2", "p10"])
    assert list(ft.read("p*.csv").frame["value"]) == [1.1, 1.2, 2.1, 2.2, 10.1, 10.2]


def test_zones_may_differ():
    hours = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=96, freq="h", tz="UTC"), "load": range(96)})
    hours[:48].to_parquet("a")
    hours[48:].assign(time=hours["time"].dt.tz_convert("Asia/Tokyo")).to_csv(
        "b", index=False, date_format="%d.%m.%Y %H:%M%z"
    )
    assert_whole(ft.read(["a", "b"], timezone="UTC"), hours)
    hours[48:].assign(time=hours["time"].dt.tz_localize(None)).to_parquet("b")
    with pytest.raises(ft.DataError, match=r"row 1 of b.*a time with no zone, and row 1 of a has a time with a zone"):
        ft.read(["a", "b"])


def test_a_covariate_that_a_file_lacks_is_blank_there():
    table = ft.read(saved(MONTHS[0], MONTHS[1].assign(price=2.5)), target="sales", past="price")
    assert table.frame["price"].isna().sum() == len(MONTHS[0])
    assert "no 'price' in a.csv" in table.notes[0]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("column", ["day", "shop", "sales"])
@pytest.mark.parametrize("renamed", [False, True])
def test_a_file_that_lacks_a_column_in_use_is_refused(column, named, renamed):
    odd = MONTHS[2].rename(columns={column: "other"}) if renamed else MONTHS[2].drop(columns=column)
    options = {"time": "day", "id": "shop", "target": "sales"} if named else {}
    with pytest.raises(ft.DataError, match=rf"c.csv has no column '{column}'|no '{column}' in c.csv"):
        ft.fit(saved(MONTHS[0], MONTHS[1], odd), **options)


def test_rows_that_overlap_count_once_or_are_refused_if_they_differ():
    assert_whole(ft.read(saved(WHOLE[:100], WHOLE[80:])))
    stale = WHOLE[:100].assign(sales=WHOLE["sales"].mask(WHOLE.index == 98, 1.5))
    with pytest.raises(ft.DataError, match=r"line 20 of b.csv.*line 100 of a.csv.*--duplicates last"):
        ft.read(saved(stale, WHOLE[80:]))
    assert_whole(ft.read("*.csv", duplicates="last"))


@pytest.mark.parametrize("cuts", [[(0, 101), (100, 300)], [(0, 150), (50, 250), (101, 300)], [(0, 300), (0, 300)]])
def test_events_in_exports_that_overlap_are_not_added_twice(cuts):
    events = pd.DataFrame({"day": DAYS[:75].repeat(4), "units": [1, 1, 2, 5] * 75})
    events["units"] += np.arange(300) // 4
    table = ft.read(saved(*(events[start:stop] for start, stop in cuts)), duplicates="sum")
    assert_whole(table, events.groupby("day", as_index=False).sum())


def test_files_that_agree_by_chance_are_added_up():
    north = pd.DataFrame({"day": DAYS, "units": np.arange(91) % 3})
    south = north.assign(units=np.arange(91) % 4)
    assert_whole(ft.read(saved(north, south), duplicates="sum"), north.assign(units=north["units"] + south["units"]))


def test_each_file_may_be_a_series(tmp_path):
    paths = saved(*(rows.drop(columns="shop") for _, rows in WHOLE.groupby("shop")), names=["north", "south"])
    with pytest.raises(ft.DataError, match="--id file"):
        ft.read(paths)
    result = ft.forecast(paths, 1, id="file", model="naive")
    assert dict(result.frame[["file", "forecast"]].to_numpy()) == {"north": 2305.125, "south": 2312.375}
    result.save("model")
    assert list(ft.load("model").predict("south.csv").frame["file"]) == ["south"]


def test_files_of_one_name_are_told_apart_by_their_folders():
    saved(MONTHS[0], MONTHS[1].astype(str).replace("2024-02-03", "2024-02-31"), names=["jan/sales", "feb/sales"])
    with pytest.raises(ft.DataError, match=r"line 6 of feb/sales.csv"):
        ft.read("*/sales.csv")


def test_a_future_and_a_curve_may_be_several_files_too():
    saved(MONTHS[0], MONTHS[1][["day"]][::2], MONTHS[2][["day"]][::2], "x,y\n1,2\n2,4\n", "y,x\n6,3\n8,4\n")
    assert len(ft.forecast("a.csv", model="naive", future="[bc].csv").frame) == 120
    assert list(ft.fit_curve(["d.csv", "e.csv"]).frame["x"]) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ("x*.csv", "none fits it"),
        (["a.csv", "bb.csv"], "There is no file bb.csv. Did you mean 'b.csv'"),
        (["a.csv", "sqlite:///a.db"], "only DATA"),
        (["c.csv", "d.csv"], "d.csv is empty"),
    ],
)
def test_refusals(data, said):
    saved(*MONTHS[:2], "", "")
    with pytest.raises(ft.ForetellError, match=said):
        ft.read(data)
