"""The steps that a horizon stands for, and whether the known-ahead columns have rows for them."""

from __future__ import annotations

import numpy as np
import pandas as pd

from foretell.core.arrays import Bools
from foretell.core.calendar import EVERY_DAY
from foretell.errors import DataError, listed
from foretell.tables.future.outlook import Outlook
from foretell.tables.times.stamping import positions_in_series


def wanted_steps(outlook: Outlook, horizon: int, is_named: bool, source: str) -> Bools:
    """Which steps to forecast for each of the outlook's series: (series, steps).

    With a future table, a horizon that the user named counts that table's times. They may lie further apart than steps.
    """
    has_known = bool(outlook.panel.schema.known)
    if not outlook.is_exact:
        every_step = np.ones((len(outlook.series), horizon), bool)
        if has_known:
            _refuse_lacking(outlook, outlook.given.mask(outlook.series, horizon), every_step, source)
        return every_step

    given = outlook.given
    if is_named:
        given = given.take(positions_in_series(given.series) < horizon)
    wanted = given.mask(outlook.series, int(given.ahead.max()))
    if has_known:
        has_holidays = outlook.panel.calendar.weekdays != EVERY_DAY  # which need no row
        is_short = wanted.shape[1] < horizon if has_holidays else (wanted.sum(axis=1) < horizon).any()
        if is_named and is_short:
            present = given.mask(outlook.series, horizon)
            _refuse_lacking(outlook, present, np.ones_like(present), source)
        if not has_holidays:
            _refuse_lacking(outlook, wanted, _usual_steps(outlook, wanted), source)
    return wanted


def _usual_steps(outlook: Outlook, wanted: Bools) -> Bools:
    """For each series, the steps that are wanted of at least half of those that start with it."""
    groups, _ = pd.factorize(outlook.panel.ends[outlook.series])
    return pd.DataFrame(wanted).groupby(groups).mean().to_numpy()[groups] >= 0.5


def _refuse_lacking(outlook: Outlook, present: Bools, needed: Bools, source: str) -> None:
    lacking = needed & ~present
    short = np.flatnonzero(lacking.any(axis=1))
    if not short.size:
        return
    panel = outlook.panel
    first = short[0]
    steps_before = int(lacking[first].argmax())
    names = listed((column.name for column in panel.schema.known), most=5)
    whose = f" for {listed(panel.names[outlook.series[short]], most=1)}" if panel.schema.ids else ""
    first_missing = panel.calendar.label(int(panel.ends[outlook.series[first]]) + steps_before + 1)
    or_lower = "lower --horizon, " if steps_before > 0 else ""
    raise DataError(
        f"{source}: the known-ahead values of {names} cover {(present & needed)[first].sum()} of the "
        f"{needed[first].sum()} steps to forecast{whose}; the first missing is at {first_missing}. "
        f"Give them with --future, {or_lower}or use --past if they are not known ahead."
    )
