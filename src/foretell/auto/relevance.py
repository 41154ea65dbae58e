"""Which past and static columns tell anything of the errors of a simple forecast. The rest are left out."""

from __future__ import annotations

import numpy as np

from foretell.core.arrays import Floats, observed_mean, ratio
from foretell.core.history import History
from foretell.core.panel import Column
from foretell.models.regression.candidates import threshold
from foretell.models.regression.estimation import Sample
from foretell.models.regression.learning import FEWEST_ERRORS, LONGEST_LEAD, lead_for, sample_of
from foretell.models.regression.prewhitening import centred
from foretell.models.regression.selection import Problem

LEADS_TRIED = 3  # at most
MOST_CATEGORIES = 8  # of a text column, whose presence is tried
RECENT = 12  # steps, from whose mean a column's latest value may stand out
STATIC_GROUPS = 3  # into which a static number is cut
STATIC_SCORE = 4.0  # standard errors; pairs of series overlap, so the usual two would be too few


def relevant_columns(history: History, horizon: int) -> list[str]:
    schema = history.schema
    if not (schema.past or schema.static):
        return []
    relevant: dict[str, None] = {}
    leads = {1, lead_for(horizon), min(horizon, LONGEST_LEAD)}
    for lead in leads:
        part, sample = sample_of(history.univariate(), lead)
        if sample.filter.counted.sum() < FEWEST_ERRORS:
            continue
        errors, weights, _ = sample.errors(sample.without_effects(multiplies=False))
        relevant |= dict.fromkeys(_past(part, sample, errors, weights))
        relevant |= dict.fromkeys(_static(part, errors * np.sqrt(weights)))
    return [column.name for column in schema.covariates if column.name in relevant]


def _past(history: History, sample: Sample, errors: Floats, weights: Floats) -> list[str]:
    """Granger's test: whether the column, as it stood when the forecast was made, foretells that forecast's error."""
    columns = history.schema.past
    lead = sample.filter.lead
    window = history.past_window(errors.shape[1] + lead)[:, :-lead]
    roots = np.sqrt(weights)
    relevant = []
    for place, column in enumerate(columns):
        inputs = centred(_past_inputs(column, window[..., place]), weights) * roots[:, None]
        response = (errors * roots).astype(np.float32)
        problem = Problem(
            design=inputs.astype(np.float32),
            response=response,
            errors=response,
            exploratory=np.ones(inputs.shape[1], dtype=bool),
            count=int((weights > 0).sum()),
            block=sample.filter.block,
        )
        thresholds = np.full(inputs.shape[1], threshold(LEADS_TRIED * inputs.shape[1] * len(columns)))
        chosen, residuals = problem.shared_terms(thresholds)
        if chosen or len(problem.varying_terms(residuals, thresholds)):
            relevant.append(column.name)
    return relevant


def _past_inputs(column: Column, values: Floats) -> Floats:
    """(series, inputs, time)"""
    if column.categories is not None:
        codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        commonest = np.append(codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]], -1)
        return np.asarray(values[:, None] == commonest[:, None], dtype=float)
    deviations = values - observed_mean(values, axis=1)[:, None]
    level = np.nan_to_num(ratio(deviations, np.sqrt(observed_mean(deviations**2, axis=1))[:, None]))
    earlier = np.pad(level, ((0, 0), (RECENT, 0)))
    lags = [earlier[:, RECENT - lag : earlier.shape[1] - lag] for lag in range(1, RECENT + 1)]
    return np.stack([level, np.abs(level), level - lags[0], level - np.mean(lags, axis=0), *lags], axis=1)


def _static(history: History, errors: Floats) -> list[str]:
    """Whether series that are alike in the column err more alike, date by date, than other series do."""
    present = errors != 0
    errors = present * (errors - ratio(errors.sum(axis=0), present.sum(axis=0), 0.0))
    lengths = np.sqrt((errors**2).sum(axis=1))
    correlations = ratio(errors @ errors.T, np.outer(lengths, lengths), 0.0)
    pairs = np.triu(np.ones(correlations.shape, dtype=bool), 1)
    relevant = []
    for column, values in zip(history.schema.static, history.static.T, strict=True):
        groups = values if column.categories is not None else _groups(values)
        alike = (groups[:, None] == groups)[pairs]
        if alike.any() and not alike.all():
            found = correlations[pairs]
            if (found[alike].mean() - found[~alike].mean()) * np.sqrt(alike.sum()) > STATIC_SCORE * found.std():
                relevant.append(column.name)
    return relevant


def _groups(values: Floats) -> Floats:
    seen = values[~np.isnan(values)]
    edges = np.quantile(seen, np.arange(1, STATIC_GROUPS) / STATIC_GROUPS) if len(seen) else np.zeros(0)
    ranks = np.searchsorted(edges, values, side="left") + np.searchsorted(edges, values, side="right")
    return np.where(np.isnan(values), np.nan, ranks)
