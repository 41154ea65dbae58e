"""What every registered model must do, as far as the abilities that it declares go.

Compiling a network costs more than training it, so the cases stand side by side in one table, and each model is fitted
to only three shapes of table. Run one model with `-k`.
"""

import multiprocessing
import pickle
import random
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import foretell as ft
from foretell.catalog import CLASSES, PRESETS, parse
from tests.serving import forecast_from

pytestmark = pytest.mark.filterwarnings("error")

LENGTH, HORIZON, MOST_STEPS = 96, 6, 200
MONTHS = pd.date_range("2010-01", periods=LENGTH + HORIZON, freq="MS")
WAVE = np.sin(2 * np.pi * np.arange(LENGTH + HORIZON) / 12)
BOUNDS = ["lo95", "lo80", "forecast", "hi80", "hi95"]
COVARIATES = {"known": ["price", "weather"], "past": "visits", "static": "kind"}
# For classes that cannot be made without being told what to hold. Each wrapper goes around each of INSIDE.
WRAPPERS = {"Prepared": "Prepared(model={}, transform='sqrt')", "Regressed": "Regressed(model={})"}
INSIDE = {"ensemble": "Ensemble(members=('ets', 'theta'))", "network": "ResidualMLP(networks=1)"}
HOLDERS = {"Ensemble": "Ensemble(members=('ets', 'drift'))"}


def specs():
    named = {entry.name for entry in PRESETS.values()}
    for name, entry in (PRESETS | {name: CLASSES[name] for name in CLASSES if name not in named}).items():
        if name in WRAPPERS:
            yield from ((f"{name}-{kind}", WRAPPERS[name].format(inner)) for kind, inner in INSIDE.items())
        elif not entry.module.startswith(("curves.", "nn.")):  # these forecast no series
            yield name, HOLDERS.get(name, name)


def registered():
    for name, spec in specs():
        marks = [pytest.mark.xdist_group(f"conformance-{name}")]
        if "chronos" in name:
            marks.append(pytest.mark.chronos)
        yield pytest.param(spec, id=name, marks=marks)


@pytest.fixture(scope="module", params=list(registered()))
def model(request):
    return shortened(parse(request.param))


def shortened(model):
    """As registered, but with at most two networks, trained for fewer steps."""
    if hasattr(model, "model"):
        return replace(model, model=shortened(model.model))
    training = getattr(model, "training", None)
    if training is None or training.epochs:
        return model
    if getattr(model, "networks", None):
        model = replace(model, networks=min(model.networks, 2))
    return replace(model, training=replace(training, steps=min(training.steps or MOST_STEPS, MOST_STEPS)))


def gallery():
    """Monthly series that end together. Those named after `sine` hold its values, changed as the name says."""
    rng, steps = np.random.default_rng(0), np.arange(LENGTH)

    def noise(size):
        return rng.normal(0, size, LENGTH)

    def sine_with(value, rows):
        return np.where(np.isin(steps, rows), value, sine)

    sine, holes = 10 + WAVE[:LENGTH] + noise(0.03), [40, 41, 42, 43, 44, 78, 79, 80, 88]
    series = {
        "sine": sine,
        "sine + 1e9": sine + 1e9,
        "sine * 1e-9": sine * 1e-9,
        "sine * 1e12": sine * 1e12,
        "sine, rows absent": sine_with(np.nan, holes),
        "sine, NaN in the middle": sine_with(np.nan, holes),
        "sine, inf in the middle": sine_with(np.inf, holes),
        "sine, NaN at the start": sine_with(np.nan, range(7)),
        "sine, NaN at the end": sine_with(np.nan, range(LENGTH - 2, LENGTH)),
        "only NaN": np.full(LENGTH, np.nan),
        "constant": np.full(LENGTH, 7.25),
        "zeros": np.zeros(LENGTH),
        "jump at the end": np.where(steps == LENGTH - 1, 100.0, 0),
        "jump that stays": np.where(steps >= LENGTH - 5, 100.0, 0),
        "trend": 50 + 2 * steps + noise(0.3),
        "falling sales": np.maximum(188 - 2 * steps + noise(4), 0).round(),
        "rare sales": rng.poisson(0.4, LENGTH).astype(float),
        "negative prices": 3 - 0.1 * steps + noise(0.5),
        "1 point": sine[-1:],
        "2 points": sine[-2:],
        "5 points": sine[-5:],
        "007": 100 + noise(2).cumsum(),
        "7": 200 + noise(5),
        "NA": 300 + 20 * WAVE[:LENGTH] + steps + noise(2),
    }
    frames = [pd.DataFrame({"item": k, "month": MONTHS[LENGTH - len(y) : LENGTH], "y": y}) for k, y in series.items()]
    table = pd.concat(frames, ignore_index=True)
    return table[(table["item"] != "sine, rows absent") | table["y"].notna()]


