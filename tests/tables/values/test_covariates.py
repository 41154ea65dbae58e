import pytest

from foretell.errors import DataError
from tests.tables.samples import long


def test_static_columns_are_one_value_a_series(read):
    frame = long().assign(area=[None, 5, 5, 5, 5, 5, *[9] * 6], region=["south"] * 6 + ["north"] * 6)
    panel = read(frame[::-1], static=["area", "region"]).panel
    assert panel.static.tolist() == [[5, 1], [9, 0]]
    assert panel.schema.static[1].categories == ("north", "south")
    with pytest.raises(DataError, match="'area' changes within series 'a'"):
        read(frame.fillna(4), static="area")
