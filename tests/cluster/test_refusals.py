"""What is refused before Ray is needed."""

import sys
import tomllib
from pathlib import Path

import pytest

import foretell as ft
from foretell.cluster.isolation import KNOWN_RELEASES
from tests.cluster.jobs import shops


@pytest.fixture(autouse=True)
def without_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)


def test_the_extra_is_named():
    with pytest.raises(ft.OptionError, match=r"pip install '\.\[ray\]'"):
        ft.forecast(shops(), model="naive", cluster="local")


def test_the_extra_allows_only_the_releases_that_local_accepts():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    major, minor = KNOWN_RELEASES[-1].split(".")
    assert project["optional-dependencies"]["ray"] == [f"ray[data]>={KNOWN_RELEASES[0]},<{major}.{int(minor) + 1}"]


@pytest.mark.parametrize(
    ("files", "out", "options", "said"),
    [
        ({}, "next.csv", {}, "no .parquet file"),
        ({"a": shops(), "b": b"PAR1 cut"}, "next.csv", {}, "b.parquet"),
        ({"a": shops(), "b": shops().rename(columns={"sales": "units"})}, "next.csv", {}, "differ in the columns"),
        ({"a": shops(1).drop(columns="shop")}, "next.csv", {}, "Give --id"),
        ({"a": shops()}, "next.csv", {"id": "shp"}, "'shop'"),
        ({"a": shops()}, "next.csv", {"duplicates": "last"}, "no order"),
        ({"a": shops()}, "sales/next.parquet", {}, "inside the folder"),
        ({"a": shops()}, "next.xlsx", {}, ".parquet, .csv"),
    ],
)
def test_a_folder_that_cannot_be_used(tmp_path, files, out, options, said):
    (tmp_path / "sales").mkdir()
    for name, content in files.items():
        (tmp_path / "sales" / f"{name}.parquet").write_bytes(
            content if isinstance(content, bytes) else content.to_parquet()
        )
    with pytest.raises(ft.ForetellError, match=said):
        ft.forecast_folder(tmp_path / "sales", tmp_path / out, model="naive", **options)
