"""Export to ONNX. The traced program is translated, so a network needs no code of its own for it.

An operation with no translation, such as an FFT, is refused by name. For a series whose scale it remembers, the graph
agrees with `predict` to 1e-4 of the series' deviation. It computes in float32, so a level over a thousand times the
deviation costs precision. Its `times` reach to 2099. A window of fewer than three values gives NaN.
"""

from __future__ import annotations

import os

from foretell.core.runtime.extras import require_extra
from foretell.deploy.network import obstacle
from foretell.errors import OptionError
from foretell.predict.predictor import Predictor
from foretell.tables.files import check_destination


def check_exportable(predictor: Predictor, path: str | os.PathLike[str], wants_quantiles: bool) -> None:
    """Call it before importing the rest of this package, which needs the extra."""
    reason = obstacle(predictor)
    if reason:
        raise OptionError(
            f"{predictor.model} cannot be exported: {reason}. Train a network, such as --model residual-mlp, or use "
            "`foretell serve`, which takes any model."
        )
    if wants_quantiles and not predictor.model.abilities.quantiles:
        raise OptionError(
            f"{predictor.model} has no quantiles of its own to export. Leave out --quantiles, or train it with "
            "loss='quantile' and strategy='direct'."
        )
    check_destination(path, (".onnx",))
    require_extra("onnx", "onnx", needed_by="Export")
