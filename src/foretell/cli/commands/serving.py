"""The commands that take a saved model to production."""

from __future__ import annotations

import os

import foretell
from foretell.cli import options as o
from foretell.cli import process
from foretell.cli.call import Call
from foretell.cli.commands.declaring import command
from foretell.errors import OptionError


@command(o.SAVED, o.EXPORT, o.pick(o.NUMBERS, "point", "floor", "ceiling"), o.pick(o.OUTPUT, "quiet"))
def export(call: Call) -> None:
    """Write a saved network as an ONNX graph, with its scaling inside."""
    if "out" not in call.files:
        raise OptionError("Give the graph a file: --out FILE.onnx.")
    forecaster = foretell.load(call.options.pop("saved"))
    exported = forecaster.export(call.files["out"], **call.options)
    call.tell(exported.summary.splitlines(), exported.notes)
    call.tell([f"Wrote {call.files['out']}."])


@command(o.SAVED, o.SERVER, o.pick(o.OUTPUT, "quiet"))
def serve(call: Call) -> None:
    """Answer POST /predict with a saved model, over HTTP."""
    from foretell.serve import serve as run_server

    def ready(url: str) -> None:
        process.become_server()
        call.tell([f"Serving at {url}/predict. {url}/openapi.json describes it, and Ctrl-C stops it."])

    forecaster = foretell.load(call.options.pop("saved"))
    token = call.options.pop("token", os.environ.get("FORETELL_TOKEN"))
    run_server(forecaster, token=token, ready=ready, **call.options)
