"""A model's layers, shapes and weights."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd

from foretell.api.curve import CurveResult
from foretell.api.forecaster import Forecaster, load
from foretell.api.options.running import LONGEST_HORIZON, whole_number
from foretell.catalog import PRESETS, parse
from foretell.core.arrays import Floats
from foretell.core.card import NetworkCard
from foretell.core.history import History
from foretell.core.panel import Panel
from foretell.core.spec import Spec
from foretell.errors import OptionError, counted, did_you_mean, listed
from foretell.models.pretrained.model import FittedPretrained, Pretrained, shipped_weights

if TYPE_CHECKING:
    from foretell.report.draw.picture import Picture

MOST_COLUMNS = 10_000  # so that a slip of the finger does not build a network that exhausts memory
# A default lookback depends on the data. The series that stands in for it is long, so as not to shorten the window.
_STAND_IN_STEPS = 1000
_STAND_IN_HORIZONS = 10


@final
@dataclass(frozen=True, eq=False, repr=False)
class Description:
    spec: str  # with every default written out
    notes: tuple[str, ...]
    networks: tuple[NetworkCard, ...]  # empty for a model that has none

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each layer of each network, with the shape of its output for one example."""
        rows = [
            (index, layer.name, layer.kind, layer.output, layer.parameters)
            for index, network in enumerate(self.networks, 1)
            for layer in network.layers
        ]
        return pd.DataFrame(rows, columns=["network", "layer", "kind", "output", "parameters"])

    def weights(self, *layers: str) -> dict[str, Floats]:
        """The weights and biases of these layers, or of all, by name. Where networks are several, names start "2/"."""
        names = dict.fromkeys(layer.name for network in self._required() for layer in network.layers)
        for name in layers:
            if name not in names:
                hint = did_you_mean(name, names)
                raise OptionError(f"There is no layer {name!r}.{hint} The layers are {listed(names)}.")
        wanted = layers or names
        weights = {}
        for index, network in enumerate(self.networks, 1):
            prefix = f"{index}/" if len(self.networks) > 1 else ""
            for layer in network.layers:
                if layer.name in wanted:
                    for name, array in layer.weights.items():
                        weights[f"{prefix}{layer.name}.{name}"] = np.asarray(array)
        return weights

    def diagram(self, path: str | os.PathLike[str] | None = None) -> Picture:
        """The first network's layers and shapes as a picture, which is written to a .png or .svg if a path is given."""
        from foretell.report.draw.diagram import diagram

        return diagram(self._required()[0]).save(path)

    def __repr__(self) -> str:
        alike = Counter(map(_layer_table, self.networks))
        tables = [f"{table}, in each of {count} networks" if count > 1 else table for table, count in alike.items()]
        return "\n\n".join(["\n".join([self.spec, *self.notes]), *tables])

    def _required(self) -> tuple[NetworkCard, ...]:
        if not self.networks:
            raise OptionError("This model has no network, so it has no layers to print or draw.")
        return self.networks


def describe(
    model: Spec | Forecaster | CurveResult | str | os.PathLike[str],
    *,
    horizon: int | None = None,
    targets: int | None = None,
    inputs: int | None = None,
) -> Description:
    """Describes a trained model or curve, a saved model, or a spec.

    A spec's networks are untrained, and sized for `horizon` steps of `targets` columns with `inputs` further columns.
    """
    if isinstance(model, str) and not _names_a_file(model):
        model = parse(model)
    if isinstance(model, str | os.PathLike):
        model = load(Path(model))
    if isinstance(model, Forecaster | CurveResult):
        if (horizon, targets, inputs) != (None, None, None):
            raise OptionError("A trained model has its sizes. Leave out --horizon, --targets and --inputs.")
        return _of_trained(model) if isinstance(model, Forecaster) else _of_curve(model)
    if not isinstance(model, Spec):
        raise OptionError(f"Cannot describe a {type(model).__name__}. Give a spec, a Forecaster or a saved model.")
    return _of_spec(
        model,
        whole_number("horizon", 1 if horizon is None else horizon, 1, LONGEST_HORIZON),
        whole_number("targets", 1 if targets is None else targets, 1, MOST_COLUMNS),
        whole_number("inputs", inputs or 0, 0, MOST_COLUMNS),
    )


