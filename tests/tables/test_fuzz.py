"""Whatever the bytes, the only outcomes are a table or a clear error."""

from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from foretell.errors import ForetellError
from foretell.tables.layout import Layout
from tests.tables.resaved import CLEAN, RESAVED

QUICK = settings(
    max_examples=120, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
SEEDS = [
    *(make() for make in RESAVED.values()),
    "Name,2020,2021,2022\na,1,2,3\nb,4,,6\n",
    "Year,Jan,Feb,Mar\n2020,1,2,3\n2021,4,5,6\n",
    "year,month,day,hour,y\n2020,1,1,0,1\n2020,1,1,1,2\n2020,1,1,2,3\n",
    "unique_id,ds,y\na,1,5\na,2,6\nb,1,7\nb,2,8\n",
    "id,Date,Time,y\na,13/01/2020,10:00,1\na,13/01/2020,11:00,2\nb,13/01/2020,10:00,3\nb,13/01/2020,11:00,4\n",
    "t,y\n2024-10-27T01:00+02:00,1\n2024-10-27T02:00+02:00,2\n2024-10-27T02:00+01:00,3\n",
    "1\n2\n3\n",
]
PIECES = [*"\n\r\0,;\t \"'-.:/%{}[]09", "", "1e999", "9" * 25, "0000", "9999", "NA", "Total", "年", "-999", "Jan", "T"]
CELLS = [
    "",
    "1",
    "-2.5",
    "1,5",
    "2020",
    "1e308",
    "2020-01-01",
    "2020-02-01",
    "9999-12-31",
    "1/2/3",
    "12:00",
    "Jan",
    "a",
]
CELLS += ["date", "year", "month", "hour", "time", "id", "value", "step", "y", "Total", "1704067200", "20200101"]
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "frequency": st.sampled_from(["D", "B", "W", "ME", "15min", "step"]),
        "duplicates": st.sampled_from(["sum", "mean"]),
        "gaps": st.sampled_from(["zero", "missing"]),
    },
) | st.sampled_from([{}, {"timezone": "Europe/Paris"}, {"date_format": "%Y-%m-%d"}, {"time": "none"}, {"decimal": ","}])


def check(read, data, options):
    with suppress(ForetellError):
        table = read(data, every_column=True, **options)
        assert table.summary
        assert len(table.to_pandas()) == table.panel.lengths.sum()
        assert not np.isinf(table.panel.targets.values).any()
        assert Layout.from_json(table.layout.to_json()) == table.layout


@QUICK
@given(
    st.sampled_from([CLEAN, *SEEDS]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES)), min_size=1, max_size=4),
    OPTIONS,
)
def test_damaged_files(read, seed, edits, options):
    data = seed.encode() if isinstance(seed, str) else seed
    for where, cut, piece in edits:
        at = int(where * len(data))
        data = data[:at] + piece.encode() + data[at + cut :]
    check(read, data, options)


@QUICK
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=6), OPTIONS)
def test_odd_tables(read, rows, options):
    check(read, "\n".join(";".join(row) for row in rows), options)


@QUICK
@given(
    st.lists(st.datetimes() | st.none(), max_size=5), st.lists(st.floats() | st.none() | st.text(max_size=2)), OPTIONS
)
def test_odd_frames(read, times, values, options):
    check(read, pd.DataFrame(zip(times, values, strict=False), columns=["date", "y"]), options)
