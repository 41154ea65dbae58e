"""Shows a model each series without its wild values and one-off events, and at its level since a lasting shift."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, final

import numpy as np

from foretell.core.arrays import Bools, Floats, Ints
from foretell.core.arrays.ragged import Ragged, batches_by_length, offsets_of
from foretell.core.history import History
from foretell.core.text.remarks import Remark, ignore_option, of_series
from foretell.core.zeros import sparse
from foretell.models.oddities.departures import Departures
from foretell.models.oddities.doubts import Doubt, moved, with_doubts
from foretell.models.oddities.episodes import Edit, Episodes, Kind, Patience, launch_edits
from foretell.models.wrappers import Adapted, Adapter

VALUES_AT_ONCE = 200_000  # larger batches fall out of the processor's cache
RECENT_STEPS = 60  # or two seasons, within which a wild value moves most models' forecasts
YOUNG_SHIFT = "The level has changed, too lately to tell whether for good. The intervals allow for both: {}."
SENTENCES: dict[Kind, str] = {
    "one-off": (
        "Left out of what the model learned from, as wild values or one-off events: {}. "
        "To keep them out of the scores and the intervals too, add {options}"
    ),
    "unconfirmed": (
        "The data ends far from its usual level. That got little weight, and widened the intervals: {}. "
        "If those values are wrong, add {options}"
    ),
    "shift": "The forecast follows a lasting change of level: {}.",
    "restart": "The forecast follows a lasting change of level: {}.",
}


@final
class _Target(NamedTuple):
    """One column of a series, and the edits that it needs."""

    column: int
    in_logs: bool
    edits: list[Edit]


@final
class _Active(NamedTuple):
    """An edit, and the views that it is made for."""

    edit: Edit
    target: _Target
    views: Ints


@final
@dataclass(frozen=True)
class Screening(Adapter):
    def adapt(self, history: History, horizon: int) -> Adapted:
        latest, index = history.latest(whole_training=True)
        found = _find(latest)
        if not found:
            return Adapted(history)
        rows = latest.targets()
        order = np.argsort(index, kind="stable")
        bounds = offsets_of(np.bincount(index))
        copies: list[Floats] = []
        shown = index.copy()
        active: list[_Active] = []
        for series, targets in found.items():
            views = order[bounds[series] : bounds[series + 1]]
            pairs = [(edit, target) for target in targets for edit in target.edits]
            applies = np.column_stack([_applies(edit, history.lengths[views]) for edit, _ in pairs])
            active += [_Active(*pair, views[each]) for pair, each in zip(pairs, applies.T, strict=True)]
            # Views that agree on every edit share a copy of the series.
            patterns, which = np.unique(applies, axis=0, return_inverse=True)
            shown[views] = len(rows) + len(copies) + which
            values = rows.values[rows.offsets[series] : rows.offsets[series + 1]]
            copies += [_edited(values, [pairs[at] for at in np.flatnonzero(pattern)]) for pattern in patterns]

        lengths = np.concatenate([rows.lengths, [len(copy) for copy in copies]])
        every = Ragged(np.concatenate([rows.values, *copies]), offsets_of(lengths))
        used, shown = np.unique(shown, return_inverse=True)
        remarks = tuple(remark for each in active for remark in _remarks(history, each)) if horizon else ()
        doubts = [doubt for each in active for doubt in _doubts(each, history.lengths)]
        back = partial(with_doubts, doubts)
        return Adapted(history.with_targets(every.take(used), shown), back=back, remarks=remarks)


def unscreened_remarks(history: History) -> list[Remark]:
    """On the recent wild values and events of whole series, for a model that takes them as they are."""
    sentence = (
        "The model took these wild values or one-off events as they are, where auto would not: {}. "
        "To leave them out, add {options}"
    )
    recent = max(RECENT_STEPS, 2 * history.season)
    blanked = (SENTENCES["one-off"], SENTENCES["unconfirmed"])
    remarks = Screening().adapt(history, 1).remarks
    return [each._replace(sentence=sentence) for each in remarks if each.sentence in blanked and each.age <= recent]


def _find(history: History) -> dict[int, list[_Target]]:
    """For each view that needs edits, those of each of its targets."""
    single = history.univariate()
    rows = single.targets()
    is_sparse = sparse(single.rewound(single.lengths - single.trained))[:, 0]
    patience = Patience.of(history.calendar, history.seasons)
    found: dict[int, list[_Target]] = {}
    for batch in batches_by_length(single.lengths, VALUES_AT_ONCE, VALUES_AT_ONCE):
        lengths = single.lengths[batch]
        trained = single.trained[batch]
        values = rows.at(batch[:, None], np.arange(max(lengths.max(), 1)))[..., 0]
        departures = Departures.of(values, trained, history.seasons, is_sparse[batch])
        departs = np.fmax.reduce(np.abs(departures.adjusted - departures.expected), axis=1) > departures.threshold
        starts_with_zero = values[np.arange(len(batch)), (~np.isnan(values)).argmax(axis=1)] == 0
        for row in np.flatnonzero(departs | starts_with_zero).tolist():
            own = values[row, : lengths[row]]
            edits = launch_edits(own) if starts_with_zero[row] else []
            if departs[row]:
                edits += Episodes(own, departures, row, int(trained[row]), patience).edits()
            if edits:
                view, column = divmod(int(batch[row]), history.width)
                found.setdefault(view, []).append(_Target(column, not np.isnan(departures.offset[row]), edits))
    return dict(sorted(found.items()))


def _applies(edit: Edit, lengths: Ints) -> Bools:
    applies = (edit.shortest <= lengths) & (lengths <= edit.longest)
    # A view cannot see what is blanked after its cutoff, so it needs no copy without that edit.
    return applies | (lengths <= edit.start) if edit.kind == "one-off" else applies


def _edited(values: Floats, edits: list[tuple[Edit, _Target]]) -> Floats:
    values = values.copy()
    for edit, target in edits:
        part = values[edit.start : edit.stop, target.column]
        part[:] = moved(part, edit.size, target.in_logs) if edit.kind == "shift" else np.nan
    return values


def _doubts(active: _Active, lengths: Ints) -> list[Doubt]:
    """For the views in which it is too early to tell whether a departure will last."""
    edit, target, views = active
    if edit.kind != "unconfirmed":
        views = views[lengths[views] - edit.stop < edit.confirmed] if edit.confirmed else views[:0]
    return [Doubt(edit, target.column, target.in_logs, views, lengths[views] - edit.stop)] if len(views) else []


def _remarks(history: History, active: _Active) -> list[Remark]:
    """One, as the latest view that the edit applies to sees it."""
    edit, target, views = active
    views = views[history.lengths[views] >= edit.shortest]
    if not len(views):
        return []
    view = int(views[history.lengths[views].argmax()])
    length = int(history.lengths[view])
    start = int(history.take(np.array([view])).starts[0])
    label = history.calendar.label
    last = min(edit.stop, length) - 1
    if edit.kind in ("shift", "restart"):
        when = f"from {label(start + edit.stop)}"
    elif last > edit.start:
        when = f"{label(start + edit.start)} to {label(start + last)}"
    else:
        when = label(start + last)
    if not history.calendar.dated:
        when = f"{history.schema.time} {when}"
    is_young = edit.confirmed and length - edit.stop < edit.confirmed
    sentence = YOUNG_SHIFT if is_young else SENTENCES[edit.kind]
    option = ignore_option(history, view, target.column, start + edit.start, start + last)
    return [Remark(sentence, when + of_series(history, view, target.column), length - last, option)]
