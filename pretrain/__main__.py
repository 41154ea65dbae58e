"""Trains a network on generated series and writes its weights. Run it again to resume an interrupted run."""

from __future__ import annotations

import argparse
import hashlib
import json
import subprocess
import time
from dataclasses import asdict, replace
from pathlib import Path

import equinox as eqx
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from foretell.core.arrays import Floats
from foretell.nn.loop import Loop
from pretrain.plan import Plan
from pretrain.run import RECIPES, Recipe, advance

PROGRAM = "python -m pretrain"


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    recipe = RECIPES[options.network]
    given = {name: getattr(options, name) for name in asdict(recipe.plan) if getattr(options, name) is not None}
    plan = replace(recipe.plan, **given)
    if plan.series % recipe.group_size or plan.series % plan.batch_size:
        raise SystemExit(f"--series must be a multiple of {recipe.group_size} and of --batch-size.")
    flags = [f"{_flag(name)} {value}" for name, value in asdict(plan).items()]
    command = " ".join([PROGRAM, *flags, f"--network {options.network}"])
    metadata = {"command": command, "seed": str(plan.seed), "commit": _commit()}
    weights = recipe.initial(plan)
    if options.start:
        with safe_open(options.start, "numpy") as earlier:
            # Blocks that the earlier network lacked start out small, so a run can deepen it.
            weights |= {name: earlier.get_tensor(name).astype(np.float32) for name in earlier.keys()}  # noqa: SIM118
            metadata |= {"command": f"{command} --start START", "start": json.dumps(earlier.metadata(), sort_keys=True)}

    # A checkpoint serves only the plan that made it.
    digest = hashlib.sha256((command + metadata.get("start", "")).encode()).hexdigest()
    options.checkpoints.mkdir(parents=True, exist_ok=True)
    checkpoint = options.checkpoints / f"{digest[:16]}.eqx"
    weights = _train(weights, recipe, plan, checkpoint)
    halves = {name: np.asarray(array, np.float16) for name, array in weights.items()}
    save_file(halves, options.out or recipe.shipped, metadata)
    checkpoint.unlink()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=PROGRAM, description=__doc__)
    parser.add_argument("--network", choices=RECIPES, default="short", help="(%(default)s)")
    for name, default in asdict(RECIPES["short"].plan).items():
        defaults = ", ".join(f"{network}: {getattr(recipe.plan, name)}" for network, recipe in RECIPES.items())
        parser.add_argument(_flag(name), type=type(default), help=f"({defaults})")
    parser.add_argument("--start", type=Path, help="weights to go on from, in place of random ones")
    parser.add_argument("--out", type=Path, help="(the weights that ship)")
    parser.add_argument("--checkpoints", type=Path, default=Path("build/pretrain"), help="(%(default)s)")
    return parser


def _train(weights: dict[str, Floats], recipe: Recipe, plan: Plan, checkpoint: Path) -> dict[str, Floats]:
    """On a GPU if JAX finds one."""
    loop = Loop(weights, recipe.optimizer)
    done = 0
    if checkpoint.exists():
        done, loop.network, loop.state = eqx.tree_deserialise_leaves(checkpoint, (done, loop.network, loop.state))
    for number in range(done, plan.rounds):
        began = time.perf_counter()
        loss = advance(loop, recipe, plan, number)
        if not np.isfinite(loss):
            raise SystemExit(f"Training diverged in round {number + 1}. Lower --learning-rate.")
        unfinished = checkpoint.with_suffix(".part")
        eqx.tree_serialise_leaves(unfinished, (number + 1, loop.network, loop.state))
        unfinished.replace(checkpoint)
        print(f"round {number + 1} of {plan.rounds}: loss {loss:.4f}, {time.perf_counter() - began:.0f} s", flush=True)
    return loop.network


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _commit() -> str:
    result = subprocess.run(["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, capture_output=True, text=True)
    return result.stdout.strip() or "unknown"


if __name__ == "__main__":
    main()
