"""forecast, fit, backtest and read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from foretell.api.forecaster import Forecaster
from foretell.api.gathering import gather_findings
from foretell.api.options.keywords import FitKeywords, Keywords, check_keywords, read_options
from foretell.api.options.output import choose_output, remembered
from foretell.api.options.running import choose_horizon, choose_model, choose_steps, running, whole_number
from foretell.api.result import Result
from foretell.api.routine.explaining import check_backtest, with_backtest_explained, with_forecast_explained
from foretell.api.summing import Plan, read_to_train
from foretell.auto.candidates import Effort
from foretell.core.history import History
from foretell.core.model import Model
from foretell.core.spec.spaces import Choice, Space
from foretell.core.task import Task
from foretell.evaluate.backtest import of_validation, run_backtest
from foretell.evaluate.findings import Output
from foretell.predict.learning import learn
from foretell.predict.predictor import check_abilities
from foretell.predict.split import Split, rolling
from foretell.tables.options import ReadKeywords
from foretell.tables.read import read_table
from foretell.tables.table import Table

_LONGEST_STEP = 10**9  # beyond any series, and far from overflow in sums of ticks


def forecast(
    data: Any,
    horizon: int | None = None,
    *,
    model: Model | str | None = None,
    effort: Effort | None = None,
    future: Any = None,
    backtest: bool = True,
    **keywords: Unpack[Keywords],
) -> Result:
    """Forecasts every series in `data`: a path, a pandas, Polars or Arrow table, a Series or an array.

    Several files, as a list or a pattern, are read as one table. A database URL goes with `query`.

    The model is first measured on the end of the data, and then learns from all of it. With `backtest=False` and
    `level=None` it is trained once and nothing else is done.
    """
    check_keywords(keywords, Keywords)
    label, chosen = choose_model(model, effort, keywords)
    output = choose_output(keywords)
    table = read_to_train(data, keywords, future)
    return forecast_table(table, horizon, label, chosen, output, keywords, backtest=backtest)


def forecast_table(
    table: Table,
    horizon: int | None,
    label: str,
    model: Model,
    output: Output,
    keywords: Mapping[str, Any],
    *,
    backtest: bool = True,
) -> Result:
    """`forecast`, once the table is read and the options are parsed."""
    check_abilities(model, History.of(table.panel))  # before asking for future values that the model could not use
    plan = Plan.of(table, output)
    wanted = choose_steps(horizon, plan.table)
    spans = plan.spans(wanted)
    horizon = wanted.shape[1]
    with running(horizon, keywords) as task:
        validate = backtest or bool(output.columns or output.paths)
        predictor, validation = learn(
            model,
            History.of(plan.table.panel),
            task,
            validate=validate,
            limits=output.limits,
            hierarchy=plan.hierarchy,
        )
        evidence = of_validation(label, validation, task, output.limits) if validation and backtest else None
        prediction = predictor.predict(plan.table.outlook.history, task, output.limits)
        findings = gather_findings(
            plan.table,
            task,
            output,
            label=label,
            predictor=predictor,
            prediction=prediction,
            wanted=wanted,
            backtest=evidence,
            hierarchy=plan.hierarchy,
        )
        findings = plan.of_forecast(findings, spans, task, validation)
        findings = with_forecast_explained(findings, plan.table.outlook.panel, spans, task)
    return Result(
        findings,
        plan.table,
        Forecaster(predictor, table.layout, label, horizon, task.seed, remembered(keywords), table),
    )


def fit(
    data: Any,
    horizon: int | None = None,
    *,
    model: Model | str | None = None,
    effort: Effort | None = None,
    future: Any = None,
    calibrate: bool = True,
    **keywords: Unpack[FitKeywords],
) -> Forecaster:
    """Trains a model to save and to run on newer data. `calibrate=False` trains once, with nothing held out."""
    check_keywords(keywords, FitKeywords)
    label, chosen = choose_model(model, effort, keywords)
    table = read_to_train(data, keywords, future)
    plan = Plan.of(table, choose_output(keywords))
    horizon = choose_horizon(horizon, plan.table)
    with running(horizon, keywords) as task:
        predictor, _ = learn(chosen, History.of(plan.table.panel), task, validate=calibrate, hierarchy=plan.hierarchy)
    return Forecaster(predictor, table.layout, label, horizon, task.seed, remembered(keywords), table)


def backtest(
    data: Any,
    horizon: int | None = None,
    *,
    models: Sequence[Model | str] | Model | str = (),
    model: Model | str | None = None,
    effort: Effort | None = None,
    test_size: int | float | str | None = None,
    step: int | None = None,
    refit: bool = False,
    in_sample: bool = False,
    **keywords: Unpack[Keywords],
) -> Result:
    """Scores models on the last `test_size` steps (48, "33%" or 0.33), from cutoffs `step` apart.

    Each model is trained on what precedes the test part, and at each cutoff sees the true values up to it. With `refit`
    it is trained again at each cutoff. `in_sample` adds its forecasts of the training part, marked as such.
    """
    check_keywords(keywords, Keywords)
    chosen = _choose_models(models, model, effort, keywords)
    output = choose_output(keywords)
    check_backtest(output, refit)
    plan = Plan.of(read_to_train(data, keywords), output)
    horizon = choose_horizon(horizon, plan.table)
    step = horizon if step is None else whole_number("step", step, 1, _LONGEST_STEP)
    split = rolling(History.of(plan.table.panel), horizon, test_size, step)
    plan.check_paths(split.actual.size * len(chosen))
    with running(horizon, keywords) as task:
        return backtest_split(
            plan,
            chosen,
            split,
            task,
            output,
            remembered(keywords),
            refit=refit,
            in_sample_step=step if in_sample else None,
        )


def backtest_split(
    plan: Plan,
    models: Mapping[str, Model],
    split: Split,
    task: Task,
    output: Output,
    options: Mapping[str, Any],
    *,
    refit: bool = False,
    in_sample_step: int | None = None,
) -> Result:
    """`backtest`, once the cutoffs are chosen and the workers run. `options` are for the forecaster to remember."""
    table = plan.table
    done = run_backtest(
        models,
        split,
        task,
        intervals=bool(output.columns or output.paths),
        limits=output.limits,
        refit_on=History.of(table.panel) if refit else None,
        in_sample_step=in_sample_step,
        hierarchy=plan.hierarchy,
    )
    label = done.models[0]
    predictor = done.predictors[label]
    findings = gather_findings(
        table, task, output, label=label, predictor=predictor, backtest=done, hierarchy=plan.hierarchy
    )
    findings = with_backtest_explained(plan.of_backtest(findings, task), table.panel, task)
    forecaster = Forecaster(predictor, table.layout, label, task.horizon, task.seed, options, plan.as_read)
    return Result(findings, table, forecaster)


def read(data: Any, *, future: Any = None, **keywords: Unpack[ReadKeywords]) -> Table:
    """Reads a table as the other functions would, and tells what was decided. Any of them takes the result."""
    check_keywords(keywords, ReadKeywords)
    return read_table(data, read_options(keywords), future=future, every_column=True)


def _choose_models(
    models: Sequence[Model | str] | Model | str,
    model: Model | str | None,
    effort: Effort | None,
    keywords: Mapping[str, Any],
) -> dict[str, Model]:
    """By label: `models` and then `model`, or the default if there is neither."""
    given: list[Model | str | None] = [models] if isinstance(models, Model | str | Space | Choice) else [*models]
    if model or not given:
        given.append(model)
    return dict(choose_model(each, effort, keywords) for each in given)
