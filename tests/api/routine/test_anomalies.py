import numpy as np
import pandas as pd
import polars as pl
import pytest

import foretell as ft

COLUMNS = ["actual", "expected", "low", "high", "score", "event", "kind"]


def servers():
    """A spike on 10 March in one, and a collapse over the last three hours in another."""
    times = pd.date_range("2024-03-01", "2024-03-31 23:00", freq="h")
    rng = np.random.default_rng(0)
    loads = {
        host: 50 + 20 * np.sin(2 * np.pi * times.hour.to_numpy() / 24) + rng.normal(size=len(times)) for host in "abc"
    }
    loads["a"][times == "2024-03-10 06:00"] += 25
    loads["c"][-3:] = [0.5, 0.2, 0.4]
    return pd.concat(pd.DataFrame({"host": host, "time": times, "load": load}) for host, load in loads.items())


def test_a_row_for_each_odd_value_and_a_number_for_each_event():
    result = ft.anomalies(servers())
    frame = result.frame
    assert list(frame) == ["host", "time", *COLUMNS]
    assert frame[["host", "event", "kind"]].to_numpy().tolist() == [["a", 1, "spike"], *[["c", 2, "collapse"]] * 3]
    assert frame["time"][0] == pd.Timestamp("2024-03-10 06:00")
    assert result.events[["host", "values"]].to_numpy().tolist() == [["c", 3], ["a", 1]]
    assert result.events["first"][0] == pd.Timestamp("2024-03-31 21:00")
    assert "Found 2 events (4 odd values) in 2 of the 3 series" in result.summary
    assert "a, 10 Mar 2024 06:00: a spike" in result.summary


@pytest.mark.parametrize(
    ("since", "rows"),
    [
        ("2024-03-10", 4),
        ("2024-03-10T07:00", 3),
        (pd.Timestamp("2024-03-31 22:00"), 2),
        ("2h", 2),
        ("1d", 3),
        ("1month", 4),
    ],
)
def test_since_keeps_the_later_rows_as_they_were(since, rows):
    frame = ft.anomalies(servers(), since=since).frame
    everything = ft.anomalies(servers()).frame
    assert frame["score"].tolist() == everything["score"].tolist()[-rows:]
    assert frame["event"][0] == 1


def test_a_series_that_fell_silent_is_named():
    result = ft.anomalies(servers().query("host != 'b' or time < '2024-03-29'"), since="1d")
    assert any("no value from 2024-03-31 00:00 on for 'b'" in note for note in result.notes)


def test_nothing_found_is_an_empty_table_that_can_be_written_and_drawn(tmp_path):
    result = ft.anomalies(pl.from_pandas(servers().query("host == 'b'").drop(columns="host")))
    assert (result.frame.columns, len(result.frame), len(result.events)) == (["time", *COLUMNS], 0, 0)
    assert "No anomalies" in result.summary
    for name in ("none.csv", "none.xlsx", "none.parquet", "none.json"):
        result.write(tmp_path / name)
    assert (tmp_path / "none.csv").read_text() == f"time,{','.join(COLUMNS)}\n"
    result.report(tmp_path / "none.html")
    assert result.plot().charts[0].caption == "No odd value."


def test_several_targets_and_a_column_that_has_one_of_our_names():
    wide = servers().pivot(index="time", columns="host", values="load").reset_index().rename(columns={"time": "event"})
    frame = ft.anomalies(wide, target="*").frame
    assert list(frame)[:2] == ["event_", "target"]
    assert frame["target"].tolist() == ["a", "c", "c", "c"]


def test_the_order_of_rows_and_the_workers_change_nothing():
    pd.testing.assert_frame_equal(
        ft.anomalies(servers().sample(frac=1, random_state=0), workers=2).frame,
        ft.anomalies(servers(), workers=1).frame,
    )


def test_the_plot_and_the_page_lead_with_the_farthest_event(tmp_path):
    result = ft.anomalies(servers())
    assert [chart.title for chart in result.plot().charts][:2] == ["c", "a"]
    assert result.plot(series="b").charts[0].title == "b"
    result.report(tmp_path / "page.html")
    assert "c: Collapse, 31 Mar 2024 21:00 to 31 Mar 2024 23:00" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": "max"}, "--sensitivity"),
        ({"since": "last night"}, "--since 'last night' must be a time"),
        ({"since": "5m"}, "--since '5m'"),
        ({"horizon": 3}, "no option 'horizon'"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(ft.OptionError, match=message):
        ft.anomalies(servers(), **options)
