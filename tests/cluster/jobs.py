"""What the workers import."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from foretell.core.model import Model
from foretell.errors import DataError
from foretell.models.local.theta import Theta


def shops(count=12, months=40):
    rng = np.random.default_rng(0)
    wave = 5 * np.sin(np.arange(months) * np.pi / 6)
    return pd.DataFrame(
        {
            "shop": np.repeat([f"s{number:02}" for number in range(count)], months),
            "month": np.tile(pd.date_range("2020-01", periods=months, freq="MS"), count),
            "sales": (rng.uniform(30, 90, (count, 1)) + wave + rng.normal(size=(count, months))).ravel(),
        }
    )


@dataclass(frozen=True, kw_only=True)
class Doomed(Model):
    """Theta, but the first process to fit it is killed in the act."""

    grave: str

    def fit(self, history, task):
        if not Path(self.grave).exists():
            Path(self.grave).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return Theta().fit(history, task)

    def restore(self, state):
        return Theta().restore(state)


def node(item):
    import ray

    return item, ray.get_runtime_context().get_node_id()


def spread(executor, items):
    return executor.map(node, items)


def refuse(item):
    raise DataError(f"Cell {item} is bad.")


def visible_gpus(_):
    return os.environ.get("CUDA_VISIBLE_DEVICES"), os.getpid()
