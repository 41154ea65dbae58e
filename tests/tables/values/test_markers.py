import numpy as np
import pytest

from tests.tables.samples import column, noted, values_of


@pytest.mark.parametrize("marker", [-200, -99.99, -9999, 9999])
def test_a_customary_marker_is_missing_unless_the_user_says_otherwise(read, marker):
    cells = [marker if index in (3, 25) else 10 + index % 7 for index in range(30)]
    table = read(column(cells))
    assert values_of(table) == [None if cell == marker else cell for cell in cells]
    assert noted(table, f"2 cells of {marker}")
    assert values_of(read(column(cells), missing="none")) == cells
    assert values_of(read(column(cells), missing=10))[:4] == [None, 11, 12, marker]


@pytest.mark.parametrize(
    "cells",
    [
        [5, 6, 7, 5, 6, -200, 7, 5],
        [120, -150, 40, -200, 90, -170, -200, 30],
        [*range(100, 9999, 200), 9999, 9999],
    ],
)
def test_a_customary_number_that_is_alone_or_among_its_like_is_a_value(read, cells):
    assert values_of(read(column(cells))) == cells


def test_late_values_have_no_say_in_markers_or_seasons(read):
    values = 20 + 5 * np.sin(np.arange(240) * np.pi / 6)
    values[[10, 50]] = -99.99
    poisoned = np.where(np.arange(240) < 120, values, 1e9)
    clean, dirty = read(values), read(poisoned)
    assert values_of(clean)[:120] == values_of(dirty)[:120]
    assert clean.panel.seasons == dirty.panel.seasons == (12,)
