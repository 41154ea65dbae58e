"""Series that run ahead of others."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import foretell as ft
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.models.related.leads import Leads

LAG = 5
DAYS = 500


def orders_and_deliveries(memory=0.9, seed=0):
    rng = np.random.default_rng(seed)
    orders = 200 + 10 * lfilter([1], [1, -memory], rng.normal(size=DAYS + LAG))
    deliveries = 0.5 * orders[:-LAG] + rng.normal(size=DAYS)
    times = pd.date_range("2023-01-01", periods=DAYS)
    return pd.DataFrame({"t": times, "orders": orders[LAG:], "deliveries": deliveries})


def long(table):
    return table.melt("t", var_name="id", value_name="y")


def backtest(table, **options):
    return ft.backtest(table, LAG, model=ft.Auto(effort="fast"), test_size=100, **options).frame


@pytest.mark.parametrize("memory", [0.0, 0.9, 1.0])
@pytest.mark.parametrize("as_targets", [False, True])
def test_a_follower_is_forecast_from_its_leader(memory, as_targets):
    table = orders_and_deliveries(memory)
    frame = backtest(table, target=["orders", "deliveries"]) if as_targets else backtest(long(table))
    together = frame[frame["target" if as_targets else "id"] == "deliveries"]
    alone = backtest(table, target="deliveries")

    def error(rows):
        return (rows["actual"] - rows["forecast"]).abs().mean()

    assert error(together) < 0.5 * error(alone)
    assert (together["hi80"] - together["lo80"]).mean() < 0.7 * (alone["hi80"] - alone["lo80"]).mean()
    assert together["actual"].between(together["lo80"], together["hi80"]).mean() > 0.68


def test_nothing_of_the_leader_after_the_cutoff_is_read():
    table = orders_and_deliveries()
    poisoned = table.copy()
    poisoned.loc[DAYS - 50 :, "orders"] += 500
    clean, dirty = (backtest(long(each)) for each in (table, poisoned))
    early = clean["cutoff"] < table["t"][DAYS - 50]
    np.testing.assert_array_equal(clean["forecast"][early], dirty["forecast"][early])


def test_it_is_named_and_saved_and_an_absent_leader_is_missed(tmp_path):
    table = long(orders_and_deliveries())
    result = ft.forecast(table, LAG, effort="fast")
    assert any("'deliveries' follows 'orders' by 5 steps" in note for note in result.notes)
    result.save(tmp_path / "model.foretell")
    loaded = ft.load(tmp_path / "model.foretell")
    pd.testing.assert_frame_equal(loaded.predict(table).frame, result.frame)

    alone = loaded.predict(table[table["id"] == "deliveries"])
    assert any("less sure without them" in note and "'orders'" in note for note in alone.notes)
    assert (alone.frame["hi80"] - alone.frame["lo80"] > (result.frame["hi80"] - result.frame["lo80"])[:LAG]).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_shared_trend_season_luck_or_event_is_no_lead(seed):
    rng = np.random.default_rng(seed)
    steps = np.arange(400)
    shared = 0.2 * steps + 10 * np.sin(steps * 2 * np.pi / 7) + rng.normal(size=400).cumsum()
    rows = shared + rng.standard_t(3, (20, 400))
    rows[0, 100] += 200
    rows[1, 103] += 200
    assert not Leads.learn(History.of(Panel.of(*rows, seasons=(7,)))).names


def test_a_lead_that_the_model_already_foresees_loses_its_trust():
    table = orders_and_deliveries()
    whole = History.of(Panel.of(table["orders"], table["deliveries"]))
    cutoffs = np.arange(400, 490, LAG)
    views = whole.cut(np.repeat([0, 1], len(cutoffs)), np.tile(cutoffs, 2), np.full(2 * len(cutoffs), 400))
    leads = Leads.learn(views.training()[0])
    assert leads.trust.max() == 1
    assert leads.validated(views, np.zeros((len(views), LAG, 1))).trust.max() < 0.2


def test_shards_keep_a_follower_beside_its_leader(monkeypatch):
    table = long(orders_and_deliveries())
    whole = backtest(table)
    monkeypatch.setattr("foretell.predict.predictor.SHARD_CELLS", 7 * LAG)
    pd.testing.assert_frame_equal(backtest(table), whole, rtol=1e-4)
