import codecs
import json
import os
import shutil
import struct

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
    ids = sorted(["007", "=1+1", 'a,"b"', "-5", "-other", "+A1", "@SUM(1)", "銷售", "NA"])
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
    would_run = ["=1+1", "+cmd|x!A1", "+A1", "-other", "-2+3", "+44 20", "@SUM(1)"]
    harmless = ["-5", "+1.5", "-1e-3", "a-b", "@home", "https://example.org"]
    frame = pd.DataFrame({"id": [*would_run, *harmless]})
    assert csv_text(frame).split("\n")[1:-1] == [*(f"'{name}" for name in would_run), *harmless]
    write_table(frame, tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(id_, "s", None) for id_ in frame["id"]]


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@pytest.mark.parametrize(("name", "id_", "marked"), [("id", "北京", True), ("größe", "a", True), ("id", "a", False)])
def test_a_file_beyond_ascii_tells_excel_that_it_is_utf8(tmp_path, suffix, name, id_, marked):
    frame = pd.DataFrame({name: [id_]})
    write_table(frame, tmp_path / f"out{suffix}")
    assert csv_text(frame) == f"{name}\n{id_}\n"
    assert (tmp_path / f"out{suffix}").read_bytes() == (codecs.BOM_UTF8 if marked else b"") + csv_text(frame).encode()


def test_a_missing_label_stays_blank():
    assert csv_text(pd.DataFrame({"id": ["a", None], "y": [1, 2]})) == "id,y\na,1\n,2\n"


def test_a_workbook_keeps_every_digit_of_an_id(tmp_path):
    frame = pd.DataFrame({"long": [7, 1234567890123457], "barcode": [7, 999_999_999_999_999]})
    write_table(frame, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [("7", 7), ("1234567890123457", 999_999_999_999_999)]
    assert sheet["B3"].number_format == "0"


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
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_is_private_meanwhile(tmp_path, mode):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    with written_whole(path) as temporary:
        temporary.write_bytes(b"new")
        assert temporary.stat().st_mode & 0o777 == 0o600
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (mode, b"new")


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can make a file for another user")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_a_replaced_file_keeps_its_owner_and_group(tmp_path, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError

    (path := tmp_path / "out.csv").write_bytes(b"old and longer")
    os.chown(path, 1234, 5678)
    if not may_give_away:
        monkeypatch.setattr(shutil, "chown", refuse)
    write_table(pd.DataFrame({"y": [1]}), path)
    assert (path.stat().st_uid, path.stat().st_gid, path.read_bytes()) == (1234, 5678, b"y\n1\n")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Linux's access lists")
def test_a_replaced_file_keeps_its_access_list(tmp_path):
    # Each is a tag, permissions and an id: the owner writes, user 1234 reads, and the group and others do neither.
    entries = [(0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    (path := tmp_path / "out.csv").touch()
    try:
        os.setxattr(path, "system.posix_acl_access", access_list)
    except OSError:
        pytest.skip("this file system has no access lists")
    write_table(pd.DataFrame({"y": [1]}), path)
    assert os.getxattr(path, "system.posix_acl_access") == access_list


@pytest.mark.parametrize(("name", "message"), [("out.doc", "extension"), ("nowhere/out.csv", "no folder")])
def test_a_bad_destination_is_refused(tmp_path, name, message):
    with pytest.raises(OptionError, match=message):
        check_destination(tmp_path / name)
