"""One clean table, and the ways in which people save it."""

import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd

from tests.tables.samples import csv

MONTHS = pd.date_range("2021-01-01", periods=24, freq="MS")
SALES = [100.5 + 3 * index for index in range(24)]
FRAME = pd.DataFrame({"date": MONTHS, "sales": SALES})
CLEAN = csv(MONTHS.strftime("%Y-%m-%d"), SALES)
HEAD, *BODY = CLEAN.splitlines(keepends=True)


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


ROWS = [["date", "sales"], *FRAME.to_numpy().tolist()]
RESAVED = {
    "windows": lambda: b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "old mac": lambda: CLEAN.replace("\n", "\r"),
    "unicode text": lambda: CLEAN.replace(",", "\t").encode("utf-16"),
    "european": lambda: CLEAN.replace(",", ";").replace(".", ","),
    "separator line": lambda: "sep=;\n" + CLEAN.replace(",", ";"),
    "aligned": lambda: "  " + CLEAN.replace(",", "     "),
    "padded": lambda: CLEAN.replace(",", " , "),
    "markdown": lambda: "".join(f"| {line.strip().replace(',', ' | ')} |\n" for line in [HEAD, "---,---", *BODY]),
    "all quoted": lambda: FRAME.to_csv(index=False, quoting=1),
    "pandas index": lambda: FRAME.to_csv(),
    "r row names": lambda: HEAD + "".join(f"{index},{line}" for index, line in enumerate(BODY, 1)),
    "titles": lambda: "Sales report, 2023\nExported 2023-01-05 10:00\n\n" + CLEAN + "\nSource: the shop, 2023\n",
    "title against the header": lambda: "Sales report,\nUpdated,2023-01-05\n" + CLEAN,
    "comments": lambda: "# made by a script\n# on 5 January\n# " + CLEAN,
    "aligned under comments": lambda: "# made in 2023, by a script\n" * 40 + "# " + CLEAN.replace(",", "  "),
    "margins": lambda: ",,,\n" + "".join(f",{line.strip()},\n" for line in [HEAD, *BODY]) + ",,,\n",
    "double spaced": lambda: CLEAN.replace("\n", "\r\r\n"),
    "units": lambda: HEAD + ",(EUR)\n" + "".join(BODY),
    "totals": lambda: HEAD + "".join([*BODY[:12], "Total 2021,1404\n", *BODY[12:], "Total,3240\nAverage,135\n"]),
    "repeated header": lambda: HEAD + "".join([*BODY[:12], HEAD, *BODY[12:]]),
    "newest first": lambda: HEAD + "".join(BODY[::-1]),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "zip": lambda: zipped(table=CLEAN),
    "parquet": lambda: FRAME.to_parquet(),
    "parquet with an index": lambda: FRAME.set_index("date").to_parquet(),
    "parquet of periods": lambda: FRAME.set_index("date").to_period("M").to_parquet(),
    "json records": lambda: FRAME.to_json(orient="records", date_format="iso"),
    "json lines": lambda: FRAME.to_json(orient="records", lines=True, date_format="iso"),
    "json columns": lambda: FRAME.to_json(date_format="iso"),
    "json split": lambda: FRAME.to_json(orient="split", date_format="iso"),
    "json wrapped": lambda: json.dumps({"count": 24, "rows": FRAME.astype(str).to_dict("records")}),
    "xlsx": lambda: workbook(Notes=[["Made in", 2023]], Data=[["Sales"], [], *([None, *row] for row in ROWS)]),
    "ods": lambda: saved(lambda stream: FRAME.to_excel(stream, engine="odf", index=False)),
}
