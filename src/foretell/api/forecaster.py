"""A trained model, ready for new data."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, final

from numpy.typing import ArrayLike

from foretell.api.gathering import gather_findings
from foretell.api.options.keywords import PredictKeywords, check_keywords, read_options
from foretell.api.options.output import choose_output, over_remembered, remembered
from foretell.api.options.running import LARGEST_SEED, LONGEST_HORIZON, choose_steps, running, whole_number
from foretell.api.result import Result
from foretell.api.routine.explaining import with_forecast_explained
from foretell.api.summing import Plan
from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.task import Task
from foretell.deploy.network import obstacle, unwrapped
from foretell.deploy.onnx import check_exportable
from foretell.deploy.profile import Profile
from foretell.deploy.values import ValuePredictor
from foretell.errors import OptionError
from foretell.predict.catching_up import caught_up
from foretell.predict.predictor import Predictor
from foretell.tables.layout import Layout
from foretell.tables.read import read_table
from foretell.tables.table import Table

if TYPE_CHECKING:
    from foretell.deploy.onnx.signature import Exported


class ExportKeywords(TypedDict, total=False):
    quantiles: float | Sequence[float] | str | None
    point: Literal["median", "mean"]
    floor: float | str | None
    ceiling: float | str | None


@final
@dataclass(frozen=True, eq=False, repr=False)
class Forecaster:
    predictor: Predictor
    layout: Layout  # the columns and frequency that it expects
    label: str  # the model as the user gave it
    horizon: int
    seed: int
    options: Mapping[str, Any]  # which numbers it gives, unless `predict` is told otherwise
    table: Table | None = None  # what it was trained on; this is not saved
    saved_profile: Profile | None = None  # stands in for that table when a loaded network is exported

    def __repr__(self) -> str:
        return f"Forecaster({self.model}, horizon={self.horizon})"

    @property
    def model(self) -> Model:
        return self.predictor.model

    @property
    def calibrated(self) -> bool:
        """Whether its intervals were checked against held-out errors."""
        return self.predictor.calibrated

    @property
    def weights(self) -> Mapping[str, float]:
        """An ensemble's members and their shares; empty for a single model."""
        return self.predictor.fitted.weights

    @property
    def networks(self) -> tuple[NetworkCard, ...]:
        """Each network's layers, weights and training history."""
        return self.predictor.fitted.networks()

    def predict(
        self, data: Any = None, horizon: int | None = None, *, future: Any = None, **keywords: Unpack[PredictKeywords]
    ) -> Result:
        """Forecasts from the end of `data`, which may be newer or hold new series. The forecaster does not change."""
        check_keywords(keywords, PredictKeywords)
        choose_output(over_remembered(self.options, keywords))  # refuses a wrong option before the data is read
        return predict_table(self, self._read(data, future, keywords), horizon, keywords)

    def predict_values(
        self,
        values: ArrayLike,
        horizon: int | None = None,
        *,
        future: ArrayLike | None = None,
        static: ArrayLike | None = None,
        series: Any = None,
        end: Any = None,
    ) -> Floats:
        """`predict`'s forecast for each step, from an array and as an array with as many axes. No table is built.

        `values` is (rows,), (rows, columns) or (batch, rows, columns): the targets, then the past and the known
        columns. `future` holds the known columns for the horizon, `static` the static ones, `series` the ids, and `end`
        the time of the last row.
        """
        steps = self.horizon if horizon is None else whole_number("horizon", horizon, 1, LONGEST_HORIZON)
        return self._value_predictor(values, steps, future, static, series, end)

    def export(
        self,
        path: str | os.PathLike[str],
        horizon: int | None = None,
        *,
        by_series: bool = False,
        **keywords: Unpack[ExportKeywords],
    ) -> Exported:
        """Writes the network as an ONNX graph, from the user's units to the user's units, and describes its arrays."""
        check_keywords(keywords, ExportKeywords)
        steps = self.horizon if horizon is None else whole_number("horizon", horizon, 1, LONGEST_HORIZON)
        output = choose_output(over_remembered(self.options, keywords))
        check_exportable(self.predictor, path, wants_quantiles=keywords.get("quantiles") is not None)
        from foretell.deploy.onnx.writing import export  # once the extra is known to be there

        return export(self.predictor, self.layout, self._profile(), output, steps, by_series, path)

    def update(self, data: Any, **keywords: Unpack[PredictKeywords]) -> Forecaster:
        """A new forecaster, trained further on `data` from these weights. It keeps this one's calibration."""
        check_keywords(keywords, PredictKeywords)
        table = self._read(data, None, keywords)
        plan = Plan.of(table, choose_output(over_remembered(self.options, keywords)))
        with running(self.horizon, {"seed": self.seed, **keywords}) as task:
            predictor = self.predictor.updated(History.of(plan.table.panel), task)
        layout = replace(self.layout, options=replace(self.layout.options, ignore=table.layout.options.ignore))
        return replace(self, predictor=predictor, table=table, layout=layout)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file that holds no code and none of the training data's rows."""
        from foretell import store

        settings = {"label": self.label, "horizon": self.horizon, "seed": self.seed, "output": dict(self.options)}
        profile = self._profile()
        if profile is not None:
            settings["profile"] = profile.state()
        store.write(path, settings | {"columns": self.layout.to_json()} | self.predictor.state())

    def __getstate__(self) -> dict[str, Any]:
        """Compiled programs do not pickle."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _value_predictor(self) -> ValuePredictor:
        task = Task(horizon=self.horizon, seed=self.seed)
        return ValuePredictor(self.predictor, self.layout, choose_output(self.options), task)

    def _profile(self) -> Profile | None:
        if self.table is None or obstacle(self.predictor):
            return self.saved_profile
        plan = Plan.of(self.table, choose_output(self.options))
        return Profile.of(History.of(plan.table.panel), unwrapped(self.predictor))

    def _read(self, data: Any, future: Any, keywords: Mapping[str, Any]) -> Table:
        if data is None and self.table is None:
            raise OptionError("A saved model holds no data. Give it the table to forecast from.")
        source = self.table if data is None else data
        return read_table(source, read_options(keywords), future=future, like=self.layout)


def predict_table(forecaster: Forecaster, table: Table, horizon: int | None, keywords: Mapping[str, Any]) -> Result:
    """`predict`, once the table is read."""
    output = choose_output(over_remembered(forecaster.options, keywords))
    plan = Plan.of(table, output)
    table = plan.table
    wanted = choose_steps(horizon, table, forecaster.horizon)
    spans = plan.spans(wanted)
    with running(wanted.shape[1], {"seed": forecaster.seed, **keywords}) as task:
        predictor = caught_up(forecaster.predictor, History.of(table.panel), replace(task, horizon=forecaster.horizon))
        prediction = predictor.predict(table.outlook.history, task, output.limits)
        findings = gather_findings(
            table,
            task,
            output,
            label=forecaster.label,
            predictor=predictor,
            prediction=prediction,
            wanted=wanted,
            hierarchy=plan.hierarchy,
        )
        findings = with_forecast_explained(plan.of_forecast(findings, spans, task), table.outlook.panel, spans, task)
    return Result(findings, table, forecaster)


def load(path: str | os.PathLike[str]) -> Forecaster:
    """Opens a saved model. No code in the file is run."""
    from foretell import store

    with store.opened(path) as state:
        return Forecaster(
            predictor=Predictor.restore(state),
            layout=Layout.from_json(state["columns"]),
            label=str(state["label"]),
            horizon=whole_number("horizon", state["horizon"], 1, LONGEST_HORIZON),
            seed=whole_number("seed", state["seed"], 0, LARGEST_SEED),
            options=remembered(state["output"]),
            saved_profile=Profile(**state["profile"]) if "profile" in state else None,
        )
