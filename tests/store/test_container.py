import json
import pickle
import tracemalloc
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import foretell as ft
from foretell import store
from foretell.store import container

STATE = {"model": ft.Theta(), "layers": [{"hidden.0.bias": np.arange(600.0)}], "count": 3}


def read(path):
    with store.opened(path) as state:
        return state


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zip_again(path, contents, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)


def edit(path, old, new):
    zip_again(path, {name: data.replace(old, new) for name, data in members(path).items()})


def comparable(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return [(key, comparable(item)) for key, item in value.items()]
    return tuple(map(comparable, value)) if isinstance(value, list) else repr(value)


@pytest.fixture
def path(tmp_path):
    store.write(tmp_path / "sales.foretell", STATE)
    return tmp_path / "sales.foretell"


def assert_refused(path, cause):
    with pytest.raises(ft.ModelFileError, match=f"^Cannot load .*{path.name}: .*{cause}"):
        read(path)


KEYS = st.sampled_from(["a", "b", "a/b", "a~1b", "0", "", "$", "$array", "$$spec", "__metadata__", "销量"])
DTYPES = st.sampled_from(["bool", "uint8", "int64", "float16", "float32", "float64"])
ARRAYS = arrays(DTYPES, array_shapes(min_dims=0, min_side=0, max_side=3))
VIEWS = ARRAYS.map(np.transpose) | ARRAYS.map(lambda array: np.broadcast_to(array, (3, *array.shape))[::-2])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just(ft.ETS()) | ARRAYS | VIEWS
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8)


@settings(derandomize=True, deadline=None, database=None)
@given(state=st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_state_comes_back_as_it_was_through_strict_json(state, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "state"
    store.write(path, state)
    assert comparable(read(path)) == comparable(state)
    json.loads(members(path)["manifest.json"], parse_constant=pytest.fail)


def test_names_that_would_collide_stay_apart(path):
    state = {"a/b": np.zeros(1), "a": {"b": np.ones(1)}, "a~1b": np.ones(2), "tag": {"$array": "/a/b"}}
    store.write(path, state)
    assert comparable(read(path)) == comparable(state)


def test_the_file_is_a_manifest_and_safetensors_that_other_programs_can_read(path):
    contents = members(path)
    assert list(contents) == ["manifest.json", "weights.safetensors"]
    manifest = json.loads(contents["manifest.json"])
    assert (manifest["format"], manifest["version"], manifest["kind"]) == ("foretell", 3, "forecaster")
    assert manifest["content"]["model"] == {"$spec": repr(ft.Theta())}
    assert manifest["content"]["layers"] == [{"hidden.0.bias": {"$array": "/layers/0/hidden.0.bias"}}]
    assert safetensors.numpy.load(contents["weights.safetensors"])["/layers/0/hidden.0.bias"][-1] == 599


def test_the_bytes_do_not_depend_on_the_time_or_the_name(path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 2e9)
    store.write(path.with_name("later"), STATE)
    assert path.with_name("later").read_bytes() == path.read_bytes()


def test_a_failed_save_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(ft.ForetellError, match="No space left"):
        store.write(path, {})
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}


def test_what_could_not_be_loaded_is_not_saved(path, monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Mine(ft.Theta):
        pass

    with pytest.raises(ft.OptionError, match=r"Mine\(\) cannot be saved"):
        store.write(path, {"model": Mine()})
    monkeypatch.setitem(container.MOST_BYTES, "weights.safetensors", 1000)
    with pytest.raises(ft.OptionError, match="the limit is 1,000"):
        store.write(path, STATE)


def test_a_file_that_was_unzipped_and_zipped_again_on_windows_opens(path):
    contents = members(path)
    zip_again(path, contents | {"manifest.json": contents["manifest.json"].replace(b"\n", b"\r\n"), "notes.txt": b""})
    assert comparable(read(path)) == comparable(STATE)


def test_a_file_cut_anywhere_is_refused(path):
    whole = path.read_bytes()
    for length in (2, 30, 500, len(whole) // 2, len(whole) - 22, len(whole) - 1):
        path.write_bytes(whole[:length])
        assert_refused(path, "cut short")
    path.write_bytes(b"")
    assert_refused(path, "empty")


def test_foreign_files_are_refused(path):
    for data in (b"month,sales\n2024-01,3\n", pickle.dumps({"weights": [1]})):
        path.write_bytes(data)
        assert_refused(path, "not a model saved by foretell")
    for contents in ({}, {"config.json": "{}"}, {"manifest.json": '{"version": 3}'}, {"manifest.json": "[]"}):
        zip_again(path, contents)
        assert_refused(path, "not a model saved by foretell")
    assert_refused(path.parent, "not a model saved by foretell")
    assert_refused(path.with_name("absent"), "no such file")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version": 3', b'"version": 4', "format version 4, from a newer foretell.*Upgrade"),
        (b'"version": 3', b'"version": 0', "damaged"),
        (b'"forecaster"', b'"curve"', "holds a 'curve' model"),
        (b'"count": 3', b'"count": 4', "changed after it was saved"),
        (np.float64(599).tobytes(), bytes(8), "changed after it was saved"),
        (b'"count": 3', b'"count": ' + b"[" * 5000, "damaged"),
    ],
    ids=["newer", "older", "kind", "manifest", "weights", "nesting"],
)
def test_an_edited_file_is_refused(path, old, new, cause):
    edit(path, old, new)
    assert_refused(path, cause)


def test_a_model_that_a_later_release_added_is_named(path, monkeypatch):
    monkeypatch.setattr("foretell.store.encoding._text_of", lambda _: "Oracle(depth=3)")
    store.write(path, STATE)
    assert_refused(path, "this version of foretell.*'Oracle'")


def test_a_failure_while_rebuilding_names_the_file(path):
    with pytest.raises(ft.ModelFileError, match=r"sales\.foretell: it is damaged"), store.opened(path) as state:
        state["absent"]


@pytest.mark.parametrize("case", ["honest", "understated", "bzip2"])
def test_a_small_file_that_expands_hugely_is_refused_without_expanding_it(path, case):
    method = zipfile.ZIP_BZIP2 if case == "bzip2" else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        archive.writestr("manifest.json", bytes(20_000_000))
        if case != "honest":
            archive.getinfo("manifest.json").file_size = 1000
    tracemalloc.start()
    try:
        assert_refused(path, {"honest": "the limit is", "understated": "damaged", "bzip2": "deflate"}[case])
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_any_changed_byte_gives_the_same_state_or_a_refusal(path):
    store.write(path, {"model": ft.Theta(), "bias": np.ones(2)})
    whole, state, rng = path.read_bytes(), comparable(read(path)), np.random.default_rng(0)
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ rng.integers(1, 256)]) + whole[place + 1 :])
        try:
            assert comparable(read(path)) == state
        except ft.ModelFileError as error:
            assert path.name in str(error)
