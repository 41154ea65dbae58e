from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def slip():
    table = pd.read_csv("air.csv")
    table.loc[70, "passengers"] = 23
    table.to_csv("slip.csv", index=False)


def test_anomalies_fail_only_when_asked_and_found(foretell, slip):
    assert foretell("anomalies", "slip.csv").table[["month", "actual"]].to_numpy().tolist() == [["1954-11-01", 23]]
    assert foretell("anomalies", "air.csv", "--fail-on-anomaly").table.empty
    assert foretell("anomalies", "slip.csv", "--fail-on-anomaly", "--since", "1955").table.empty
    ran = foretell("anomalies", "slip.csv", "--fail-on-anomaly", "--out", "odd.csv", "--plot", "odd.svg")
    assert ran.status == 1
    assert "Nov 1954: a collapse" in ran.err
    assert Path("odd.csv").exists() and Path("odd.svg").exists()


def test_a_plan_is_made_explained_and_scored_from_one_file_of_options(foretell, slip):
    pd.read_csv("air.csv")[:-2].to_csv("then.csv", index=False)
    Path("job.toml").write_text(
        'data = "air.csv"\n[forecast]\nmodel = "theta"\nexplain = true\nout = "plan.csv"\n'
        '[score]\nforecast = "plan.csv"\n[anomalies]\nsince = 1954-06-01\nfail_on_anomaly = true\n'
    )
    assert "the largest part" in foretell("forecast", "then.csv", "--config", "job.toml").err
    ran = foretell("score", "--config", "job.toml")
    assert ran.table["actual"].tolist() == [390, 432]
    assert "Scored 2 of the 12 rows of plan.csv" in ran.err
    assert "seasonal-naive" in ran.err
    assert foretell("anomalies", "slip.csv", "--config", "job.toml").status == 1


def test_score_does_not_write_over_the_forecast(foretell):
    foretell("forecast", "air.csv", "--model", "naive", "--out", "plan.csv")
    ran = foretell("score", "plan.csv", "air.csv", "--out", "plan.csv")
    assert ran.status == 2
    assert "would overwrite an input" in ran.err