def shops():
    """Two targets, and covariates of every kind."""
    rng, shape = np.random.default_rng(1), (4, LENGTH)
    price = rng.uniform(1, 3, shape)
    columns = {
        "shop": np.repeat(list("abcd"), LENGTH),
        "month": np.tile(MONTHS[:LENGTH], 4),
        "sales": 100 + 5 * WAVE[:LENGTH] - 20 * price + rng.normal(size=shape),
        "returns": 20 + rng.normal(size=shape),
        "price": price,
        "weather": rng.choice(["rain", "sun"], shape),
        "visits": rng.normal(500, 50, shape),
        "kind": np.repeat(["town", "town", "mall", "mall"], LENGTH),
    }
    return pd.DataFrame({name: np.ravel(values) for name, values in columns.items()})


GALLERY, SHOPS = gallery(), shops()


def roles_taken(model):
    abilities = model.abilities
    return COVARIATES if abilities.covariates else {"known": COVARIATES["known"]} if abilities.known else {}


def backtest_of_shops(table, model):
    return ft.backtest(table, 1, model=model, test_size=8, id="shop", target=["sales", "returns"], **roles_taken(model))


def by_item(result):
    return {item: rows[BOUNDS] for item, rows in result.frame.groupby("item")}


def only(item):
    return GALLERY[GALLERY["item"] == item]


def assert_sound(frame):
    bounds = frame[BOUNDS].to_numpy()
    assert np.isfinite(bounds).all()
    assert (np.diff(bounds) >= 0).all()


@pytest.fixture(scope="module")
def result(model):
    return ft.forecast(GALLERY, HORIZON, model=model, workers=1)


@pytest.fixture(scope="module")
def forecasts(result):
    return by_item(result)


@pytest.fixture(scope="module")
def backtest(model):
    return backtest_of_shops(SHOPS, model)


@pytest.fixture(scope="module")
def far_ahead(model):
    """The trend by itself, since weights that are shared with the gallery's many sines repeat last year instead."""
    return ft.forecast(only("trend")[["month", "y"]].tail(40), 48, model=model).frame


@pytest.fixture(scope="module")
def new_process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield process


def test_every_series_with_a_value_gets_a_finite_ordered_forecast_under_its_own_id(result):
    assert_sound(result.frame)
    dates = result.frame.groupby("item")["month"].apply(list).to_dict()
    assert dates == {item: list(MONTHS[LENGTH:]) for item in set(GALLERY["item"]) - {"only NaN"}}


def test_a_series_with_no_value_is_named_and_inf_is_reported(result):
    assert any("only NaN" in note for note in result.notes)
    assert any("infinit" in note.lower() for note in result.notes)


def test_a_constant_continues(forecasts):
    assert_allclose(forecasts["constant"]["forecast"], 7.25, atol=1e-6)
    assert_allclose(forecasts["zeros"]["forecast"], 0, atol=1e-6)


def test_one_jump_after_zeros_does_not_run_away(forecasts):
    for item in ("jump at the end", "jump that stays"):
        assert forecasts[item]["forecast"].between(0, 300).all(), item


