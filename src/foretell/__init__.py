"""Forecasts with honest intervals from a table of numbers over time.

Each name is imported when it is first used, so that `import foretell` loads neither JAX nor pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from foretell.errors import DataError as DataError
from foretell.errors import ForetellError as ForetellError
from foretell.errors import ModelFileError as ModelFileError
from foretell.errors import OptionError as OptionError
from foretell.errors import TrainingError as TrainingError

if TYPE_CHECKING:
    from foretell.api.curve import CurveResult as CurveResult
    from foretell.api.curve import fit_curve as fit_curve
    from foretell.api.demo import demo_data as demo_data
    from foretell.api.describe import describe as describe
    from foretell.api.folder import forecast_folder as forecast_folder
    from foretell.api.forecaster import Forecaster as Forecaster
    from foretell.api.forecaster import load as load
    from foretell.api.functions import backtest as backtest
    from foretell.api.functions import fit as fit
    from foretell.api.functions import forecast as forecast
    from foretell.api.functions import read as read
    from foretell.api.result import Result as Result
    from foretell.api.routine.anomalies import AnomalyResult as AnomalyResult
    from foretell.api.routine.anomalies import anomalies as anomalies
    from foretell.api.routine.score import ScoreResult as ScoreResult
    from foretell.api.routine.score import score as score
    from foretell.api.tuning import TuneResult as TuneResult
    from foretell.api.tuning import tune as tune
    from foretell.auto.ensemble import Ensemble as Ensemble
    from foretell.auto.model import Auto as Auto
    from foretell.core.spec.spaces import Choice as Choice
    from foretell.core.spec.spaces import Range as Range
    from foretell.curves.auto import AutoCurve as AutoCurve
    from foretell.curves.dense import DenseCurve as DenseCurve
    from foretell.models.local.arima import ARIMA as ARIMA
    from foretell.models.local.ets import ETS as ETS
    from foretell.models.local.intermittent import Intermittent as Intermittent
    from foretell.models.local.naive import Drift as Drift
    from foretell.models.local.naive import Naive as Naive
    from foretell.models.local.naive import SeasonalNaive as SeasonalNaive
    from foretell.models.local.theta import Theta as Theta
    from foretell.models.neural.cnn_bilstm_attention import CNNBiLSTMAttention as CNNBiLSTMAttention
    from foretell.models.neural.mlp import MLP as MLP
    from foretell.models.neural.nhits import NHITS as NHITS
    from foretell.models.neural.patchtst import PatchTST as PatchTST
    from foretell.models.neural.recurrent import Recurrent as Recurrent
    from foretell.models.neural.residual_mlp import ResidualMLP as ResidualMLP
    from foretell.models.neural.seq2seq import Seq2Seq as Seq2Seq
    from foretell.models.neural.tcn import TCN as TCN
    from foretell.models.pretrained import Pretrained as Pretrained
    from foretell.models.pretrained.chronos import Chronos2 as Chronos2
    from foretell.models.tabular.linear import Linear as Linear
    from foretell.models.tabular.trees.model import Trees as Trees
    from foretell.models.wrappers.prepared import Prepared as Prepared
    from foretell.models.wrappers.regressed import Regressed as Regressed
    from foretell.nn.training import Training as Training
    from foretell.tables.table import Table as Table

    __version__: str
else:  # out of a type checker's sight, or it would take any misspelt name for a real one
    from foretell.catalog.registry import CLASSES as _CLASSES

    _HOMES = {
        "forecast": "api.functions",
        "fit": "api.functions",
        "backtest": "api.functions",
        "read": "api.functions",
        "load": "api.forecaster",
        "Forecaster": "api.forecaster",
        "Result": "api.result",
        "score": "api.routine.score",
        "ScoreResult": "api.routine.score",
        "anomalies": "api.routine.anomalies",
        "AnomalyResult": "api.routine.anomalies",
        "tune": "api.tuning",
        "TuneResult": "api.tuning",
        "Choice": "core.spec.spaces",
        "Range": "core.spec.spaces",
        "fit_curve": "api.curve",
        "CurveResult": "api.curve",
        "forecast_folder": "api.folder",
        "describe": "api.describe",
        "demo_data": "api.demo",
        "Table": "tables.table",
        **{name: entry.module for name, entry in _CLASSES.items()},
    }
    __all__ = ["DataError", "ForetellError", "ModelFileError", "OptionError", "TrainingError", *_HOMES]

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version("foretell")
        if name not in _HOMES:
            raise AttributeError(f"module 'foretell' has no attribute {name!r}")
        return getattr(import_module(f"foretell.{_HOMES[name]}"), name)

    def __dir__():
        return [*__all__, "__version__"]
