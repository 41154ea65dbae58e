"""Gzip and zip files, and the limit on what a packed file expands to."""

from __future__ import annotations

import gzip
import io
import zipfile

from foretell.errors import DataError, listed

# An archive may expand to this many bytes, or to this many times its own size if that is more.
FREE_EXPANSION, EXPANSION_RATIO = 100_000_000, 50


def unpacked(data: bytes, source: str) -> bytes:
    """The content of a gzip file, or of a zip of one file. Anything else, a workbook included, stays as it is."""
    if data.startswith(b"\x1f\x8b"):
        with gzip.open(io.BytesIO(data)) as stream:
            content = io.BytesIO()
            while block := stream.read(1 << 22):
                content.write(block)
                check_expansion(content.tell(), data, source)
            data = content.getvalue()
    if not data.startswith(b"PK\x03\x04"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_expansion(sum(item.file_size for item in archive.infolist()), data, source)
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if {"xl/workbook.xml", "content.xml"} & set(names):
            return data
        if len(names) != 1:
            raise DataError(f"{source} is an archive of {listed(names, 5)}. Unpack it and give the table's file.")
        if (member := archive.read(names[0])).startswith(b"PK\x03\x04"):
            raise DataError(f"{source} is an archive in an archive. Unpack it and give the table's file.")
        return member


def check_expansion(size: int, packed: bytes, source: str) -> None:
    if size > (most := max(FREE_EXPANSION, EXPANSION_RATIO * len(packed))):
        raise DataError(f"{source} expands to more than {most:,} bytes. If that is right, give it as a plain CSV.")
