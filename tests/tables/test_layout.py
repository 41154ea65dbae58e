import json

import pandas as pd
import pytest

from foretell.errors import DataError, ModelFileError
from foretell.tables.layout import Layout
from tests.tables.samples import csv, dates, long, next_times, planned


def test_new_data_is_read_as_the_training_data_was(read):
    trained = read(planned(long(steps=30, freq="W-WED")), target="sales", known=["price", "event"], holidays="us")
    like = Layout.from_json(json.loads(json.dumps(trained.layout.to_json())))
    assert like == trained.layout
    table = read(planned(long(["new"], 1, "2025-01-01")).to_csv(index=False), like=like)
    assert (table.panel.calendar, table.panel.seasons) == (trained.panel.calendar, (52,))
    assert [column.name for column in table.panel.schema.known] == ["price", "event"]
    with pytest.raises(DataError, match="no column 'price'"):
        read(long(), like=like)
    for freq in ("D", "MS"):
        with pytest.raises(DataError, match="trained on times that are weekly"):
            read(planned(long(freq=freq)), like=like)
    mondays = read(planned(long(freq="W-MON")), like=like)
    assert next_times(mondays, 1)[0].day_name() == "Monday"


def test_a_models_date_format_settles_a_short_new_file(read):
    like = read(csv(dates("2024-01-01", 31, "D", "%d/%m/%Y"))).layout
    assert list(next_times(read(csv(["01/02/2024", "02/02/2024"]), like=like), 1)) == [pd.Timestamp("2024-02-03")]


@pytest.mark.parametrize(
    "damage",
    [
        {"schema": None},
        {"seasons": []},
        {"calendar": {"unit": "eon"}},
        {"calendar": {"every": 0}},
        {"options": {"x": 1}},
    ],
)
def test_a_damaged_layout_is_refused(read, damage):
    with pytest.raises(ModelFileError):
        Layout.from_json(read(long()).layout.to_json() | damage)