def test_the_forecast_scales_with_the_series(forecasts):
    assert_allclose(forecasts["sine * 1e-9"] / 1e-9, forecasts["sine"], atol=1e-3)
    assert_allclose(forecasts["sine * 1e12"] / 1e12, forecasts["sine"], atol=1e-3)


def test_the_forecast_shifts_with_the_series(forecasts):
    # Not exactly: a multiplicative season or error depends on the level.
    assert_allclose(forecasts["sine + 1e9"]["forecast"] - 1e9, forecasts["sine"]["forecast"], atol=0.1)


def test_gaps_do_not_shift_the_season(model, forecasts):
    if not model.abilities.season:
        pytest.skip("declares no season")
    for item in ("sine", "sine, rows absent", "sine, NaN at the start", "sine, NaN at the end"):
        # A season that is one step out of place would be 0.33 away.
        assert np.abs(forecasts[item]["forecast"] - 10 - WAVE[LENGTH:]).mean() < 0.2, item


def test_absent_rows_nan_and_inf_are_the_same_gap(forecasts):
    assert_allclose(forecasts["sine, rows absent"], forecasts["sine, NaN in the middle"], atol=1e-4)
    assert_allclose(forecasts["sine, inf in the middle"], forecasts["sine, NaN in the middle"], atol=1e-4)


def test_gaps_and_short_series_keep_their_level(forecasts):
    for item in forecasts:
        if item.startswith("sine,") or "point" in item:
            assert forecasts[item]["forecast"].between(6, 14).all(), item


def test_only_a_series_that_has_been_negative_is_forecast_below_zero(model, forecasts):
    assert {item for item, bounds in forecasts.items() if bounds.min(axis=None) < 0} <= {"negative prices"}
    if model.abilities.negatives:
        assert (forecasts["negative prices"]["forecast"] < -3).all()


def test_quantiles_in_any_order_are_ordered_and_wider_further_out(result):
    frame = result.forecaster.predict(quantiles=[0.9, 0.001, 0.5, 0.999, 0.025, 0.1, 0.975]).frame
    quantiles = frame.filter(regex=r"^q0")
    assert list(quantiles) == ["q0.001", "q0.025", "q0.1", "q0.5", "q0.9", "q0.975", "q0.999"]
    assert (np.diff(quantiles) >= 0).all()
    assert (np.diff(quantiles[frame["item"] == "7"]) > 0).all()
    assert_allclose(frame[["q0.025", "q0.1", "q0.5", "q0.9", "q0.975"]], result.frame[BOUNDS], rtol=1e-9)


def test_a_series_is_forecast_the_same_alone_as_among_others(result, forecasts):
    for item in ("007", "sine, rows absent", "5 points"):
        alone = result.forecaster.predict(only(item)).frame
        assert_allclose(alone[BOUNDS], forecasts[item], rtol=1e-4, err_msg=item)


def test_new_ids_may_be_numbers_or_text(result):
    table = GALLERY[GALLERY["item"].isin(["007", "7", "NA"])]
    numbers = {"007": 10, "7": 9, "NA": 100}  # which sort in another order as text
    numbered = by_item(result.forecaster.predict(table.assign(item=table["item"].map(numbers))))
    named = by_item(result.forecaster.predict(table.assign(item="new " + table["item"])))
    for item, number in numbers.items():
        assert_allclose(numbered[number], named[f"new {item}"], rtol=1e-5)


def test_the_forecast_follows_a_much_higher_level(result):
    frame = result.forecaster.predict(only("sine").assign(y=lambda rows: rows["y"] + 1000)).frame
    assert frame["forecast"].between(1006, 1014).all()


