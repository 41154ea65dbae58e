import foretell as ft
from foretell.predict.predictor import Predictor
from tests.evaluate.test_importance import COLUMNS, Formula, shops


def test_models_run_again_only_when_a_page_first_asks(monkeypatch, tmp_path):
    result = ft.backtest(shops(3), 1, model=Formula(), test_size=20, **COLUMNS)
    assert not {"importances", "anomalies", "attention"} & vars(result.findings).keys()

    runs = []
    predict = Predictor.predict
    monkeypatch.setattr(Predictor, "predict", lambda *arguments: runs.append(1) or predict(*arguments))
    repr(result)
    result.plot()
    assert not runs

    result.report(tmp_path / "first.html")
    assert runs
    runs.clear()
    result.report(tmp_path / "second.html")
    result.plot(kind="importance")
    assert not runs
