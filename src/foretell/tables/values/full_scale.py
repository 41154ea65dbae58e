"""Targets that are a part of a whole, and so have a value that means all of it."""

from __future__ import annotations

import re

import numpy as np

from foretell.core.arrays import Floats
from foretell.core.panel import Panel
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import mostly
from foretell.tables.cells.words import CHANGE_NAMES, PERCENT_NAMES, SHARE_NAMES, words_of

_PERCENT_SIGN = "[%％]"
_CHINESE_PERCENT = "百分[比率]"  # Chinese has no spaces to find words by
_CHINESE_SHARE = "占比|比例|[用格住]率"
_CHINESE_CHANGE = "增|涨|跌|同比|环比|变"


def full_scales(cells: Cells, panel: Panel) -> tuple[float, ...]:
    """For each target: 100 for a percentage, 1 for a share, and infinity for anything else."""
    targets = zip(panel.schema.targets, panel.targets.values.T, strict=True)
    return tuple(_full_scale(cells, name, values) for name, values in targets)


def _full_scale(cells: Cells, name: str, values: Floats) -> float:
    words = set(words_of(name))
    if words & CHANGE_NAMES or re.search(_CHINESE_CHANGE, name):
        return np.inf
    is_signed = mostly(cells.sample_text(name), f".*{_PERCENT_SIGN}.*")
    says_percent = bool(words & PERCENT_NAMES or re.search(f"{_PERCENT_SIGN}|{_CHINESE_PERCENT}|(?i:per cent)", name))
    says_share = bool(words & SHARE_NAMES or re.search(_CHINESE_SHARE, name))
    if not (is_signed or says_percent or says_share):
        return np.inf
    if (values < 0).any():  # a change, whatever it is called
        return np.inf
    if is_signed:  # a series that has gone over 100% is not held to it
        return 100.0
    scale = 100.0 if says_percent else 1.0
    return np.inf if (values > scale).any() else scale
