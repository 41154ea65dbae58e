import pickle

import pytest

import foretell as ft
from foretell.errors import OptionError
from tests.tables.samples import long, planned


def test_a_table_can_be_read_again_with_other_columns(read):
    table = pickle.loads(pickle.dumps(read(planned(long()).to_csv(index=False), every_column=True)))
    assert "daily" in repr(table)
    assert read(table, target="price", past="sales").panel.schema.targets == ("price",)


@pytest.mark.parametrize(
    "options",
    [
        {"season": 0},
        {"gaps": "fill"},
        {"encoding": "hex"},
        {"separator": ";;"},
        {"target": "a", "known": "a"},
        {"targets": "a"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(OptionError):
        ft.read([1, 2, 3], **options)
