import numpy as np
import pytest

import foretell as ft


def test_logs_turn_steady_growth_into_a_line():
    frame = ft.forecast(2.0 ** np.arange(20), 2, model="drift", transform="log", level=None).frame
    assert frame["forecast"].tolist() == pytest.approx([2.0**20, 2.0**21])


@pytest.mark.parametrize("transform", ["log", "sqrt"])
def test_a_transform_is_undone_on_values_below_zero(transform):
    frame = ft.forecast([3.0, -7, 0, 5, -2], 1, model="naive", transform=transform).frame
    assert frame["forecast"].item() == pytest.approx(-2)


def test_the_cap_comes_from_the_training_part_and_leaves_the_actual_values():
    values = [1.0, 2, 3, 2, 1, 2, 500, 600, 700, 800, 900, 950, 990]
    result = ft.backtest(values, 1, model="naive", cap=30, test_size=7, level=None)
    assert result.frame["forecast"].tolist() == [2] + [60] * 6
    assert result.frame["actual"].tolist() == values[6:]
    assert any("capped" in note for note in result.notes)


def test_row_extremes_are_refused_by_a_model_that_cannot_read_them():
    with pytest.raises(ft.OptionError, match="--extremes"):
        ft.forecast(np.arange(30.0), model="theta", extremes=True)
