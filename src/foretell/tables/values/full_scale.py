"""Targets that are a part of a whole, and so have a value that means all of it."""

from __future__ import annotations

import re

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.panel import Panel
from foretell.tables.cells import Cells
from foretell.tables.cells.samples import Samples
from foretell.tables.cells.words import CHANGE_NAMES, PERCENT_NAMES, SHARE_NAMES, words_of

_PERCENT_SIGN = "[%％]"
_PERCENT = re.compile(f"{_PERCENT_SIGN}|百分[比率]|(?i:per cent)")  # Chinese has no spaces to find words by
_CHINESE_SHARE = re.compile("占比|比例|[用格住]率")
_CHINESE_CHANGE = re.compile("增|涨|跌|同比|环比|变")


def full_scales(cells: Cells, panel: Panel) -> tuple[float, ...]:
    """For each target: 100 for a percentage, 1 for a share, and infinity for anything else."""
    names = panel.schema.targets
    signed = Samples.of(cells, names).mostly(f".*{_PERCENT_SIGN}.*")
    targets = zip(names, panel.targets.values.T, strict=True)
    return tuple(_full_scale(name, values, name in signed) for name, values in targets)


def _full_scale(name: str, values: Floats, is_signed: bool) -> float:
    words = set(words_of(name))
    if words & CHANGE_NAMES or _CHINESE_CHANGE.search(name):
        return np.inf
    says_percent = bool(words & PERCENT_NAMES or _PERCENT.search(name))
    says_share = bool(words & SHARE_NAMES or _CHINESE_SHARE.search(name))
    if not (is_signed or says_percent or says_share):
        return np.inf
    if (values < 0).any():  # a change, whatever it is called
        return np.inf
    if is_signed:  # a series that has gone over 100% is not held to it
        return 100.0
    scale = 100.0 if says_percent else 1.0
    return np.inf if (values > scale).any() else scale
