"""Milliseconds for one training step of each recipe's network, in foretell, Keras (on JAX) and PyTorch.

    python -m benchmarks.steps [--torch PYTHON] [NETWORK ...]

Each library trains in its usual way, on made-up data, with Adam and squared error, in a process of its own. A figure is
the best of five epochs after one that warms up.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    lookback: int
    horizon: int
    columns: int  # the target, and then those that are known up to the cutoff, or ahead for seq2seq
    batch: int
    steps: int  # in an epoch


CASES = {
    "mlp": Case(2, 1, 1, 2, 1000),
    "rnn": Case(50, 1, 1, 30, 100),
    "lstm": Case(50, 1, 1, 30, 100),
    "gru": Case(50, 1, 1, 30, 100),
    "cnn-bilstm-attention": Case(24, 1, 12, 64, 25),
    "seq2seq": Case(20, 10, 6, 16, 100),
}
KEPT = ExitStack()  # until the process ends


def made_up(name: str) -> tuple[list[np.ndarray], np.ndarray]:
    """A network's inputs and targets for one epoch."""
    case = CASES[name]
    rows = np.random.default_rng(0).random((case.batch * case.steps, case.lookback + case.horizon, case.columns), "f")
    behind, ahead = (np.ascontiguousarray(part) for part in np.split(rows, [case.lookback], axis=1))
    if name == "seq2seq":
        return [behind, ahead[..., 1:]], ahead[..., :1]
    return [behind[..., 0] if name == "mlp" else behind], ahead[..., 0]


def foretell_epoch(name: str) -> Callable[[], object]:
    import foretell as ft
    from foretell.nn.compiler.pairs import cpu_pair
    from foretell.nn.engine import gains_by_halving
    from foretell.nn.loop import Loop, Rule
    from foretell.nn.network import WindowShape
    from foretell.nn.windows import Windows

    case, rng, plain = CASES[name], np.random.default_rng(0), ft.Training(epochs=1, loss="mse")
    if name in ("rnn", "lstm", "gru"):
        model = ft.Recurrent(cell=name, dense=(16,), dropout=0.15, training=plain)
    else:
        others = ft.MLP(hidden=(8, 8)), ft.CNNBiLSTMAttention(training=plain), ft.Seq2Seq(units=100, training=plain)
        model = dict(zip(("mlp", "cnn-bilstm-attention", "seq2seq"), others, strict=True))[name]
    role = "calendar" if name == "seq2seq" else "past"
    shape = WindowShape(lookback=case.lookback, horizon=case.horizon, **{role: case.columns - 1})
    rows = rng.random((4096, 1 + case.columns), np.float32)
    rows[:, 1] = 1  # observed
    network = model.network(shape, rng)
    device = KEPT.enter_context(cpu_pair()) if gains_by_halving(network, case.batch) else "auto"
    loop = Loop(network, Rule(), device)
    examples = loop.place(Windows(rows, np.zeros(4096, np.int32), np.zeros((1, 0), "f"), shape, case.horizon, "mse"))

    def epoch() -> None:
        batches = rng.integers(4000, size=(case.steps, case.batch))
        while len(batches):
            batches = batches[len(loop.advance(examples, batches, np.full(len(batches), 1e-3), batches[:, 0])) :]

    return epoch


def keras_epoch(name: str) -> Callable[[], object]:
    from benchmarks.recipes import keras_networks as networks

    inputs, targets = made_up(name)
    shapes = [each.shape[1:] for each in inputs]
    others = {
        "mlp": lambda: networks.mlp(2, (8, 8)),
        "cnn-bilstm-attention": lambda: networks.cnn_bilstm_attention(*shapes),
        "seq2seq": lambda: networks.seq2seq(*shapes),
    }
    model = others[name]() if name in others else networks.recurrent(*shapes, name)
    # Convolutions are far slower inside a compiled loop.
    model.compile("adam", "mse", steps_per_execution=1 if name.startswith("cnn") else CASES[name].steps)
    return lambda: model.fit(inputs if len(inputs) > 1 else inputs[0], targets, CASES[name].batch, verbose=0)


def torch_epoch(name: str) -> Callable[[], object]:
    import torch

    from benchmarks.recipes import torch_networks

    inputs, targets = made_up(name)
    tensors = [torch.from_numpy(each) for each in (*inputs, targets)]
    model = torch_networks.build(name, CASES[name].columns)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def epoch() -> None:
        for batch in torch.randperm(len(targets)).split(CASES[name].batch):
            *x, y = (each[batch] for each in tensors)
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(*x), y).backward()
            optimizer.step()

    return epoch


EPOCHS = {"foretell": foretell_epoch, "keras": keras_epoch, "torch": torch_epoch}


def milliseconds(library: str, name: str, clock: Callable[[], float]) -> float:
    epoch, times = EPOCHS[library](name), []
    for _ in range(6):
        began = clock()
        epoch()
        times.append(clock() - began)
    return 1000 * min(times[1:]) / CASES[name].steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("networks", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--torch", metavar="PYTHON", help="an interpreter that has PyTorch")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with the process held to one core")
    parser.add_argument("--only", choices=EPOCHS, help="time one library in this process, and print JSON")
    given = parser.parse_args()
    if given.only:
        clock = time.process_time if given.cpu_time else time.perf_counter
        print(json.dumps([milliseconds(given.only, name, clock) for name in given.networks]))
        return
    pythons = {"foretell": sys.executable, "keras": sys.executable} | ({"torch": given.torch} if given.torch else {})
    columns = [
        json.loads(subprocess.check_output([python, "-m", "benchmarks.steps", *sys.argv[1:], "--only", library]))
        for library, python in pythons.items()
    ]
    print(f"| Network | {' | '.join(pythons)} | Faster peer over foretell |\n|{' --- |' * (len(pythons) + 2)}")
    for name, *times in zip(given.networks, *columns, strict=True):
        print(f"| {name} | {' | '.join(f'{each:.3g}' for each in times)} | {min(times[1:]) / times[0]:.2f} |")


if __name__ == "__main__":
    main()