def test_the_same_seed_gives_the_same_bits_whatever_the_rows_order_and_the_workers(model, result):
    import jax

    def callers_state():
        return random.getstate(), pickle.dumps(np.random.get_state()), dict(jax.config.values)  # noqa: NPY002

    before = callers_state()
    shuffled = GALLERY.sample(frac=1, random_state=0).astype({"item": "category"})
    again = ft.forecast(shuffled, HORIZON, model=model, workers=3)
    assert callers_state() == before
    assert_frame_equal(again.frame.astype({"item": "str"}), result.frame, check_exact=True)
    assert_frame_equal(again.scores, result.scores, check_exact=True)


def test_a_saved_model_gives_the_same_bits_in_a_new_process(result, new_process, tmp_path):
    result.save(tmp_path / "model.foretell")
    loaded = new_process.submit(forecast_from, tmp_path / "model.foretell", GALLERY).result()
    assert_frame_equal(loaded, result.frame, check_exact=True)


def test_a_loaded_model_saves_the_same_bytes_and_trains_on_as_the_original_would(result, tmp_path):
    result.save(tmp_path / "first")
    loaded = ft.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()
    updated = loaded.update(GALLERY).predict().frame
    assert_sound(updated)
    assert_frame_equal(updated, result.forecaster.update(GALLERY).predict().frame, check_exact=True)


def test_nothing_after_a_cutoff_reaches_its_forecast(model, backtest):
    # Two shops are poisoned from the first cutoff on, which would reach training, and two from later cutoffs.
    last_clean = {"a": MONTHS[LENGTH - 9], "b": MONTHS[LENGTH - 9], "c": MONTHS[LENGTH - 6], "d": MONTHS[LENGTH - 2]}
    table = SHOPS.copy()
    table.loc[table["month"] > table["shop"].map(last_clean), ["sales", "returns", "visits"]] = 1e9
    clean, poisoned = backtest.frame, backtest_of_shops(table, model).frame
    unreached = clean["cutoff"] <= clean["shop"].map(last_clean)
    assert unreached.sum() == 2 * (1 + 1 + 4 + 8)
    assert (poisoned["actual"] == 1e9).any()
    assert_frame_equal(poisoned.loc[unreached, BOUNDS], clean.loc[unreached, BOUNDS], check_exact=True)


def test_one_step_of_several_targets(backtest):
    frame = backtest.frame
    assert_sound(frame)
    assert len(frame) == 4 * 2 * 8
    assert frame.loc[frame["target"] == "returns", "forecast"].between(12, 28).all()
    assert frame.loc[frame["target"] == "sales", "forecast"].between(25, 100).all()


def test_covariates_are_used_and_saved_or_else_refused(model, backtest, tmp_path):
    for role in COVARIATES.keys() - roles_taken(model):
        with pytest.raises(ft.OptionError, match="cannot use the column"):
            ft.forecast(SHOPS, 1, model=model, id="shop", target="sales", **{role: COVARIATES[role]})
    if not roles_taken(model):
        return
    backtest.save(tmp_path / "model.foretell")
    loaded, sales = ft.load(tmp_path / "model.foretell"), {}
    for price in (1.2, 2.8):
        future = pd.DataFrame({"shop": list("abcd"), "month": MONTHS[LENGTH], "price": price, "weather": "unseen"})
        frame = loaded.predict(SHOPS, future=future).frame
        assert_sound(frame)
        assert_frame_equal(frame, backtest.forecaster.predict(SHOPS, future=future).frame, check_exact=True)
        sales[price] = frame.loc[frame["target"] == "sales", "forecast"].mean()
    assert sales[1.2] > sales[2.8] + 3  # a tenth of the true effect, after so little training


def test_a_horizon_longer_than_the_history(far_ahead):
    assert_sound(far_ahead)
    assert len(far_ahead) == 48
    assert far_ahead["forecast"].between(100, 500).all()


def test_a_steady_trend_passes_the_largest_value_seen(model, far_ahead):
    if not model.abilities.trend:
        pytest.skip("declares no trend")
    assert (far_ahead["forecast"][2:] > only("trend")["y"].max()).all()
