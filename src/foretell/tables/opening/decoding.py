"""A text file's bytes, in whatever encoding, as UTF-8."""

from __future__ import annotations

import io
from itertools import islice

import chardet

from foretell.errors import DataError
from foretell.tables.cells import Journal
from foretell.tables.options import ReadOptions

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030", "big5")


def as_utf8(data: bytes, source: str, options: ReadOptions, journal: Journal) -> bytes:
    # Among rows of digits, chardet takes a GBK header for Big5, so it is shown the lines that hold something else.
    # UTF-16 and UTF-32, which have zero bytes, cannot be cut into lines before they are decoded.
    plain = data.isascii()
    telling = (line for line in io.BytesIO(data) if not line.isascii())
    evidence = data[:1000] if plain or b"\0" in data[:1000] else b"".join(islice(telling, 500))
    found = options.encoding or chardet.detect(evidence, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found is None:
        raise DataError(f"{source} is neither text nor a workbook or Parquet file. If it is text, give --encoding.")
    journal.decisions["encoding"] = found
    try:
        return data if plain and found == "ascii" else data.decode(found).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(f"{source}, line {line} is not {found} text. Give --encoding, such as gbk.") from None
