"""A text file's bytes, in whatever encoding, as UTF-8."""

from __future__ import annotations

import re

import numpy as np

from foretell.errors import DataError
from foretell.tables.journal import Journal
from foretell.tables.options import ReadOptions

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What Excel on Windows saves a CSV in. Each rarer encoding would be one more to mistake a few accents for.
_CODE_PAGES = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("gb18030", "big5", "cp932", "cp949"),
)
# Bytes below @ are never part of a letter, but for the digits in GB18030's letters of four bytes.
_WORD = re.compile(rb"(?:[\x81-\xfe][0-9][\x81-\xfe][0-9]|[@-\xff])+")
_CONTROL = re.compile(rb"[^\t\n\r -~]")
_START_BYTES = 1000  # enough to show the zero bytes of UTF-16 and UTF-32
_REACH_BYTES = 250_000  # more would be slower, and less would hold fewer of a long table's ids
_WORD_BYTES = 40  # room for the start of a word before its first accent


def as_utf8(data: bytes, source: str, options: ReadOptions, journal: Journal) -> bytes:
    is_ascii = data.isascii()
    encoding = options.encoding or _detected_encoding(data, is_ascii)
    if encoding is None:
        raise DataError(f"{source} is neither text nor a workbook or Parquet file. If it is text, give --encoding.")
    journal.decisions["encoding"] = encoding
    if options.encoding is None and encoding not in _UNICODE:
        journal.note(f"Read {source} as {encoding}, since it is not UTF-8. If names look wrong, give --encoding.")
    if is_ascii and encoding == "ascii":
        return data
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(f"{source}, line {line} is not {encoding} text. Give --encoding, such as gbk.") from None
    if encoding == "utf-8" and not text.startswith("\ufeff"):
        return data
    return text.removeprefix("\ufeff").encode()


def _detected_encoding(data: bytes, is_ascii: bool) -> str | None:
    start = data[:_START_BYTES]
    if is_ascii and not _CONTROL.search(start):
        return "ascii"
    import chardet  # its models take longer to load than most files take to read

    text = start if is_ascii or b"\0" in start else _vocabulary(data)
    return chardet.detect(text, include_encodings=(*_UNICODE, *_CODE_PAGES), compat_names=False)["encoding"]


def _vocabulary(data: bytes) -> bytes:
    """A table's words, each once. chardet knows prose, and takes rows of digits under a French header for Big5."""
    first_accent = int((np.frombuffer(data, np.int8) < 0).argmax())
    words = _WORD.findall(data, max(0, first_accent - _WORD_BYTES), first_accent + _REACH_BYTES)
    return b"; ".join(dict.fromkeys(words))
