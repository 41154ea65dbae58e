import numpy as np
import pytest

from foretell.errors import DataError
from foretell.tables.columns import read_numbers


def test_numbers_without_a_time_are_read_alike(tmp_path):
    path = tmp_path / "ranks.csv"
    path.write_text("Bestsellers\n\nrank;title;sales\n1;A;2.053,5\n5;B;\n11;C;1.041\n", encoding="utf-8")
    found = read_numbers(path)
    np.testing.assert_array_equal(list(found.columns.values()), [[1, 5, 11], [2053.5, np.nan, 1041]])
    assert list(read_numbers(path, ("sales",)).columns) == ["sales"]
    with pytest.raises(DataError, match="Did you mean 'sales'"):
        read_numbers(path, ("sale",))
