import numpy as np

from foretell.core.arrays.ragged import Ragged
from foretell.core.hierarchy import SUMMED, Hierarchy, column_sets

# State, shop and product. The shop of the second state has it to itself.
CODES = np.array([[state, shop, product] for state, shop in ((0, 0), (0, 1), (1, 2)) for product in (0, 1)])


def test_a_nested_column_is_never_kept_without_its_parent():
    kept = {tuple(np.flatnonzero(columns)) for columns in column_sets(CODES, 64)}
    assert kept == {(), (0,), (2,), (0, 1), (0, 2), (0, 1, 2)}
    assert column_sets(CODES, 5) is None


def test_a_name_and_its_code_are_one_column():
    assert len(column_sets(CODES[:, [1, 1, 2]], 64)) == 4


def test_a_subtotal_of_the_same_leaves_as_a_finer_series_is_a_repeat():
    hierarchy, codes = Hierarchy.of(CODES, column_sets(CODES, 64))
    assert codes[hierarchy.is_repeat].tolist() == [[1, SUMMED, SUMMED], [1, SUMMED, 0], [1, SUMMED, 1]]
    assert codes[hierarchy.total].tolist() == [SUMMED] * 3


def test_rows_are_added_by_their_ticks_and_a_gap_stays_a_gap():
    codes = np.array([[0], [1]])
    hierarchy, _ = Hierarchy.of(codes, column_sets(codes, 64))
    rows = Ragged(np.array([1, 2, np.nan, 0, 10, 20, 0, 40])[:, None], np.array([0, 4, 8]))
    sums = hierarchy.added_rows(rows, starts=np.array([5, 5, 6]))
    np.testing.assert_array_equal(sums.values[: sums.offsets[1], 0], [1, 12, np.nan, 0, 40])
    np.testing.assert_array_equal(sums.take(hierarchy.leaves).values, rows.values)
