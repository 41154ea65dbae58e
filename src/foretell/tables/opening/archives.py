"""Gzip and zip files, and the limit on what a packed file expands to."""

from __future__ import annotations

import gzip
import io
import zipfile

from foretell.errors import DataError, listed

# An archive may expand to this many bytes, or to this many times its own size if that is more.
# These leave room for a real table, and stop a small file from filling the memory.
FREE_EXPANSION = 100_000_000
EXPANSION_RATIO = 50

ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "content.xml"}  # of xlsx and of ods
_BLOCK_BYTES = 4 * 2**20  # unpacked between checks of the size


def unpacked(data: bytes, source: str) -> bytes:
    """The content of a gzip file, or of a zip of one file. Anything else, a workbook included, stays as it is."""
    if data.startswith(_GZIP_MAGIC):
        data = _from_gzip(data, source)
    if data.startswith(ZIP_MAGIC):
        data = _from_zip(data, source)
    return data


def check_expansion(size: int, packed: bytes, source: str) -> None:
    most = max(FREE_EXPANSION, EXPANSION_RATIO * len(packed))
    if size > most:
        raise DataError(f"{source} expands to more than {most:,} bytes. If that is right, give it as a plain CSV.")


def _from_gzip(data: bytes, source: str) -> bytes:
    content = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(_BLOCK_BYTES):
            content.write(block)
            check_expansion(content.tell(), data, source)
    return content.getvalue()


def _from_zip(data: bytes, source: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_expansion(sum(item.file_size for item in archive.infolist()), data, source)
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if _WORKBOOK_MEMBERS.intersection(names):
            return data
        if len(names) != 1:
            raise DataError(f"{source} is an archive of {listed(names, most=5)}. Unpack it and give the table's file.")
        member = archive.read(names[0])
    if member.startswith(ZIP_MAGIC):
        raise DataError(f"{source} is an archive in an archive. Unpack it and give the table's file.")
    return member
