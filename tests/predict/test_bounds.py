import numpy as np
import pandas as pd
import pytest

import foretell as ft
from tests.everyday import forecast, generator, noted, table, times, weekly_pattern

BOUNDS = ["lo95", "lo80", "forecast", "hi80", "hi95"]
DAYS = times("2024-06-30", 200)


def hotel():
    return table(DAYS, weekly_pattern(DAYS), 0.1).assign(y=lambda rows: rows["y"].round().clip(upper=250))


@pytest.mark.parametrize("model", ["Auto(effort='fast')", "theta"])
def test_a_capacity_that_is_hit_again_and_again_is_kept(model):
    result = forecast(hotel(), model=model)
    assert result.frame["hi95"].max() == 250
    assert noted(result, "capped at 250", "--ceiling none")


def test_the_ceiling_can_be_lifted_or_set():
    assert forecast(hotel(), model="theta", ceiling="none").frame["hi95"].max() > 250
    assert forecast(hotel(), model="theta", ceiling=180).frame[BOUNDS].max(axis=None) == 180
    assert forecast(hotel(), 7, model="theta", totals=True).frame["hi95"].item() <= 7 * 250


def test_a_floor_above_the_ceiling_is_refused():
    with pytest.raises(ft.OptionError, match="--floor 5 is above --ceiling 2"):
        forecast(hotel(), floor=5, ceiling=2)


def test_counts_that_merely_end_somewhere_have_no_ceiling():
    rng = generator()
    items = [
        pd.DataFrame({"t": DAYS, "y": rng.poisson(rate, 200), "item": f"i{rate}"}) for rate in np.arange(1, 200) / 20
    ]
    bounds = forecast(pd.concat(items), model="naive").findings.prediction.bounds
    assert np.isfinite(bounds.ceilings).mean() < 0.02


@pytest.mark.parametrize("model", ["Auto(effort='fast')", "seasonal-naive", "ets"])
@pytest.mark.parametrize(("length", "rate"), [(200, 30), (200, 0.5), (30, 1)])
def test_a_running_total_never_falls(model, length, rate):
    totals = 1000 + generator().poisson(rate, length).cumsum()
    frame = forecast(totals, 10, model=model, season=7).frame
    assert (np.diff(frame[BOUNDS], axis=0, prepend=totals[-1]) >= 0).all()


def test_a_few_years_of_steady_growth_may_still_end():
    values = 100 + (3 + generator().normal(0, 0.8, 20)).cumsum()
    assert not forecast(values, 3, model="naive").findings.prediction.bounds.running.any()


def test_a_slip_at_the_end_of_a_running_total_is_no_floor():
    totals = 1000.0 + generator().poisson(20, 100).cumsum()
    assert forecast(np.append(totals, 10 * totals[-1]), 3).frame["forecast"].max() < 1.1 * totals[-1]


def test_a_slip_does_not_lift_a_capacity():
    data = hotel()
    data.loc[90, "y"] = 2500
    assert forecast(data).frame["hi95"].max() == 250
