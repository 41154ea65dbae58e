"""The long network's first weights, and its examples: generated series, each cut at several places."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foretell.core.arrays import Floats, Ints, observed_mean
from foretell.models.pretrained.layers import output_slices
from foretell.models.pretrained.long import network
from foretell.models.pretrained.long.batch import CYCLES_AHEAD, PHASES, TrainingBatch, stratified, training_batch
from foretell.models.pretrained.long.features import read, sample_inputs
from foretell.models.pretrained.long.folding import FEWEST_CYCLES, MOST_CYCLES, WEEK, YEAR_MARGIN, Folding, Window
from foretell.models.pretrained.long.reading.offsets import OFFSETS
from foretell.models.pretrained.long.reading.tokens import RELATIONS
from pretrain.generator import business, operations
from pretrain.generator.frequencies import FREQUENCIES
from pretrain.generator.sampler import Sampler
from pretrain.plan import Layer, Plan, decoder_layers, random_weights, residual_blocks

PLAN = Plan(rounds=160, series=8192, passes=1, batch_size=128, width=96, blocks=4, decoder_width=64, decoder_blocks=3)
GROUP = 64  # examples that share a frequency; more are quicker to make, and mix less well
FAR_SHARE = 0.1  # of the groups have three times the usual horizon, so that far steps stay sane
ATTENTION_HEADS = 2
KEY_WIDTH = 8  # of a copying head
# The copying heads start out as four ways to forecast by hand, by their weights on the relations between cycles.
HEADS = (
    {"same position": 1.5},
    {"log age": -1.5},
    {"unlike positions": -1.0, "age": -1.0},
    {"same position": 1.0, "age": -1.5},
)


@final
@dataclass(frozen=True)
class Setting:
    """A kind of data, and how far ahead it is forecast."""

    share: float  # of the groups, relative to the others
    folding: Folding
    steps_a_day: int  # as it is generated
    cycles_ahead: int
    cutoffs: int  # in each series. More are quicker to make, and teach less each
    business: str | None = None  # the frequency to take business series at, in place of operations
    weekdays: int = WEEK  # days of each week that are recorded
    weekly: bool = False


HOURLY = Folding(24, WEEK, year=364)
DAILY = Folding(WEEK, 1, year=52, slow=True)
WEEKLY = Folding(4, 13, year=13, slow=True)
# Fine steps are slow to make and to read, and much of what they teach is learned from hours.
SETTINGS = (
    Setting(20, HOURLY, 24, 32, 16),
    Setting(16, replace(HOURLY, year=0), 24, 32, 8),
    Setting(4, replace(HOURLY, year=0), 24, 8, 2, business="hourly"),
    Setting(3, Folding(48, WEEK), 48, 16, 8),
    Setting(8, Folding(96, WEEK), 96, 10, 16),
    Setting(3, Folding(144, WEEK), 144, 6, 16),
    Setting(3, Folding(288, WEEK), 288, 4, 16),
    Setting(0.8, Folding(1440, WEEK), 1440, 3, 32),
    Setting(1.5, Folding(60, 24), 1440, 12, 16),
    Setting(19, DAILY, 1, 10, 8),
    Setting(6, DAILY, 1, 10, 2, business="daily"),
    Setting(1.5, replace(DAILY, period=5), 1, 10, 8, weekdays=5),
    Setting(7, WEEKLY, 1, 7, 4, weekly=True),
    Setting(3.5, WEEKLY, 1, 7, 2, business="weekly"),
)
ANY_PERIOD_SHARE = 0.03


def initial(plan: Plan) -> dict[str, Floats]:
    inputs = sample_inputs()
    width = plan.width
    heads = len(HEADS)
    sizes = network.output_sizes(heads)
    layers = {
        "summary": Layer(inputs.summary.shape[-1], 2 * width),
        **residual_blocks("trunk", plan.blocks, 2 * width),
        "past": Layer(inputs.past.shape[-1], width),
        "past_summary": Layer(2 * width, width, 0.5),
        **residual_blocks("cycles", 1, width),
        "coming": Layer(inputs.coming.shape[-1], width),
        "coming_summary": Layer(2 * width, width),
        **_attention_blocks(max(plan.blocks // 2, 1), width),
        "copy.query": Layer(width, heads * KEY_WIDTH, 0.5),
        "copy.key": Layer(width, heads * KEY_WIDTH),
        "copy.relations": Layer(width, heads * len(RELATIONS), 0.2),
        "copy.offsets": Layer(heads * OFFSETS, width, 0.5),
        **residual_blocks("review", plan.blocks, width, expansion=2),
        **decoder_layers(plan, network.details_width(inputs, heads), sum(sizes.values())),
        **residual_blocks("decoder", plan.decoder_blocks, plan.decoder_width),
    }
    weights = random_weights(layers, plan.seed)
    weights["copy.relations.bias"][:] = [head.get(name, 0) for head in HEADS for name in RELATIONS]
    # A forecast starts out as mostly the copies, moved a little, and with hardly any trend.
    outputs = output_slices(sizes)
    weights["output.bias"][outputs["candidates"]][:heads] = 1
    weights["output.bias"][outputs["offsets"]] = -0.75
    weights["output.bias"][outputs["trends"]] = -2
    return weights


def _attention_blocks(count: int, width: int) -> dict[str, Layer]:
    layers = residual_blocks("attention", count, width, expansion=2)
    for block in range(count):
        layers |= {f"attention.{block}.{part}": Layer(width, width) for part in ("query", "key", "value")}
        layers[f"attention.{block}.position"] = Layer(width, ATTENTION_HEADS)
        layers[f"attention.{block}.result"] = Layer(width, width, 0.3)
    return layers


def group(rng: np.random.Generator) -> TrainingBatch:
    setting = _random_setting(rng)
    folding = setting.folding
    # Every group is read as wide as the widest, so that they can be joined. The rest is a gap.
    context = MOST_CYCLES * folding.period
    year = folding.year * folding.period
    cycles_ahead = setting.cycles_ahead * (3 if rng.random() < FAR_SHARE else 1)
    room = setting.cutoffs * (2 if setting.business else 6) * max(folding.period, setting.steps_a_day // 3)
    values = _series(rng, setting, context + year, room + (cycles_ahead + YEAR_MARGIN) * folding.period)

    series = np.repeat(np.arange(len(values)), setting.cutoffs)
    cutoffs = context + year + rng.integers(room, size=GROUP)
    lengths = _lengths(rng, folding)

    def rows(back: int, width: int) -> Floats:
        taken = sliding_window_view(values, width, axis=1)[series, cutoffs - back]
        return np.where(back - np.arange(width) > lengths[:, None], np.nan, taken)

    window = rows(context, context)
    last_year = None
    if year:
        last_year = rows(context + year, context + folding.year_ahead(cycles_ahead))
    steps = _steps_ahead(rng, folding.period, cycles_ahead)
    actual = values[series[:, None, None], cutoffs[:, None, None] + steps - 1]
    # A forecast is made from the last value, so a cutoff in a gap is no example.
    in_gap = np.isnan(window[:, -1])
    window[in_gap, -1] = 0
    actual[in_gap] = np.nan
    negative = (window < 0).any(axis=1)
    if last_year is not None:
        negative |= (last_year < 0).any(axis=1)
    return training_batch(read(Window(window, last_year, ~negative), folding), steps, actual)


def _random_setting(rng: np.random.Generator) -> Setting:
    if rng.random() < ANY_PERIOD_SHARE:
        period = round(math.exp(rng.uniform(math.log(4), math.log(100))))
        return Setting(0, Folding(period, int(rng.choice([1, 5, WEEK, WEEK, WEEK]))), period, 16, 4)
    shares = np.array([setting.share for setting in SETTINGS])
    return SETTINGS[rng.choice(len(SETTINGS), p=shares / shares.sum())]


def _series(rng: np.random.Generator, setting: Setting, past: int, future: int) -> Floats:
    """(series, steps)."""
    count = GROUP // setting.cutoffs
    steps = past + future
    if setting.business:
        return business.generate(Sampler(rng, steps, count), FREQUENCIES[setting.business], past).T.astype(float)
    steps_a_week = 1 if setting.weekly else setting.weekdays * setting.steps_a_day
    weeks = math.ceil(steps / steps_a_week)
    values = np.stack([operations.generate(rng, WEEK * weeks, setting.steps_a_day) for _ in range(count)])
    values = values.reshape(count, weeks, -1)
    if setting.weekly:
        # Mostly a week's mean, and sometimes one day's reading.
        return values[..., 0] if rng.random() < 0.15 else observed_mean(values, axis=2)
    return values[..., :steps_a_week].reshape(count, -1)


def _lengths(rng: np.random.Generator, folding: Folding) -> Ints:
    """In steps. Slow series are often short, and around their first two years the year is hardest to judge."""
    whole = folding.cycles + folding.year
    longest = whole if folding.slow else folding.cycles
    shortened = np.exp(rng.uniform(math.log(FEWEST_CYCLES), math.log(longest), GROUP))
    cycles = np.where(rng.random(GROUP) < (0.6 if folding.slow else 0.3), shortened, whole)
    if folding.slow:
        cycles = np.where(rng.random(GROUP) < 0.25, rng.uniform(0.8, 2.2, GROUP) * folding.year, cycles)
    return np.asarray(cycles * folding.period, int)


def _steps_ahead(rng: np.random.Generator, period: int, cycles_ahead: int) -> Ints:
    """(examples, CYCLES_AHEAD, PHASES). Near cycles and, in a long cycle, its first steps are drawn more often."""
    later = (cycles_ahead ** stratified(rng, GROUP, CYCLES_AHEAD - 1)).astype(int)
    cycles = np.column_stack([np.zeros(GROUP, int), later])
    skew = np.interp(period, [PHASES, 24, 96], [1, 1.25, 1.8])
    in_cycle = (period * stratified(rng, GROUP, PHASES) ** skew).astype(int)
    return np.asarray(1 + cycles[..., None] * period + in_cycle[:, None])
