"""Trains the network on generated series and writes its weights. Run it again to resume an interrupted run."""

from __future__ import annotations

import argparse
import hashlib
import json
import subprocess
import time
from dataclasses import asdict, fields
from pathlib import Path

import equinox as eqx
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from foretell.models.pretrained.model import WEIGHTS
from pretrain.run import Plan, advance, started


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m pretrain", description=__doc__)
    for field in fields(Plan):
        parser.add_argument(_flag(field.name), type=type(field.default), default=field.default, help="(%(default)s)")
    parser.add_argument("--start", type=Path, help="weights to go on from, in place of random ones")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="(the weights that ship)")
    parser.add_argument("--checkpoints", type=Path, default=Path("build/pretrain"), help="(%(default)s)")
    options = vars(parser.parse_args(arguments))
    start = options.pop("start")
    out = options.pop("out")
    folder = options.pop("checkpoints")
    plan = Plan(**options)
    command = " ".join([parser.prog, *(f"{_flag(name)} {value}" for name, value in asdict(plan).items())])
    metadata = {"command": command, "seed": str(plan.seed), "commit": _commit()}
    loop = started(plan)
    done = 0
    if start:
        with safe_open(start, "numpy") as earlier:
            loop.network = {name: earlier.get_tensor(name).astype(np.float32) for name in loop.network}
            metadata |= {"command": f"{command} --start START", "start": json.dumps(earlier.metadata(), sort_keys=True)}

    # A checkpoint serves only the plan that made it.
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / f"{hashlib.sha256((command + metadata.get('start', '')).encode()).hexdigest()[:16]}.eqx"
    if checkpoint.exists():
        done, loop.network, loop.state = eqx.tree_deserialise_leaves(checkpoint, (done, loop.network, loop.state))
    for number in range(done, plan.rounds):
        began = time.perf_counter()
        loss = advance(loop, plan, number)
        if not np.isfinite(loss):
            raise SystemExit(f"Training diverged in round {number + 1}. Lower --learning-rate.")
        unfinished = checkpoint.with_suffix(".part")
        eqx.tree_serialise_leaves(unfinished, (number + 1, loop.network, loop.state))
        unfinished.replace(checkpoint)
        print(f"round {number + 1} of {plan.rounds}: loss {loss:.4f}, {time.perf_counter() - began:.0f} s", flush=True)
    save_file({name: np.asarray(array, np.float16) for name, array in loop.network.items()}, out, metadata)
    checkpoint.unlink()


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _commit() -> str:
    result = subprocess.run(["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, capture_output=True, text=True)
    return result.stdout.strip() or "unknown"


if __name__ == "__main__":
    main()
