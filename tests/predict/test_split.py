from dataclasses import replace

import numpy as np
import pytest

from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.errors import DataError, OptionError
from foretell.predict.split import cross_fitted, holdout, rolling


def counting(*lengths):
    return Panel.of(*(np.arange(length) for length in lengths))


@pytest.mark.parametrize("size", [48, "48", "33%", 0.33])
def test_the_test_part_is_steps_or_a_share(size):
    assert rolling(History.of(counting(144)), 12, size).views.lengths.tolist() == [96, 108, 120, 132]


def test_every_test_value_is_scored_once_when_horizons_do_not_divide_it():
    actual = rolling(History.of(counting(30)), 4, 10).actual
    assert actual[~np.isnan(actual)].tolist() == list(range(20, 30))


def test_series_side_by_side_share_their_cutoffs():
    panel = replace(counting(40, 38, 20), starts=np.array([1, 1, 21]))
    split = rolling(History.of(panel), 4, 4)
    assert split.views.cutoffs.tolist() == [36, 36, 36]
    assert not split.notes


def test_series_of_different_periods_have_their_own_cutoffs():
    split = rolling(History.of(replace(counting(40, 40), starts=np.array([1, 101]))), 4, 4)
    assert split.views.cutoffs.tolist() == [36, 136]
    assert "own cutoffs" in split.notes[0]


@pytest.mark.parametrize(
    ("size", "error"), [(30, DataError), ("half", OptionError), (0, OptionError), ("100%", OptionError)]
)
def test_a_test_size_that_cannot_be_used_is_refused(size, error):
    with pytest.raises(error, match="--test-size"):
        rolling(History.of(counting(30)), 4, size)


@pytest.mark.parametrize("lengths", [(60,), (30,) * 12])
def test_no_cross_fitted_cell_learns_from_its_own_value(lengths):
    panel = Panel.of(*(1000 * k + np.arange(length) for k, length in enumerate(lengths)))
    split = holdout(History.of(panel), 5, 100)
    peeked = cross_fitted(split.views, split.actual, 3, lambda seen: Forecast.point(1.0 * np.isin(split.actual, seen)))
    assert not peeked.mean.any()
