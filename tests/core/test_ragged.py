import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from foretell.core.arrays.ragged import Ragged, offsets_of

values = st.one_of(st.just(np.nan), st.integers(-50, 50).map(float))
panels = st.lists(st.lists(st.tuples(values, values), max_size=8), min_size=1, max_size=4)


def ragged(series):
    rows = np.array([row for each in series for row in each], dtype=float).reshape(-1, 2)
    return Ragged(rows, offsets_of(np.array([len(each) for each in series])))


@given(panels)
@settings(max_examples=60, derandomize=True, deadline=None)
def test_statistics_agree_with_pandas(series):
    ours = ragged(series)
    frames = [pd.DataFrame(each, columns=[0, 1], dtype=float) for each in series]
    np.testing.assert_allclose(ours.mean(), [frame.mean() for frame in frames])
    np.testing.assert_allclose(ours.std(), [frame.std(ddof=0) for frame in frames], atol=1e-9)
    np.testing.assert_allclose(ours.median(), [frame.quantile() for frame in frames])
    np.testing.assert_allclose(ours.reduce(np.fmin), [frame.min() for frame in frames])
    np.testing.assert_allclose(ours.mean_change(2), [frame.diff(2).abs().mean() for frame in frames])
    np.testing.assert_array_equal(ours.filled().values, np.concatenate([frame.ffill().bfill() for frame in frames]))


def test_rows_outside_a_series_are_missing_and_never_a_neighbours():
    ours = ragged([[(1, 1), (2, 2)], [(3, 3)]])
    np.testing.assert_array_equal(ours.at(np.array([[1]]), np.array([[-1, 0, 1]]))[0, :, 0], [np.nan, 3, np.nan])


def test_columns_split_into_series_in_order():
    split = ragged([[(1, 10), (2, 20)], [(3, 30)]]).split_columns()
    assert split.values[:, 0].tolist() == [1, 2, 10, 20, 3, 30]
    assert split.lengths.tolist() == [2, 2, 1, 1]
