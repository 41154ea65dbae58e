import numpy as np
import pandas as pd

import foretell as ft


def lead_of(result):
    ranking = result.findings.ranking
    return ranking.lead(*ranking.models[:2]).kind


def panel(rows):
    count, length = rows.shape
    return pd.DataFrame(
        {
            "shop": np.arange(count).repeat(length),
            "day": np.tile(pd.date_range("2024", periods=length), count),
            "sales": rows.ravel(),
        }
    )


def test_the_winner_is_named_and_the_scores_keep_the_order_given():
    result = ft.backtest(ft.demo_data(), models=["drift", "ets", "theta"], level=None)
    scores = result.scores
    assert scores["model"].tolist()[:3] == ["drift", "ets", "theta"]
    assert scores["rank"].tolist() == scores["mase"].rank().tolist()
    assert result.winner == scores.sort_values("mase")["model"].iloc[0] == "theta"
    assert "Winner: theta. Its MASE is 23% below that of ets, a lead that could be chance." in result.summary
    assert result.summary.index("theta:") < result.summary.index("ets:") < result.summary.index("drift:")
    assert [chart.title.partition(":")[0] for chart in result.plot().charts] == ["drift", "ets", "theta"]


def test_a_winner_that_a_baseline_beat_is_said_to_be_so():
    result = ft.backtest(ft.demo_data(), models=["naive", "drift"], level=None)
    assert "The baseline seasonal-naive beat every model." in result.summary


def test_the_same_model_twice_has_no_lead():
    result = ft.backtest(ft.demo_data(), models=["theta", "Theta()"], level=None)
    assert result.scores["rank"].tolist()[:2] == [1, 1]
    assert "level with that of Theta(), so the order could be chance" in result.summary


def test_a_lead_in_many_series_is_clear_unless_they_share_their_luck():
    """Every series has the same run of luck: it goes on rising in the test part."""
    rng = np.random.default_rng(0)
    rise = np.r_[np.full(120, 0.5), np.full(20, 0.6), np.full(10, -0.1)]
    apart = rng.normal(size=(60, 150))
    together = apart[0] + 0.05 * apart
    results = [
        ft.backtest(panel(500 + (rise + noise).cumsum(axis=1)), 10, models=["naive", "drift"], season=1, level=None)
        for noise in (apart, together)
    ]
    assert [result.winner for result in results] == ["drift", "drift"]
    assert [lead_of(result) for result in results] == ["clear", "unsure"]


def test_scores_show_no_rounding_error():
    line = 0.1 * np.arange(1, 61) + 0.7
    scores = ft.backtest(line, 6, models="drift", season=1).scores.iloc[0]
    assert scores[["mse", "rmse", "mae", "smape", "mase"]].tolist() == [0] * 5
    assert scores["coverage80"] == 100

    issued = pd.DataFrame({"day": pd.date_range("2024-02-24", periods=6), "forecast": line[-7] + 0.1 * np.arange(1, 7)})
    scored = ft.score(issued, pd.DataFrame({"day": pd.date_range("2024", periods=60), "y": line}))
    assert scored.scores.iloc[0][["mae", "rmse", "wape", "bias"]].tolist() == [0] * 4

    curve = ft.fit_curve(pd.DataFrame({"x": np.arange(12), "y": line[:12]}), x="x", y="y")
    assert curve.scores.set_index("model").loc["straight-line", "rmse"] == 0
    assert "RMSE 0, beside 0 for a straight line" in curve.summary
