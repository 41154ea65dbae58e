"""Every model and preset, by import path, so that naming one loads none of the others."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, final

from foretell.core.spec import Spec
from foretell.core.spec.spaces import Space, untuned_fields
from foretell.errors import OptionError


class Source(ABC):
    """A class or a ready-made model at `path`. The name `preset` stands for it with `fields` set."""

    def __init__(self, path: str, preset: str, fields: dict[str, Any]) -> None:
        self.module, _, self.name = path.rpartition(".")
        self.preset = preset
        self.fields = fields

    @property
    @abstractmethod
    def is_ready_made(self) -> bool:
        """Whether it is a model and not a class."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """Its line in `foretell models`."""

    @abstractmethod
    def load(self) -> Any: ...

    def make(self, **fields: Any) -> Spec | Space:
        made: Spec | Space = self._make(fields)
        if isinstance(made, Space):
            with suppress(OptionError, TypeError):  # the preset's own values may not go with the other fields
                return replace(made, untuned=self._make(untuned_fields(fields)))
        return made

    def _make(self, fields: dict[str, Any]) -> Any:
        found = self.load()
        fields = self.fields | fields
        inner = {name: fields.pop(name) for name in wrapped_fields(found) if name in fields}
        if inner:
            fields["model"] = replace(fields.get("model", found.model), **inner)
        return replace(found, **fields) if isinstance(found, Spec) else found(**fields)


@final
class Entry(Source):
    """One of foretell's own, whose `path` is within the package."""

    def __init__(self, path: str, preset: str = "", summary: str = "", **fields: Any) -> None:
        super().__init__(path, preset, fields)
        self._summary = summary

    @property
    def is_ready_made(self) -> bool:
        """A class has a summary of its own only as a variant, with `fields`."""
        return bool(self._summary) and not self.fields

    @property
    def summary(self) -> str:
        """Its own, or the first line of the class's docstring, read from source because an import would load JAX."""
        if self._summary:
            return self._summary
        path = Path(__file__).parents[1].joinpath(*self.module.split("."))
        source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        classes = {node.name: node for node in ast.parse(source.read_bytes()).body if isinstance(node, ast.ClassDef)}
        docstring = ast.get_docstring(classes[self.name]) or ""
        first_line, _, _ = docstring.partition("\n")
        return first_line

    def load(self) -> Any:
        return getattr(import_module(f"foretell.{self.module}"), self.name)


def wrapped_fields(found: Any) -> list[str]:
    """A ready-made model that wraps another takes that one's fields too, as in `dynamics(lookback=7)`."""
    if not (isinstance(found, Spec) and hasattr(found, "model")):
        return []
    return [name for name in vars(found.model) if not hasattr(found, name)]


_ENTRIES = (
    Entry("auto.model.Auto", "auto"),
    Entry("models.local.naive.Naive", "naive"),
    Entry("models.local.naive.SeasonalNaive", "seasonal-naive"),
    Entry("models.local.naive.Drift", "drift"),
    Entry("models.local.theta.Theta", "theta"),
    Entry("models.local.ets.model.ETS", "ets"),
    Entry("models.local.arima.model.ARIMA", "arima"),
    Entry("models.local.intermittent.Intermittent", "intermittent"),
    Entry("models.tabular.linear.Linear", "linear"),
    Entry("models.tabular.trees.model.Trees", "trees"),
    Entry("models.pretrained.model.Pretrained", "pretrained"),
    Entry("models.neural.mlp.MLP", "mlp"),
    Entry("models.neural.residual_mlp.ResidualMLP", "residual-mlp"),
    Entry("models.neural.recurrent.Recurrent", "rnn", "A plain recurrent network, with no gates.", cell="rnn"),
    Entry(
        "models.neural.recurrent.Recurrent", "lstm", "A recurrent network of long short-term memory cells.", cell="lstm"
    ),
    Entry(
        "models.neural.recurrent.Recurrent",
        "gru",
        "A recurrent network of gated units, lighter than an LSTM.",
        cell="gru",
    ),
    Entry("models.neural.cnn_bilstm_attention.CNNBiLSTMAttention", "cnn-bilstm-attention"),
    Entry("models.neural.seq2seq.Seq2Seq", "seq2seq"),
    Entry("models.neural.patchtst.PatchTST", "patchtst"),
    Entry("models.neural.nhits.NHITS", "nhits"),
    Entry("models.neural.tcn.TCN", "tcn"),
    Entry(
        "models.neural.dynamics.DYNAMICS",
        "dynamics",
        "Learns the rule of a smooth system and runs it forward, far ahead.",
    ),
    Entry("models.pretrained.chronos.Chronos2", "chronos-2"),
    Entry("curves.auto.AutoCurve", "curve"),
    Entry("curves.dense.DenseCurve", "dense-curve"),
    Entry("auto.ensemble.Ensemble"),
    Entry("models.wrappers.prepared.Prepared"),
    Entry("models.wrappers.regressed.Regressed"),
    Entry("nn.training.Training"),
)

PRESETS = {entry.preset: entry for entry in _ENTRIES if entry.preset}
CLASSES = {entry.name: Entry(f"{entry.module}.{entry.name}") for entry in _ENTRIES if not entry.is_ready_made}
