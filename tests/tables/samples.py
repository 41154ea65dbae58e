"""Small tables, and what a test needs to see of one that was read."""

import numpy as np
import pandas as pd


def csv(times, values=None, header="date,sales", separator=","):
    values = [50 + index * 7 % 23 for index in range(len(times))] if values is None else values
    return "\n".join([header, *(f"{time}{separator}{value}" for time, value in zip(times, values, strict=True))]) + "\n"


def dates(start, periods, freq, form="%Y-%m-%d"):
    return list(pd.date_range(start, periods=periods, freq=freq).strftime(form))


def values_of(table, column=0):
    return [None if np.isnan(value) else value for value in table.panel.targets.values[:, column].tolist()]


def times_of(table):
    return pd.DatetimeIndex(table.to_pandas()[table.panel.schema.time])


def next_times(table, count, series=0):
    return pd.DatetimeIndex(table.times(np.full(count, series), table.panel.ends[series] + np.arange(1, count + 1)))


def noted(table, words):
    return any(words in note for note in table.notes)


def long(ids=("a", "b"), steps=6, start="2024-01-01", freq="D", names=("store", "date", "sales")):
    index = pd.MultiIndex.from_product([ids, pd.date_range(start, periods=steps, freq=freq)], names=names[:2])
    return pd.DataFrame({names[2]: np.arange(len(index)) + 100.0}, index).reset_index()


def planned(frame):
    return frame.assign(price=frame["date"].dt.day + 100.0 * (frame["store"] == "b"), event=frame["date"].dt.day_name())


def column(cells, separator=","):
    quoted = [f'"{cell}"' for cell in cells]
    return csv(dates("2024-01-01", len(cells), "D"), quoted, f"date{separator}sales", separator)
