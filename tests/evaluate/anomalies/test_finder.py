import numpy as np
import pandas as pd
import pytest

from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.task import Task
from foretell.evaluate.anomalies import KINDS
from foretell.evaluate.anomalies.finder import find_anomalies
from foretell.tables.options import ReadOptions
from foretell.tables.read import read_table

pytestmark = pytest.mark.filterwarnings("error")


def seasonal(length, period=24, noise=2.0, seed=0):
    wave = 30 * np.sin(2 * np.pi * np.arange(length) / period)
    return 100 + wave + np.random.default_rng(seed).normal(0, noise, length)


def search(*series, seasons=(24, 168), sensitivity="normal"):
    return find_anomalies(History.of(Panel.of(*series, seasons=seasons)), Task(horizon=1), sensitivity)


def flagged(values, **options):
    """The kind of each odd value, by its position."""
    found = search(values, **options)
    return {int(tick) - 1: KINDS[kind] for tick, kind in zip(found.ticks, found.kinds, strict=True)}


def search_table(frame, **options):
    history = History.of(read_table(frame, ReadOptions(**options)).panel)
    found = find_anomalies(history, Task(horizon=1))
    return found, (found.ticks - history.starts[0]).tolist()


@pytest.mark.parametrize("position", [0, 1, 500, 998, 999])
@pytest.mark.parametrize(("size", "kind"), [(20, "spike"), (-20, "dip"), (1e30, "spike")])
def test_one_wild_value_is_found_anywhere_and_has_no_echo(position, size, kind):
    values = seasonal(1000)
    values[position] += size
    assert flagged(values) == {position: kind}


def test_a_row_says_what_was_expected():
    values = seasonal(1000)
    values[510] += 40
    found = search(values)
    assert found.actual[0] == values[510]
    assert found.expected[0] == pytest.approx(130, abs=3)
    assert found.low[0] < found.expected[0] < found.high[0] < found.actual[0]
    assert found.scores[0] == pytest.approx((values[510] - found.expected[0]) / (found.high[0] - found.expected[0]))


@pytest.mark.parametrize("positions", [(500, 501, 505), (500, 524, 548), (300, 468), tuple(range(50, 1950, 127))])
def test_one_anomaly_does_not_hide_the_next(positions):
    values = seasonal(2000)
    values[list(positions)] += 18
    values[positions[0]] += 2000
    assert tuple(flagged(values)) == positions


@pytest.mark.parametrize("years", [3, 4, 12])
def test_a_monthly_spike_does_not_echo_a_year_later(years):
    steps = np.arange(12 * years)
    values = seasonal(len(steps), 12) * np.exp(0.008 * steps)
    values[17] *= 1.6
    assert flagged(values, seasons=(12,)) == {17: "spike"}


@pytest.mark.parametrize("steps", [1, 12, 72, 100])
@pytest.mark.parametrize("share", [0, 0.03])
def test_a_collapse_is_one_event_with_all_its_values(steps, share):
    values = seasonal(2000)
    values[900 : 900 + steps] *= share
    assert flagged(values) == dict.fromkeys(range(900, 900 + steps), "collapse")
    assert search(values).event_count == 1


def test_a_fall_to_nothing_shows_in_noise_that_hides_a_rise_as_large():
    values = 1000 * np.random.default_rng(0).lognormal(0, 0.3, 2000)
    values[700] = 5
    values[1400] = 2000
    assert flagged(values) == {700: "collapse"}


def test_an_outage_that_is_still_going_on_is_flagged_to_the_end():
    values = seasonal(2000)
    values[-400:] = 0
    assert set(range(1601, 2000)) <= set(flagged(values)) <= set(range(1600, 2000))
    assert search(values).expected[-300:] == pytest.approx(seasonal(2000, noise=0)[-300:], abs=10)


def test_a_stuck_value_is_found_although_it_is_in_range():
    values = 100 + np.random.default_rng(0).normal(0, 2, 1000)
    values[600:612] = values[600]
    assert flagged(values) == dict.fromkeys(range(601, 612), "stuck")


@pytest.mark.parametrize("size", [8, -8, 60])
@pytest.mark.parametrize("start", [300, 1200, 1800])
def test_a_shift_is_one_event_at_its_start(size, start):
    values = seasonal(2000)
    values[start:] += size
    found = flagged(values)
    assert "shift" in found.values()
    assert start <= min(found) <= start + 2
    assert search(values).event_count == 1


def test_a_spike_after_a_shift_is_judged_by_the_new_level():
    values = seasonal(2000)
    values[1000:] += 50
    values[1060] -= 25
    assert flagged(values) == {1000: "shift", 1001: "shift", 1002: "shift", 1060: "dip"}


