from dataclasses import dataclass
from io import StringIO

import pandas as pd
import pytest

import foretell as ft
from foretell.cli.commands import run


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(StringIO(self.out))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, which holds air.csv."""
    monkeypatch.chdir(tmp_path)
    ft.demo_data().to_csv("air.csv", index=False)
    return tmp_path


@pytest.fixture
def foretell(capsys):
    """Runs the command in this process."""

    def command(*arguments):
        return Ran(run(arguments), *capsys.readouterr())

    return command
