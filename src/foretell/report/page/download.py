"""A result's table, carried inside its page."""

from __future__ import annotations

import base64
import io
import zipfile
from dataclasses import dataclass
from typing import final

import pandas as pd

from foretell.errors import counted
from foretell.tables.write import csv_text

# All before base64, which adds a third.
MOST_PLAIN_BYTES = 500_000  # a plain file is the easier to open, and a larger one would be most of the page
MOST_EXACT_BYTES = 1_000_000  # zipped; a larger table is rounded, which drops most of its digits
MOST_BYTES = 3_300_000
_DIGITS = 6  # significant ones of a rounded table, as its remark says
# Larger tables are not worth trying.
_MOST_EXACT_CELLS = 400_000
_MOST_CELLS = 1_500_000


@final
@dataclass(frozen=True)
class Download:
    name: str
    address: str  # empty where the table is too large to carry
    remark: str

    @staticmethod
    def of(frame: pd.DataFrame, stem: str) -> Download:
        """The table as CSV. A large one is zipped, then rounded too, and one too large for that is left out."""
        rows = counted(len(frame), "row")
        name = f"{stem}.csv"
        if frame.size <= _MOST_EXACT_CELLS:
            content = csv_text(frame, for_excel=True).encode()
            if len(content) <= MOST_PLAIN_BYTES:
                return Download(name, address("text/csv", content), rows)
            archive = _zipped(name, content)
            if len(archive) <= MOST_EXACT_BYTES:
                return Download(f"{stem}.zip", address("application/zip", archive), rows)
        if frame.size <= _MOST_CELLS:
            archive = _zipped(name, csv_text(_rounded(frame), for_excel=True).encode())
            if len(archive) <= MOST_BYTES:
                remark = f"{rows}, rounded to six significant digits. --out writes them in full."
                return Download(f"{stem}.zip", address("application/zip", archive), remark)
        return Download("", "", f"The table of {rows} is too large for this page and is left out. --out writes it.")


def address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """Whole digits are kept, as they are wherever the page writes a number."""
    numbers = frame.select_dtypes("float")
    rounded = frame.copy()
    significant = numbers.map(lambda value: float(f"{value:.{_DIGITS}g}"))
    rounded[numbers.columns] = significant.where(numbers.abs() < 10**_DIGITS, numbers.round())
    return rounded


def _zipped(name: str, content: bytes) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
