"""Charts of how a network trained and where it looks."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from foretell.core.arrays import even_indices, observed_mean
from foretell.core.card import NetworkCard
from foretell.evaluate.findings import Findings
from foretell.predict.predictor import Predictor
from foretell.report.axes import log_axis, named_axis, value_axis
from foretell.report.chart import COLOURS, DASHES, Bars, Chart, Dots, Line, Mark, spanning
from foretell.report.text import model_name

_MEASURES = {"loss": "Loss", "mse": "MSE", "mae": "MAE"}


def predictors(findings: Findings) -> Mapping[str, Predictor]:
    backtest = findings.backtest
    return backtest.predictors if backtest and not findings.prediction else {findings.label: findings.predictor}


def cards(findings: Findings) -> dict[str, NetworkCard]:
    """One network of each kind in each model. Copies trained from other seeds look the same."""
    found: dict[str, NetworkCard] = {}
    models = predictors(findings)
    for label, predictor in models.items():
        kinds = {card.name: card for card in reversed(predictor.fitted.networks())}
        alone = len(kinds) == 1 and not predictor.fitted.weights
        model = model_name(label, models)
        found |= {model if alone else f"{name} in {model}": card for name, card in reversed(kinds.items())}
    return found


def training(networks: Mapping[str, NetworkCard]) -> list[Chart]:
    """Loss, MSE and MAE by epoch, on a log scale where they fall tenfold."""
    charts, networks = [], {name: card for name, card in networks.items() if card.epochs}
    whose = f"{next(iter(networks))}, in its own units" if len(networks) == 1 else "In each network's own units"
    for measure, title in _MEASURES.items():
        curves = [
            (f"{name}, {part}" if len(networks) > 1 else part.capitalize(), np.array(card.epochs[key], float))
            for name, card in networks.items()
            for key, part in ((measure, "training"), (f"val_{measure}", "validation"))
            if np.isfinite(card.epochs.get(key, ())).any()
        ]
        if not curves:
            continue
        values = np.concatenate([curve for _, curve in curves])
        logged = bool(0 < 10 * np.nanmin(values) < np.nanmax(values))
        marks: list[Mark] = []
        for index, (name, curve) in enumerate(curves):
            epochs, heights = np.arange(1, len(curve) + 1), np.log10(curve) if logged else curve
            colour, dash = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
            marks.append(Line(name, epochs, heights, colour, 1.8, dash))
            marks += [Dots("", epochs, heights, colour)] if len(curve) < 8 else []
        charts.append(
            Chart(
                title=f"{title} by epoch",
                caption=whose + ("; log scale." if logged else "."),
                x=value_axis(np.concatenate([mark.x for mark in marks]), "Epoch", place=0, margin=0),
                y=log_axis(np.log10(values)) if logged else spanning(marks),
                marks=marks,
                small=True,
            )
        )
    return charts


def attention(findings: Findings) -> list[Chart]:
    backtest, charts = findings.backtest, []
    views = backtest.split.views if backtest else findings.history
    views = views.take(even_indices(len(views), 128))
    for label, predictor in (backtest.predictors if backtest else predictors(findings)).items():
        if (weights := predictor.fitted.attention(views)) is None:
            continue
        shares = 100 * observed_mean(weights, axis=0)
        bars = [Bars("Share of attention", np.arange(len(shares)), shares)]
        charts.append(
            Chart(
                title=f"Attention weights: {model_name(label, predictors(findings))}",
                caption="The share that each part of the window gets, on average"
                + (" over held-out forecasts." if backtest else "."),
                x=named_axis([str(place + 1) for place in range(len(shares))], "Part of the window, oldest first"),
                y=spanning(bars, unit="%", zero=True),
                marks=bars,
                small=True,
            )
        )
    return charts
