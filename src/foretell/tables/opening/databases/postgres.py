"""PostgreSQL, through ADBC, which streams the rows as Arrow batches."""

from __future__ import annotations

import re
import zoneinfo
from datetime import date
from typing import Any, NamedTuple, final
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.compute as pc

from foretell.core.runtime.extras import require_extra
from foretell.core.text.passwords import ADDRESS, without_passwords
from foretell.errors import DataError
from foretell.tables.cells import Cells
from foretell.tables.cells.arrow import matching
from foretell.tables.journal import Journal
from foretell.tables.opening.memory import read_memory

# Seconds. Without a limit, a scheduled job would wait for ever on a server that does not answer.
_CONNECT_TIMEOUT = "30"
_ONLY_READS = "foretell only reads, so give --query one SELECT."
# Quoted text, comments, and any other character but a space or a semicolon.
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/)|\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$|[^\s;]""",
    re.DOTALL,
)
_SERVERS_WORDS = re.compile(r"(?:ERROR|FATAL): +(.*)")
_DRIVERS_WORDS = re.compile(r"^(?:[A-Z_]+: )?(?:\[libpq\] )?(?:Failed to connect: )?")
_WHOLE = "-?[0-9]+"
_FITS_64_BITS = "-?[0-9]{1,18}"


@final
class _Session(NamedTuple):
    zone: str  # in which the server shows times, and cuts them into days
    money_digits: int  # after the decimal mark


def read_postgres(address: str, query: str, journal: Journal) -> Cells:
    """`address` is what follows the URL's scheme."""
    require_extra("sql", "adbc_driver_postgresql", needed_by="PostgreSQL")
    parts = ADDRESS.fullmatch(address)
    if parts is None:
        raise DataError(
            "The database URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE. Correct it."
        )
    source = f"database {unquote(parts['database'])!r}" if parts["database"] else "the database"
    table, session = _run(_uri(parts), _without_ending(query), source)
    columns = [_converted(field, column, session, journal) for field, column in zip(table.schema, table, strict=True)]
    return read_memory(pa.table(columns, names=table.column_names), source)


def _uri(parts: re.Match[str]) -> str:
    """With every part escaped. Otherwise libpq would split a password at an @ or a /, and quote it as a host."""
    settings = {"connect_timeout": _CONNECT_TIMEOUT, "fallback_application_name": "foretell"}
    settings |= {name: parts[name] for name in ("user", "password") if parts[name]}
    if parts["parameters"]:
        pairs = (pair.partition("=") for pair in re.split(r"&(?=\w+=)", parts["parameters"]))
        settings |= {name: value for name, _, value in pairs}
    settings["client_encoding"] = "UTF8"
    parameters = "&".join(f"{name}={_escaped(value)}" for name, value in settings.items())
    return f"postgresql://{parts['hosts']}/{_escaped(parts['database'] or '')}?{parameters}"


def _escaped(text: str) -> str:
    """What is escaped already stays so. libpq refuses %00, and would quote the whole text."""
    return re.sub(r"%(?!(?!00)[0-9a-fA-F]{2})", "%25", quote(text, safe="%"))


def _without_ending(query: str) -> str:
    """ADBC puts the query in brackets, which a last comment or semicolon would break."""
    ends = [token.end() for token in _TOKEN.finditer(query) if not token["comment"]]
    return query[: max(ends, default=len(query))]


def _run(uri: str, query: str, source: str) -> tuple[pa.Table, _Session]:
    from adbc_driver_postgresql import dbapi

    is_connected = False
    try:
        with dbapi.connect(uri) as connection, connection.cursor() as cursor:
            is_connected = True
            return _read_only(cursor, query, source)
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        cause = _cause(str(error))
    # Raised out here, so that the driver's own error, which may quote the URL, is not in the traceback.
    if not is_connected:
        raise DataError(f"Cannot connect to {source}: {cause}. Check the URL, and that the server is running.")
    remedy = _ONLY_READS if re.search("read-only|read-write|multiple commands", cause) else "Correct --query."
    raise DataError(f"{source}: the query failed: {cause}. {remedy}")


def _read_only(cursor: Any, query: str, source: str) -> tuple[pa.Table, _Session]:
    """In a transaction that is never committed."""
    cursor.execute("SET TRANSACTION READ ONLY")
    # Once a transaction has run a query, as here, it cannot be set to write.
    cursor.execute("SELECT current_setting('TimeZone'), scale(0::money::numeric)")
    (settings,) = cursor.fetchall()
    # This only prepares the query, which refuses several statements. DO, COPY, SET and the like have no columns.
    if not len(cursor.adbc_execute_schema(query)):
        raise DataError(f"{source}: the query gives no table. {_ONLY_READS}")
    cursor.execute(query)
    table = cursor.fetch_record_batch().read_all()
    # PostgreSQL 15 lets a query reset the mode, though not set it. What the query then wrote is rolled back.
    cursor.execute("SELECT current_setting('transaction_read_only')")
    if cursor.fetchall() != [("on",)]:
        raise DataError(f"{source}: the query turned read-only mode off, and was rolled back. {_ONLY_READS}")
    return table, _Session(*settings)


def _cause(message: str) -> str:
    """One line, in the server's words where it answered."""
    from_server = _SERVERS_WORDS.search(message)
    cause = from_server[1] if from_server else _DRIVERS_WORDS.sub("", message.partition("\n")[0])
    hint = re.search(r"^HINT: +(.*)", message, re.MULTILINE)
    if hint:
        cause = f"{cause}. {hint[1]}"
    return without_passwords(cause).rstrip(". ")


def _converted(field: pa.Field, column: pa.ChunkedArray, session: _Session, journal: Journal) -> pa.ChunkedArray:
    """As psql would show it."""
    kind = (field.metadata or {}).get(b"POSTGRESQL:type", b"").decode()
    if kind == "numeric":
        return _from_numeric(column.cast(pa.string()))
    if kind == "money":
        return pc.divide(column.cast(pa.float64(), safe=False), 10.0**session.money_digits)
    if kind == "float4":  # so that 1.1 is not 1.10000002
        return column.cast(pa.string()).cast(pa.float64())
    if kind == "bpchar":
        return pc.utf8_rtrim(column, " ")
    if kind == "timestamptz":
        return _finite(column).cast(pa.timestamp("us", _zone(session.zone)))
    if kind in ("timestamp", "date"):
        return _finite(column)
    if isinstance(column.type, pa.OpaqueType):
        journal.note(f"{field.name!r} is of type {kind}, and comes as its bytes. To use it, select it as ::text.")
    return column


def _finite(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """Blank for 'infinity' and '-infinity', which arrive as years that Python does not have."""
    first, last = (pa.scalar(limit).cast(times.type) for limit in (date.min, date.max))
    return pc.if_else(pc.and_(pc.greater_equal(times, first), pc.less_equal(times, last)), times, None)


def _from_numeric(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers may be ids, so they keep every digit: as text, if they are too long for anything else."""
    filled = text.drop_null()
    if matching(filled, _FITS_64_BITS).all():
        return text.cast(pa.int64())
    return text if matching(filled, _WHOLE).all() else text.cast(pa.float64())


def _zone(name: str) -> str:
    """UTC for a zone that is the server's own invention, such as <+05>-05."""
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return "UTC"
    return "UTC" if name in ("Etc/UTC", "localtime") else name
