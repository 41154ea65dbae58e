from dataclasses import replace

import numpy as np
import pytest

from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.errors import DataError, OptionError
from foretell.predict.evidence import prequential
from foretell.predict.split import holdout, rolling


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


@pytest.mark.parametrize("lengths", [(60,), (60,) * 12])
def test_a_cutoff_learns_only_from_what_every_series_had_shown_by_then(lengths):
    split = holdout(History.of(counting(*lengths)), 5, 100)

    def latest_known(known, views):
        return Forecast.point(np.full((len(views), 5, 1), np.fmax.reduce(known, axis=None, initial=-1)))

    latest = prequential(split.views, split.actual, latest_known).mean[:, 0, 0]
    assert (latest <= split.views.window(1)[:, 0, 0]).all()
    assert latest.max() > split.training.lengths.max()


def test_a_long_horizon_is_held_out_only_as_far_as_there_are_values():
    split = holdout(History.of(counting(3000)), 100_000, 1000)
    assert split.actual.shape == (64, 1001, 1)
    assert split.actual[0, :1000, 0].tolist() == list(range(2000, 3000))


def test_long_held_out_forecasts_have_fewer_cutoffs():
    assert holdout(History.of(counting(600_000)), 100_000, 1000).actual.shape == (3, 100_000, 1)
