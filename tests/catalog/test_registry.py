import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import foretell as ft
from foretell.catalog import CLASSES, PRESETS


def loaded_by(code):
    report = "import sys; print(*{'jax', 'pandas', 'numpy'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True)
    return set(done.stdout.split())


def test_importing_the_package_and_listing_the_models_load_no_library():
    listing = "from foretell.catalog import PRESETS; [entry.summary for entry in PRESETS.values()]"
    assert loaded_by(f"import foretell; foretell.__version__; {listing}") == set()


def test_a_statistical_model_loads_numpy_alone():
    assert loaded_by("from foretell.catalog import parse; parse('Prepared(model=ets)')") == {"numpy"}


def test_each_preset_has_a_sentence_of_its_own():
    summaries = [entry.summary for entry in PRESETS.values()]
    assert all(summary.endswith(".") for summary in summaries)
    assert len(set(summaries)) == len(summaries)


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_is_exported_and_summed_up_by_its_docstring(name):
    assert getattr(ft, name) is CLASSES[name].load()
    assert CLASSES[name].summary == inspect.getdoc(getattr(ft, name)).splitlines()[0]


def test_type_checkers_see_the_names_that_are_exported():
    tree = ast.parse(Path(ft.__file__).read_bytes())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert {alias.name for node in imports for alias in node.names if alias.name == alias.asname} == set(ft.__all__)
    assert all(getattr(ft, name).__name__ == name for name in ft.__all__)
    assert set(dir(ft)) >= set(ft.__all__)
    assert not hasattr(ft, "forcast")
