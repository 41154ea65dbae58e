import json
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest

from foretell.errors import ForetellError, OptionError
from foretell.tables.files import TABLE_SUFFIXES, check_destination, written_whole
from foretell.tables.write import csv_text, write_table


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@pytest.mark.parametrize(("freq", "zone"), [("MS", None), ("h", None), ("h", "UTC")])
def test_what_is_written_reads_back_the_same(read, tmp_path, suffix, freq, zone):
    ids = sorted(["007", "=1+1", 'a,"b"', "-5", "@SUM(1)", "銷售", "NA"])
    index = pd.MultiIndex.from_product(
        [ids, pd.date_range("2024", periods=4, freq=freq, tz=zone)], names=["id", "when"]
    )
    frame = pd.DataFrame({"=y": np.tile([0.125, np.nan, -1e-9, 123456789.25], len(ids))}, index).reset_index()
    write_table(frame, tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(read(tmp_path / f"out{suffix}").frame, frame)


def test_csv_has_iso_dates_no_finer_than_needed_and_every_digit():
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-01-31", None]), "y": [0.1 + 0.2, np.nan], "ok": [True, False]})
    frame["at"] = pd.date_range("2024-10-27 02:00", periods=2, freq="h", tz="Europe/Paris", ambiguous=True)
    assert csv_text(frame).splitlines() == [
        "day,y,ok,at",
        "2024-01-31,0.30000000000000004,true,2024-10-27 02:00:00+02:00",
        ",,false,2024-10-27 02:00:00+01:00",
    ]
    assert csv_text(frame[:0]) == "day,y,ok,at\n"


def test_a_formula_stays_text_and_other_names_are_untouched(tmp_path):
    frame = pd.DataFrame({"id": ["=1+1", "+cmd|x!A1", "-5", "+44 20", "@home", "https://example.org"]})
    assert csv_text(frame).split("\n")[1:-1] == ["'=1+1", "'+cmd|x!A1", *frame["id"][2:]]
    write_table(frame, tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(id_, "s", None) for id_ in frame["id"]]


def test_json_has_null_for_what_it_cannot_hold(tmp_path):
    write_table(pd.DataFrame({"y": [np.nan, np.inf, 1.5]}), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == [{"y": None}, {"y": None}, {"y": 1.5}]


@pytest.mark.parametrize("failure", [OSError(28, "full"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    (path := tmp_path / "out.csv").write_bytes(b"old")
    with pytest.raises((ForetellError, KeyboardInterrupt)), written_whole(path) as temporary:
        temporary.write_bytes(b"half")
        raise failure
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    write_table(pd.DataFrame({"y": [1]}), path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "message"), [("out.doc", "extension"), ("nowhere/out.csv", "no folder")])
def test_a_bad_destination_is_refused(tmp_path, name, message):
    with pytest.raises(OptionError, match=message):
        check_destination(tmp_path / name)
