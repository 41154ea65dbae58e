from dataclasses import replace

import numpy as np
import pytest

from foretell.core.history import History
from foretell.core.panel import Column, Panel


def cut_at(*lengths, values=range(10)):
    panel = Panel.of(np.array(values, float))
    columns = {"past": (Column("p"),), "known": (Column("k"),)}
    panel = replace(panel, past=panel.targets, known=panel.targets, schema=replace(panel.schema, **columns))
    return History.of(panel).cut(np.zeros(len(lengths), int), np.array(lengths), np.full(len(lengths), lengths[0]))


def test_only_known_columns_can_be_read_past_the_cutoff():
    history = cut_at(4)
    assert history.targets().values.max() == history.past().values.max() == history.window(9)[0, -1, 0] == 3
    np.testing.assert_array_equal(history.around_cutoff(1, 1).values, [[3, 3, 3], [np.nan, np.nan, 4]])
    assert np.isnan(history.around_cutoff(1, 1, known_ahead=False).values[1]).all()


def test_a_cutoff_cannot_move_later():
    assert cut_at(4).cut(np.array([0]), np.array([9]), np.array([9])).lengths.tolist() == [4]


def test_no_change_to_a_view_reaches_the_future():
    view = cut_at(4)
    with pytest.raises(TypeError):
        replace(view, lengths=view.lengths + 5)
    with pytest.raises(AttributeError):
        view.lengths = view.lengths + 5
    for array in (view.lengths, view.trained, view.series):
        with pytest.raises(ValueError, match="read-only"):
            array[0] += 5
    assert view.rewound(np.array([-5])).lengths.tolist() == [4]


def test_the_scale_comes_from_the_training_part():
    assert cut_at(3, 5, values=[0, 2, 4, 100, 900]).scale().tolist() == [[2], [2]]


def test_a_later_negative_value_does_not_lift_an_earlier_floor():
    assert cut_at(2, 3, values=[1, 0, -1]).never_negative().tolist() == [[True], [False]]
