"""What a process that only serves a saved model does. It stands apart so that such a process imports no test."""

import foretell as ft


def forecast_from(path, table):
    return ft.load(path).predict(table).frame
