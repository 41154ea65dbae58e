"""Moves a follower's forecast by the surprises that its leaders have had, and narrows it by as much as those tell."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import final

import numpy as np

from foretell.core.arrays import Floats, Ints, ratio
from foretell.core.forecast import Forecast
from foretell.core.history import History
from foretell.core.model import State
from foretell.core.task import Task
from foretell.core.text.names import NameIndex
from foretell.core.text.remarks import Remark
from foretell.models.related.search import NO_TERMS, Terms, find_terms
from foretell.models.related.surprises import OwnPast
from foretell.models.wrappers import Adapted, Adapter

# Every pair is tried at every lag, so these bound the time.
MOST_SERIES = 200
MOST_VALUES = 200_000
MOST_STEPS = 6000
LONGEST_LAG = 60
FEWEST_STEPS = 48
STEPS_PER_LAG = 6  # each lag that is tried uses up a step
CREDITED = 0.92  # of the variance that a lead explains; the model's own error in the level remains, however close it is
# A model may already foresee from a series' own past what its leader tells, and the move would then count twice. So a
# lead is trusted whole from the start only if it explains this much of the surprises, and held-out errors move that.
SURE_SHARE = 0.5
PRIOR_WINDOWS = 3.0  # held-out horizons that count as much as that start
NAMED = 3  # followers, in the note
LEADER_ABSENT = "These series run ahead of others, whose forecasts are less sure without them in the data: {}."


@final
@dataclass(frozen=True, eq=False)
class Leads(Adapter):
    """Each target of each series counts as a series."""

    names: list[str]  # of those that lead or follow
    own_past: OwnPast
    terms: Terms
    trust: Floats  # (names,) the share of each follower's move that is made

    @staticmethod
    def learn(history: History) -> Leads:
        count = len(history) * history.width
        steps = min(int(np.median(history.lengths)), MOST_VALUES // count, MOST_STEPS)
        if not 1 < count <= MOST_SERIES or steps < FEWEST_STEPS:
            return NO_LEADS
        single = history.univariate()
        ends = np.quantile(single.cutoffs, 0.5, method="lower") - single.cutoffs
        positions = (single.lengths + ends.astype(np.int64))[:, None] + np.arange(-steps, 0)
        values = single.targets().at(np.arange(count)[:, None], positions)[..., 0]
        own_past = OwnPast.learn(values, history.seasons)
        terms = find_terms(own_past.surprises(values), min(steps // STEPS_PER_LAG, LONGEST_LAG))
        if not len(terms.lags):
            return NO_LEADS
        involved, places = np.unique([terms.followers, terms.leaders], return_inverse=True)
        followers, leaders = places.reshape(2, -1)
        terms = terms._replace(followers=followers, leaders=leaders)
        explained = np.bincount(followers, terms.weights**2, len(involved))
        trust = np.minimum(explained / SURE_SHARE, 1)
        return Leads(single.names[involved].tolist(), own_past.take(involved), terms, trust)

    def relearned(self, history: History, task: Task) -> Adapter:
        """A follower keeps the trust that held-out errors gave it."""
        fresh = Leads.learn(history)
        followers = np.unique(self.terms.followers)
        earlier = {self.names[follower]: self.trust[follower] for follower in followers}
        trust = [earlier.get(name, start) for name, start in zip(fresh.names, fresh.trust, strict=True)]
        return replace(fresh, trust=np.array(trust))

    def validated(self, history: History, errors: Floats) -> Adapter:
        """Each trust becomes the least-squares weight of the whole move, shrunk toward what it was."""
        if not self.names:
            return self
        single = history.univariate()
        places = NameIndex(self.names).places(single.names)
        horizon = errors.shape[1]
        shifts, _, _ = replace(self, trust=np.ones(len(self.names)))._moves(single, places, horizon)
        errors = errors.swapaxes(1, 2).reshape(shifts.shape)
        products = np.bincount(places + 1, np.nansum(shifts * errors, axis=1), len(self.names) + 1)[1:]
        squares = np.bincount(places + 1, np.sum(shifts**2, axis=1, where=~np.isnan(errors)), len(self.names) + 1)[1:]
        windows = min(np.ptp(history.lengths - history.trained) / horizon + 1, len(np.unique(history.cutoffs)))
        change = np.where(squares > 0, ratio(products, squares, 0.0) - self.trust, 0)
        return replace(self, trust=(self.trust + change * windows / (windows + PRIOR_WINDOWS)).clip(0, 1))

    def adapt(self, history: History, horizon: int) -> Adapted:
        if not (self.names and horizon):
            return Adapted(history)
        single = history.univariate()
        places = NameIndex(self.names).places(single.names)
        shifts, spreads, absent = self._moves(single, places, horizon)
        shift, spread = (each.reshape(len(history), -1, horizon).swapaxes(1, 2) for each in (shifts, spreads))

        def back(forecast: Forecast) -> Forecast:
            median = forecast.median[..., None]
            quantiles = median + shift[..., None] + spread[..., None] * (forecast.quantiles - median)
            return Forecast(quantiles, forecast.median + shift + spread * (forecast.mean - forecast.median))

        remarks = tuple(Remark(LEADER_ABSENT, repr(self.names[leader])) for leader in absent)
        return Adapted(history, back=back, remarks=remarks)

    def _moves(self, single: History, places: Ints, horizon: int) -> tuple[Floats, Floats, Ints]:
        """What is added to each forecast and what its spread is multiplied by, (views, steps), and absent leaders."""
        expected, explained, absent = self._foretold(single, places)
        shifts = np.zeros((len(single), horizon))
        spreads = np.ones((len(single), horizon))
        moved = np.flatnonzero(explained.any(axis=1))
        trust = self.trust[places[moved], None]
        responses = self.own_past.responses(horizon)[places[moved]]
        shifts[moved] = trust * _carried(expected[moved], responses)
        told = trust**2 * _carried(CREDITED * np.minimum(explained[moved], 1), responses**2)
        spreads[moved] = np.sqrt(1 - ratio(told, np.cumsum(responses**2, axis=1), 0.0))
        return shifts, spreads, absent

    def _foretold(self, single: History, places: Ints) -> tuple[Floats, Floats, Ints]:
        """The coming surprises and the share of their variance that is foretold, (views, steps), and absent leaders.

        A follower reads only a leader's view that has the same cutoff as its own.
        """
        longest = int(self.terms.lags.max())
        views = np.flatnonzero(places >= 0)
        window = single.take(views).window(self.own_past.reach + longest)[..., 0]
        surprises = self.own_past.take(places[views]).surprises(window)
        cutoffs, moments = np.unique(single.cutoffs[views], return_inverse=True)
        rows = np.full((len(self.names), len(cutoffs)), -1)
        rows[places[views], moments] = np.arange(len(views))

        expected = np.zeros((len(single), longest))
        explained = np.zeros((len(single), longest))
        absent = []
        for follower, leader, lag, weight in zip(*self.terms, strict=True):
            both = (rows[follower] >= 0) & (rows[leader] >= 0)
            seen = surprises[rows[leader, both], -lag:]
            expected[views[rows[follower, both]], :lag] += weight * seen
            explained[views[rows[follower, both]], :lag] += weight**2 * (seen != 0)
            if (rows[follower] >= 0).any() and not both.any():
                absent.append(leader)
        return expected, explained, np.unique(absent).astype(np.int64)

    @property
    def reads_other_series(self) -> bool:
        return bool(self.names)

    @property
    def notes(self) -> tuple[str, ...]:
        _, strongest = np.unique(self.terms.followers, return_index=True)
        cases = [
            f"{self.names[follower]!r} follows {self.names[leader]!r} by {lag} {'step' if lag == 1 else 'steps'}"
            for follower, leader, lag, _ in zip(*(part[strongest] for part in self.terms), strict=True)
            if self.trust[follower] > 0
        ]
        if not cases:
            return ()
        more = f", and {len(cases) - NAMED:,} more" if len(cases) > NAMED else ""
        return (f"Some series run ahead of others, and inform their forecasts: {', '.join(cases[:NAMED])}{more}.",)

    def state(self, inner: State) -> State:
        if not self.names:
            return inner
        saved = {"names": self.names, "own_past": asdict(self.own_past), "trust": self.trust, **self.terms._asdict()}
        return inner | {"leads": saved}

    @staticmethod
    def restore(state: State) -> Leads:
        if "leads" not in state:
            return NO_LEADS
        saved = state["leads"]
        terms = Terms(*(saved[part] for part in Terms._fields))
        return Leads(saved["names"], OwnPast(**saved["own_past"]), terms, saved["trust"])


def _carried(surprises: Floats, responses: Floats) -> Floats:
    """At each step ahead, the sum of the responses to the surprises up to then: (views, horizon)."""
    horizon = responses.shape[1]
    total = np.zeros(responses.shape)
    for step in range(min(surprises.shape[1], horizon)):
        total[:, step:] += surprises[:, step, None] * responses[:, : horizon - step]
    return total


NO_LEADS = Leads(
    [],
    OwnPast(lags=NO_TERMS.lags, drifts=np.zeros(0), weights=np.zeros((0, 0)), sizes=np.zeros(0)),
    NO_TERMS,
    np.zeros(0),
)
