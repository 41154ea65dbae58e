import numpy as np
import pandas as pd
import pytest
from scipy import stats

import foretell as ft
from foretell.evaluate.verdict import SURE, t_exceeds


def test_one_degree_of_freedom_asks_for_the_quantile_of_a_cauchy():
    assert not t_exceeds(124.5, 1, 2.8)
    assert t_exceeds(124.7, 1, 2.8)


@pytest.mark.parametrize("score", SURE.values())
@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 10, 29, 100, 5000])
def test_the_threshold_is_students_quantile(freedom, score):
    threshold = stats.t.isf(stats.norm.sf(score), freedom)
    factors = np.concatenate([np.linspace(-2, 3, 300), [0.9999, 1.0001]])
    assert [t_exceeds(factor * threshold, freedom, score) for factor in factors] == (factors > 1).tolist()


def with_slip(values, steps_ago):
    values = values.copy()
    values[-steps_ago] *= 1000
    return values


def verdict_on(values, model):
    return ft.forecast(values, 14, model=model, season=7).findings.verdict


@pytest.mark.parametrize("steps_ago", [1, 3, 10, 30])
def test_a_slip_in_the_held_out_part_does_not_turn_the_verdict(steps_ago):
    values = np.resize([100, 95, 95, 100, 115, 130, 80], 200) * np.random.default_rng(0).normal(1, 0.05, 200)
    clean = verdict_on(values, "Auto(effort='fast')")
    slipped = verdict_on(with_slip(values, steps_ago), "Auto(effort='fast')")
    assert slipped.kind == clean.kind == "better"
    assert slipped.gains == pytest.approx(clean.gains, abs=0.05)
    assert slipped.has_wild_values and not clean.has_wild_values
    assert slipped.error > 10 * clean.error


def test_a_baseline_that_repeats_a_slip_does_not_make_a_random_walk_look_foreseeable():
    values = 500 + np.random.default_rng(1).normal(size=200).cumsum()
    assert verdict_on(with_slip(values, 30), "Auto(effort='fast')").kind != "better"


def test_the_rare_sales_of_a_slow_seller_are_not_wild():
    values = 3.0 * (np.random.default_rng(2).random(400) < 0.04)
    assert not verdict_on(values, "intermittent").has_wild_values


def test_one_series_that_is_switched_on_does_not_turn_the_verdict_on_the_rest():
    rng = np.random.default_rng(1)
    days = pd.date_range("2024-01-01", periods=200)
    rows = (100 + 30 * (days.day_of_week.to_numpy() > 4)) * rng.normal(1, 0.05, (21, len(days)))
    rows[0, :180] = 5 + rng.integers(0, 2, 180) / 100
    table = pd.DataFrame({"shop": np.arange(21).repeat(len(days)), "day": np.tile(days, 21), "sales": rows.ravel()})
    assert "clearly beat" in ft.forecast(table, id="shop", effort="fast").summary
