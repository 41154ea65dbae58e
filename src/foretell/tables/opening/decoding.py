"""A text file's bytes, in whatever encoding, as UTF-8."""

from __future__ import annotations

import io
from itertools import islice

import chardet

from foretell.errors import DataError
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030", "big5")
# What chardet is shown. More would be slower, and less would leave it more in doubt.
_SAMPLE_BYTES = 1000
_SAMPLE_LINES = 500


def as_utf8(data: bytes, source: str, options: ReadOptions, journal: Journal) -> bytes:
    is_ascii = data.isascii()
    encoding = options.encoding or _detected_encoding(data, is_ascii)
    if encoding is None:
        raise DataError(f"{source} is neither text nor a workbook or Parquet file. If it is text, give --encoding.")
    journal.decisions["encoding"] = encoding
    if is_ascii and encoding == "ascii":
        return data
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(f"{source}, line {line} is not {encoding} text. Give --encoding, such as gbk.") from None


def _detected_encoding(data: bytes, is_ascii: bool) -> str | None:
    # Among rows of digits, chardet takes a GBK header for Big5, so it is shown the lines that hold something else.
    # UTF-16 and UTF-32, which have zero bytes, cannot be cut into lines before they are decoded.
    sample = data[:_SAMPLE_BYTES]
    if not is_ascii and b"\0" not in sample:
        lines = (line for line in io.BytesIO(data) if not line.isascii())
        sample = b"".join(islice(lines, _SAMPLE_LINES))
    return chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
