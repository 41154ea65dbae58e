import pandas as pd

from foretell.tables.opening import packing
from foretell.tables.read import read_table


def test_a_compact_table_is_read_again_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_LEAST_BYTES", 0)
    monkeypatch.setattr(packing, "_ROWS_AT_ONCE", 7)
    days = pd.date_range("2024", periods=20)
    frame = pd.DataFrame({"shop": ["a"] * 20 + ["b"] * 20, "day": [*days, *days], "sold": range(40)})
    frame.to_csv(tmp_path / "sales.csv", index=False)
    frame.to_parquet(tmp_path / "sales.parquet")
    for name in ("sales.csv", "sales.parquet"):
        table = read_table(tmp_path / name, compact=True)
        assert isinstance(table.opened.kept[0], packing.Packed)
        pd.testing.assert_frame_equal(read_table(table).frame, table.frame)
    assert not isinstance(read_table(frame, compact=True).opened.kept[0], packing.Packed)
