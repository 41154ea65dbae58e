"""Packages are installed here as pip leaves them: a module, and a folder of metadata beside it."""

import sys

import pytest
from pandas.testing import assert_frame_equal

import foretell as ft
from foretell.catalog import parse, presets
from foretell.catalog.plugins import plugins
from foretell.cli.commands import run

MODULE = '''
from dataclasses import dataclass

from foretell import Drift
from foretell.core.model import Model


@dataclass(frozen=True, kw_only=True)
class Borrowed(Model):
    """Forecasts as another model does."""

    lender: Model = Drift()
    size: int = 1

    def fit(self, history, task):
        return self.lender.fit(history, task)

    def restore(self, state):
        return self.lender.restore(state)


LARGE = Borrowed(size=9)
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    def installed(package, **points):
        folder = tmp_path / package
        metadata = folder / f"{package}-1.0.dist-info"
        metadata.mkdir(parents=True)
        (folder / f"{package}.py").write_text(MODULE)
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        lines = [f"{name.replace('_', '-')} = {target}" for name, target in points.items()]
        (metadata / "entry_points.txt").write_text("\n".join(["[foretell.models]", *lines]))
        monkeypatch.syspath_prepend(folder)
        plugins.cache_clear()
        return metadata

    yield installed
    plugins.cache_clear()
    for package in ("acme", "rival"):
        sys.modules.pop(package, None)


def test_a_registered_model_is_named_listed_and_nested(install, capsys):
    install("acme", on_loan="acme:Borrowed", large_loan="acme:LARGE")
    assert parse("ets") == ft.ETS()
    assert "acme" not in sys.modules
    assert str(parse("on-loan(size=2)")) == "Borrowed(size=2)"
    assert str(parse("large-loan(lender=theta)")) == "Borrowed(lender=Theta(), size=9)"
    assert parse("Ensemble(members=('on-loan', ets))").members[0] == parse("Borrowed()")
    assert run(["models"]) == 0
    assert "Forecasts as another model does. From acme." in capsys.readouterr().out.splitlines()[-1]
    with pytest.raises(ft.OptionError, match="Did you mean 'on-loan'"):
        parse("on-laon")


def test_it_is_saved_by_name_and_a_file_alone_cannot_have_it_imported(install, tmp_path):
    metadata = install("acme", on_loan="acme:Borrowed")
    result = ft.forecast(ft.demo_data(), 3, model="on-loan(size=2)")
    result.save(tmp_path / "model.foretell")
    assert_frame_equal(ft.load(tmp_path / "model.foretell").predict(ft.demo_data()).frame, result.frame)

    (metadata / "entry_points.txt").unlink()
    plugins.cache_clear()
    del sys.modules["acme"]
    with pytest.raises(ft.ModelFileError, match=r"no model 'Borrowed'.*install that package"):
        ft.load(tmp_path / "model.foretell")
    assert "acme" not in sys.modules


def test_a_package_cannot_take_a_name_of_foretells_or_silently_one_of_anothers(install):
    install("acme", ets="acme:LARGE", loan="acme:Borrowed")
    install("rival", loan="rival:Borrowed")
    assert parse("ets") == presets()["ets"].make() == ft.ETS()
    with pytest.raises(ft.OptionError, match="registered as 'loan', by 'acme', 'rival'"):
        parse("loan")


def test_one_that_is_broken_or_no_model_says_so_and_harms_no_other(install, capsys):
    install("acme", gone="acme:Missing", function="acme:dataclass", on_loan="acme:Borrowed")
    with pytest.raises(ft.OptionError, match="'gone' of the package acme cannot be imported"):
        parse("gone")
    with pytest.raises(ft.OptionError, match="'function' of the package acme is not one"):
        parse("function(cls=1)")
    assert parse("on-loan").size == 1
    assert run(["models"]) == 0
    assert "cannot be imported" in capsys.readouterr().out
