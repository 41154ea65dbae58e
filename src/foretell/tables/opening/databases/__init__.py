"""The rows of a query, to cells. No message has the URL in it, since that may hold a password."""

from __future__ import annotations

import re

from foretell.errors import DataError, OptionError, did_you_mean
from foretell.tables.cells import Cells
from foretell.tables.journal import Journal
from foretell.tables.locations import split_url, sqlite_file
from foretell.tables.opening.databases.postgres import read_postgres
from foretell.tables.opening.databases.sqlite import read_sqlite

_SCHEMES = ("postgresql", "postgres", "sqlite")
_WEB_SCHEMES = ("http", "https", "ftp", "sftp", "s3", "gs")


def read_database(url: str, query: str | None, journal: Journal) -> Cells:
    scheme, address = split_url(url) or ("", "")
    if scheme in _WEB_SCHEMES:
        raise DataError(f"Cannot read a {scheme}:// URL: foretell works offline. Download the file first.")
    if scheme not in _SCHEMES:
        hint = did_you_mean(scheme, _SCHEMES) or " Export the rows as CSV or Parquet."
        raise DataError(f"Cannot read a {scheme}:// URL: only postgresql:// and sqlite:/// are known.{hint}")
    if query is None or not query.strip():
        raise OptionError(
            'A database URL goes as DATA, with --query for the rows to read, such as "SELECT day, units FROM sales".'
        )
    if re.search("[\0\ud800-\udfff]", url + query):
        raise OptionError("The URL or --query has a byte in it that is not text. Write both in UTF-8.")
    journal.decisions["format"] = "SQLite" if scheme == "sqlite" else "PostgreSQL"
    file = sqlite_file(url)
    cells = read_postgres(address, query, journal) if file is None else read_sqlite(file, query)
    if not len(cells):
        raise DataError(f"{cells.source}: the query gives no rows. Check its conditions.")
    return cells