def test_a_mild_slump_that_lasts_is_found():
    values = seasonal(3000)
    values[1500:1530] -= 6
    found = flagged(values)
    assert len(found) > 15
    assert set(found) <= set(range(1495, 1535))


def test_a_random_walk_has_its_slip_and_its_jump_found_and_nothing_else():
    values = 500 + np.cumsum(np.random.default_rng(0).normal(size=2000))
    values[600] += 12
    values[1400:] += 30
    assert flagged(values, seasons=(1,)) == {600: "spike", 1400: "shift", 1401: "shift", 1402: "shift"}


def test_seasonal_noise_has_under_one_false_event_in_ten_thousand_values():
    for length, period, seasons in [(3000, 24, (24, 168)), (400, 7, (7, 365)), (60, 12, (12,))]:
        series = [seasonal(length, period, seed=seed) for seed in range(60_000 // length)]
        assert search(*series, seasons=seasons).event_count <= 6


def habits():
    rng = np.random.default_rng(0)
    steps = np.arange(1500)
    job = 10 + rng.normal(size=1500)
    job[steps[10::24] + rng.integers(-2, 3, 63)] += 50
    return {
        "constant": np.full(1500, 7.5),
        "line": 3.0 * steps,
        "exact season": seasonal(1500, noise=0),
        "growth": np.exp(steps / 300) * (100 + rng.normal(0, 0.1, 1500)),
        "s-curve": 1000 / (1 + np.exp(-(steps - 1200) / 150)) + rng.normal(0, 0.1, 1500),
        "closed at night and at weekends": seasonal(1500) * (steps % 24 > 8) * (steps % 168 < 120),
        "rare sales": rng.poisson(0.05, 1500) * 6.0,
        "a job at about the same time": job,
        "list price": np.repeat(10 + rng.random(15), 100),
        "launched late": seasonal(1500) * (steps > 400),
    }


@pytest.mark.parametrize("name", habits())
def test_a_habit_is_no_anomaly(name):
    assert flagged(habits()[name]) == {}


@pytest.mark.parametrize("name", ["constant", "line", "exact season"])
def test_a_series_without_noise_has_its_slip_found(name):
    values = habits()[name]
    values[700] += 40
    assert flagged(values) == {700: "spike"}


def test_what_comes_every_year_on_a_date_is_expected():
    days = pd.date_range("2018-01-01", "2023-12-31")
    values = seasonal(len(days), 7)
    values[(days.month == 12) & (days.day == 25)] = 0
    values[1000] = 0
    assert search_table(pd.DataFrame({"day": days, "sales": values}))[1] == [1000]


def test_the_season_follows_the_local_clock():
    times = pd.date_range("2024-02-15", "2024-11-30", freq="h", tz="Europe/Berlin")
    values = 100 + 80 * (times.hour == 8) + np.random.default_rng(0).normal(0, 2, len(times))
    assert search_table(pd.DataFrame({"time": times, "load": values}))[1] == []


def test_what_a_known_column_explains_is_expected():
    frame = pd.DataFrame({"day": pd.date_range("2023-01-01", periods=500), "promo": 0, "sales": seasonal(500, 7)})
    promotions = [40, 110, 175, 260, 333, 401, 470]
    frame.loc[promotions, "promo"] = 1
    frame.loc[promotions[:-1], "sales"] += 60
    assert search_table(frame, target="sales")[1] == promotions[:-1]
    found, positions = search_table(frame, target="sales", known="promo")
    assert positions == [470]
    assert found.expected[0] == pytest.approx(frame["sales"][470] + 60, abs=12)


def test_other_series_change_nothing():
    values = seasonal(950)
    values[400] += 30
    values[600:640] = np.nan
    alone = search(values)
    among = search(seasonal(1000) * 1e9, values, seasonal(300), np.full(900, np.nan), np.ones(3))
    own = among.take(among.tracks == 1)
    assert (own.scores.tolist(), own.low.tolist()) == (alone.scores.tolist(), alone.low.tolist())
    assert len(among) == 1


def test_higher_sensitivity_finds_smaller_spikes():
    values = seasonal(3000, noise=1)
    values[[500, 1500, 2500]] = seasonal(3000, noise=0)[[500, 1500, 2500]] + [12, 6.3, 4.0]
    assert list(flagged(values, sensitivity="low")) == [500]
    assert list(flagged(values)) == [500, 1500]
    assert {500, 1500, 2500} <= set(flagged(values, sensitivity="high"))


@pytest.mark.parametrize("length", [1, 2, 7, 8, 9, 13, 25, 49])
def test_a_short_series_is_judged_from_eight_values(length):
    values = 100 + np.random.default_rng(0).normal(size=length)
    values[length // 2] = 900
    assert list(flagged(values, seasons=(12,))) == ([length // 2] if length >= 8 else [])
