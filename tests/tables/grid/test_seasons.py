import numpy as np
import pytest


@pytest.mark.parametrize(
    ("season", "length", "noise"), [(4, 60, 0.2), (7, 200, 0.4), (12, 144, 0.2), (24, 700, 0.5), (52, 600, 0.3)]
)
def test_an_undated_series_gets_its_season_from_its_values(read, season, length, noise):
    steps = np.arange(length)
    values = np.sin(2 * np.pi * steps / season) + 0.02 * steps + np.random.default_rng(season).normal(0, noise, length)
    assert read(values).panel.seasons == (season,)
    assert read(values, season=5).panel.seasons == (5,)


def test_noise_and_random_walks_have_no_season(read):
    random = np.random.default_rng(0)
    series = [random.normal(size=size) for size in (30, 60, 200, 1000) for _ in range(8)]
    series += [values.cumsum() for values in series] + [np.ones(50), np.arange(50.0)]
    assert {read(values).panel.seasons for values in series} == {(1,)}
