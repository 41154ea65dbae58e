import contextlib
import time
import warnings
from dataclasses import fields, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foretell as ft
from foretell.catalog import CLASSES, PRESETS, parse
from foretell.core.spec import Spec

NESTED = ft.Prepared(
    model=ft.MLP(hidden=(8,), activation=("tanh",), training=ft.Training(epochs=50, learning_rate=1e-05)), cap=2.5
)


@pytest.mark.parametrize("model", [NESTED, *(entry.make() for entry in PRESETS.values())], ids=["nested", *PRESETS])
def test_a_model_is_read_back_from_how_it_prints(model):
    assert parse(repr(model)) == parse(str(model)) == model


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("Seasonal_Naive", ft.SeasonalNaive()),
        (" seasonal naive\n", ft.SeasonalNaive()),
        ("LSTM", ft.Recurrent(cell="lstm")),
        ("Recurrent", ft.Recurrent()),
        ("gru(lookback=24)", ft.Recurrent(cell="gru", lookback=24)),
        ("residual-mlp(width=8)", ft.ResidualMLP(width=8)),
        ("Recurrent(cell=gru)", ft.Recurrent(cell="gru")),
        ("Recurrent(cell='gru')", ft.Recurrent(cell="gru")),
        ("MLP(\n    hidden=[8, 8],\n)", ft.MLP(hidden=(8, 8))),
        ("Prepared(model='seasonal-naive', transform='log')", ft.Prepared(model=ft.SeasonalNaive(), transform="log")),
        ("Prepared(model=gru)", ft.Prepared(model=ft.Recurrent(cell="gru"))),
        ("Ensemble(members=('ets', Theta()))", ft.Ensemble(members=(ft.ETS(), ft.Theta()))),
    ],
)
def test_forgiving_forms(text, model):
    assert parse(text) == model


def test_a_ready_made_model_keeps_the_fields_that_are_not_given():
    preset, changed = parse("dynamics"), parse("dynamics(lookback=7)")
    assert changed == replace(preset, model=replace(preset.model, lookback=7))
    assert parse("dynamics(transform='log')") == replace(preset, transform="log")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "There is no model ''"),
        ("thetta", "no model 'thetta'. Did you mean 'theta'"),
        ("Recurent(units=4)", "Did you mean 'Recurrent'"),
        ("MLP(hiden=(8,))", "MLP has no field 'hiden'. Did you mean 'hidden'"),
        ("MLP(training=Training(epoch=3))", "Training has no field 'epoch'. Did you mean 'epochs'"),
        ("MLP(epochs=3)", r"Put it in training=Training\(epochs=...\)"),
        ("Naive(lag=2)", "It has none"),
        ("MLP(lookback=-2)", "lookback must be a whole number from 1 to 16,384 or None, not -2"),
        ("MLP(hidden=(8))", "hidden must be a tuple"),
        ("MLP(lookback=2, lookback=3)", "given twice"),
        ("MLP(8)", "needs its field's name"),
        ("MLP(hidden=(8, 8)", "never closed"),
        ("MLP().fit()", "goes on after its closing bracket"),
        ("MLP(lookback=2 * 12)", "not evaluated"),
        ("MLP(dropout=1e999)", "plain number"),
        (f"MLP(lookback=0x{'f' * 5000})", "plain number"),
        ("Prepared()", "needs a value for model"),
        ("Prepared(model=seasonal-naive)", "in quotes"),
        ("Prepared(model=Training())", "model must be a Model"),
    ],
    ids=lambda text: text[:30],
)
def test_a_refusal_names_the_cause(text, message):
    with pytest.raises(ft.OptionError, match=message):
        parse(text)


@pytest.mark.parametrize("form", ["{}", "MLP(lookback={})", "Prepared(model={})", "Prepared(model={!r})", "MLP(**{})"])
def test_nothing_is_evaluated(form, tmp_path):
    with pytest.raises(ft.OptionError):
        parse(form.format(f"open({str(tmp_path / 'made')!r}, mode='w')"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "x" * 10_000_000,
        "x" * 19_000,
        "Prepared(model=" * 17 + "naive" + ")" * 17,
        "MLP(hidden=" + "(" * 5000 + ")" * 5001,
        "MLP(hidden=" + "(" * 100 + "1" + ",)" * 100 + ")",
        "MLP(lookback=" + "-" * 19_000 + "1)",
        "MLP(lookback=" + "1+" * 9000 + "1)",
        "MLP(" + "a" * 19_000 + "=1)",
    ],
    ids=range(8),
)
def test_an_oversized_spec_gets_a_quick_and_short_refusal(text):
    start = time.process_time()
    with pytest.raises(ft.OptionError) as refusal:
        parse(text)
    assert time.process_time() - start < 1
    assert len(str(refusal.value)) < 500


def calls(values):
    def of_class(name):
        names = st.sampled_from([field.name for field in fields(CLASSES[name].load())] or ["none"])
        pairs = st.dictionaries(names, values, max_size=3)
        return pairs.map(lambda given: f"{name}({', '.join(f'{key}={value}' for key, value in given.items())})")

    return st.sampled_from(list(CLASSES)).flatmap(of_class)


WORDS = ["None", "True", "'recursive'", "'log'", "'mse'", "tanh", "...", "1j", "b''", "'\\d'", "{}", "f'{1}'", "()"]
ATOMS = st.sampled_from([*WORDS, *map(repr, PRESETS)]) | (st.integers(-1, 9) | st.floats() | st.text()).map(repr)
SPECS = calls(
    st.recursive(ATOMS, lambda inner: calls(inner) | st.lists(inner, max_size=3).map(",".join).map("[{}]".format))
)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(SPECS, st.integers(0, 60), st.just("") | st.text(st.characters(), max_size=3))
def test_any_text_gives_a_spec_that_prints_as_itself_or_a_clear_error(text, place, inserted):
    spec = None
    with contextlib.suppress(ft.ForetellError):
        spec = parse(text[:place] + inserted + text[place:])
    if spec is not None:
        assert isinstance(spec, Spec)
        assert parse(repr(spec)) == parse(str(spec)) == spec


@pytest.mark.filterwarnings("error")
def test_pythons_own_warnings_about_the_text_are_not_shown():
    before = list(warnings.filters)
    with pytest.raises(ft.OptionError, match="cell must be one of"):
        parse(r"Recurrent(cell='\d')")
    assert warnings.filters == before
