"""Charts of how a network trained and where it looks."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.evaluate.findings import Findings
from foretell.report.draw.axes import log_axis, named_axis, value_axis
from foretell.report.draw.chart import Bars, Chart, Dots, Line, Mark, line_style, spanning
from foretell.report.text import model_name

_MEASURES = {"loss": "Loss", "mse": "MSE", "mae": "MAE"}
_LOG_SCALE_FALL = 10  # after a greater fall, a linear scale squashes the later epochs flat
_FEW_EPOCHS = 8  # fewer get a dot each, since a line of one point shows nothing


def cards(findings: Findings) -> dict[str, NetworkCard]:
    """One network of each kind in each model, by name. Copies trained from other seeds look the same."""
    found: dict[str, NetworkCard] = {}
    for label, model in findings.models.items():
        first_of_kind = {card.name: card for card in reversed(model.networks)}
        alone = len(first_of_kind) == 1 and not model.weights
        name = model_name(label, findings.models)
        for kind, card in reversed(first_of_kind.items()):
            found[name if alone else f"{kind} in {name}"] = card
    return found


def training(networks: Mapping[str, NetworkCard]) -> list[Chart]:
    """Loss, MSE and MAE by epoch."""
    trained = {name: card for name, card in networks.items() if card.epochs}
    units = f"{next(iter(trained))}, in its own units" if len(trained) == 1 else "In each network's own units"
    charts = []
    for measure, title in _MEASURES.items():
        curves = _curves(trained, measure)
        if curves:
            charts.append(_by_epoch(curves, title, units))
    return charts


def attention(findings: Findings) -> list[Chart]:
    over = " over held-out forecasts" if findings.backtest else ""
    charts = []
    for label, shares in findings.attention.items():
        bars = [Bars("Share of attention", np.arange(len(shares)), 100 * shares)]
        charts.append(
            Chart(
                title=f"Attention weights: {model_name(label, findings.models)}",
                caption=f"The share that each part of the window gets, on average{over}.",
                x=named_axis([str(place + 1) for place in range(len(shares))], "Part of the window, oldest first"),
                y=spanning(bars, unit="%", zero=True),
                marks=bars,
                small=True,
            )
        )
    return charts


def _curves(networks: Mapping[str, NetworkCard], measure: str) -> dict[str, Floats]:
    """The measure on each network's training and validation windows, where it was logged."""
    curves = {}
    for name, card in networks.items():
        for key, part in ((measure, "training"), (f"val_{measure}", "validation")):
            curve = np.array(card.epochs.get(key, ()), float)
            if np.isfinite(curve).any():
                curves[f"{name}, {part}" if len(networks) > 1 else part.capitalize()] = curve
    return curves


def _by_epoch(curves: Mapping[str, Floats], title: str, units: str) -> Chart:
    values = np.concatenate(list(curves.values()))
    log_scale = bool(0 < _LOG_SCALE_FALL * np.nanmin(values) < np.nanmax(values))
    marks: list[Mark] = []
    for index, (name, curve) in enumerate(curves.items()):
        epochs = np.arange(1, len(curve) + 1)
        heights = np.log10(curve) if log_scale else curve
        colour, dash = line_style(index)
        marks.append(Line(name, epochs, heights, colour, width=1.8, dash=dash))
        if len(curve) < _FEW_EPOCHS:
            marks.append(Dots("", epochs, heights, colour))
    return Chart(
        title=f"{title} by epoch",
        caption=f"{units}; log scale." if log_scale else f"{units}.",
        x=value_axis(np.concatenate([mark.x for mark in marks]), "Epoch", place=0, margin=0),
        y=log_axis(np.log10(values)) if log_scale else spanning(marks),
        marks=marks,
        small=True,
    )
