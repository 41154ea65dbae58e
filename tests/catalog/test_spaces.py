import pickle

import pytest

import foretell as ft
from foretell.catalog import parse, parse_space
from foretell.core.spec.spaces import settled


def test_a_space_is_the_same_in_a_spec_and_in_python_and_prints_as_its_spec():
    text = "gru(lookback=Range(8, 128), dense=Choice((), (16, Choice(4, 8))), training=Training(clip=Range(1, 5)))"
    space = ft.Recurrent(
        cell="gru",
        lookback=ft.Range(8, 128),
        dense=ft.Choice([], [16, ft.Choice(4, 8)]),
        training=ft.Training(clip=ft.Range(1, 5)),
    )
    assert parse_space(text) == space == parse_space(str(space)) == pickle.loads(pickle.dumps(space))


def test_a_range_is_of_whole_numbers_only_where_the_field_needs_them():
    fields = ft.Trees(rounds=ft.Range(1, 5), learning_rate=ft.Range(0.01, 1)).fields
    assert [type(fields[name].high) for name in ("rounds", "learning_rate")] == [int, float]
    assert [each.is_logarithmic for each in fields.values()] == [False, True]
    assert not ft.Range(0, 100).is_logarithmic


@pytest.mark.parametrize(
    ("text", "untuned"),
    [
        ("gru(cell=Choice(rnn, lstm), units=Range(8, 16), lookback=5)", "gru(lookback=5)"),
        ("dynamics(lookback=Choice(4, 8))", "dynamics"),
        ("residual-mlp(training=Training(learning_rate=Range(0.001, 0.1)))", "residual-mlp"),
        (
            "mlp(hidden=(Choice(4, 8), 4), training=Training(epochs=3, clip=Choice(1, 2)))",
            "mlp(training=Training(epochs=3))",
        ),
        ("Prepared(model=Choice(ets, theta), transform='log')", "Prepared(model=ets, transform='log')"),
    ],
)
def test_the_untuned_model_has_the_presets_values_where_the_space_is_open(text, untuned):
    assert parse_space(text).untuned == parse(untuned)


def test_each_open_value_has_a_path_of_its_own():
    paths = []

    def last(path, among):
        paths.append(path)
        return among.options[-1]

    space = parse_space("Ensemble(members=(mlp(lookback=Choice(2, 3)), Choice(ets, mlp(lookback=Choice(4, 5)))))")
    assert settled(space, last) == ft.Ensemble(members=(ft.MLP(lookback=3), ft.MLP(lookback=5)))
    assert len(set(paths)) == 3


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("mlp(lookback=Range(0, 8))", "lookback must be a whole number from 1"),
        ("mlp(lookback=Range(1.5, 8))", "lookback must be a whole number"),
        ("mlp(lookback=Range(8, 2))", "Give the lower end first"),
        ("mlp(lookback=Range(8))", "Range takes two ends"),
        ("mlp(lookback=Range(a, b))", "needs two numbers"),
        ("mlp(dropout=Range(0, 0.5, log=True))", "log scale"),
        ("mlp(scaler=Choice(window, widow))", "scaler must be one of"),
        ("Range(1, 2)", "goes in a model's field"),
        ("mlp(lookback=Choice())", "needs values"),
        ("mlp(lookback=choice(1, 2))", "Did you mean 'Choice'"),
        ("mlp(training=ets(trend=Choice(linear, damped)))", "must be a Training"),
    ],
)
def test_a_space_that_cannot_be_searched_is_refused(text, said):
    with pytest.raises(ft.OptionError, match=said):
        parse_space(text)


@pytest.mark.parametrize("function", [ft.forecast, ft.backtest, ft.fit])
@pytest.mark.parametrize("model", ["linear(lookback=Choice(3, 6))", ft.Linear(lookback=ft.Choice(3, 6))])
def test_only_tune_takes_a_space(function, model):
    with pytest.raises(ft.OptionError, match="only `foretell tune` searches"):
        function(ft.demo_data(), model=model)