def _names_a_file(text: str) -> bool:
    """A file that is not there counts if it looks like one, so that the error is the right one."""
    if text in PRESETS:
        return False
    looks_like_path = "(" not in text and any(mark in text for mark in "./\\")
    return looks_like_path or os.path.isfile(text)  # noqa: PTH113 (Path raises on a long spec)


def _of_trained(forecaster: Forecaster) -> Description:
    schema = forecaster.layout.schema
    ahead = counted(forecaster.horizon, forecaster.layout.calendar.period)
    notes = [f"Trained to forecast {listed(schema.targets, 5)}, {ahead} ahead."]
    for role in ("known", "past", "static"):
        columns = getattr(schema, role)
        if columns:
            notes.append(f"{role.capitalize()} inputs: {listed(column.name for column in columns)}.")
    if forecaster.weights:
        members = ", ".join(f"{name} {share:.0%}" for name, share in forecaster.weights.items())
        notes.append(f"Members: {members}.")
    networks = forecaster.networks
    if not networks:
        notes.append("It has no network.")
    return Description(repr(forecaster.model), tuple(notes), networks)


def _of_curve(curve: CurveResult) -> Description:
    notes = [f"Fitted to {curve.findings.reading}."]
    if not curve.networks:
        notes.append("It has no network.")
    return Description(curve.findings.spec, tuple(notes), curve.networks)


def _of_spec(spec: Spec, horizon: int, targets: int, inputs: int) -> Description:
    networks = tuple(card for part in _parts(spec) for card in _fresh_cards(part, horizon, targets, inputs))
    notes = [(type(spec).__doc__ or "").partition("\n")[0]]
    if networks:
        notes.append("It has seen none of your data. Sizes that are left open follow the data, as a saved model shows.")
    else:
        notes.append("It has no network of its own. `describe` on a saved model shows any that it chose.")
    return Description(repr(spec), tuple(notes), networks)


def _parts(value: object) -> Iterator[Spec]:
    """A spec and those inside it, such as an ensemble's members."""
    if isinstance(value, Spec):
        yield value
        for field in fields(value):
            yield from _parts(getattr(value, field.name))
    elif isinstance(value, tuple):
        for inner in value:
            yield from _parts(inner)


def _fresh_cards(spec: Spec, horizon: int, targets: int, inputs: int) -> Sequence[NetworkCard]:
    if isinstance(spec, Pretrained):
        return FittedPretrained(spec, shipped_weights()).networks()
    if not hasattr(spec, "card"):  # asked by name, so that a model without a network does not load JAX
        return ()
    from foretell.models.neural import NeuralModel
    from foretell.nn.losses import outputs_for
    from foretell.nn.network import WindowShape

    if not isinstance(spec, NeuralModel):
        return [spec.card(columns=1 + inputs)]
    history = History.of(Panel.of(np.arange(max(_STAND_IN_STEPS, _STAND_IN_HORIZONS * horizon))))
    shape = WindowShape(
        lookback=spec.lookback or spec.default_lookback(history, horizon),
        horizon=1 if spec.strategy == "recursive" else horizon,
        targets=targets if spec.mixes_targets else 1,
        outputs=outputs_for(spec.training.loss),
        past=inputs,
        centre=int(spec.scaler == "window"),
    )
    return [spec.card(shape)] * spec.networks


def _layer_table(network: NetworkCard) -> str:
    rows = [("layer", "kind", "output", "parameters")]
    rows += [(layer.name, layer.kind, str(layer.output), f"{layer.parameters:,}") for layer in network.layers]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for *texts, parameters in rows:
        cells = [*map(str.ljust, texts, widths), parameters.rjust(widths[-1])]
        lines.append("  ".join(cells))
    return "\n".join([*lines, f"{network.name}: {network.parameters:,} parameters"])
