import pytest

from tests.tables.samples import csv, dates

PARTICULARS = ["Title,Unemployment", "CDID,MGSX", "Unit,%", "Release date,14-10-2025", "Important notes,"]


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (PARTICULARS, ("time", "Unemployment")),
        (PARTICULARS[:4], ("time", "Unemployment")),
        (PARTICULARS[2:], ("time", "value")),
        ([*PARTICULARS, "Month,Rate"], ("Month", "Rate")),
        ([*PARTICULARS, "When,Rate"], ("When", "Rate")),
        (["Box office", "Release date,Gross"], ("Release date", "Gross")),
    ],
)
def test_lines_of_a_label_and_a_value_are_no_header(read, lines, names):
    panel = read(csv(dates("2020-01-01", 24, "MS", "%Y %b"), header="\n".join(lines))).panel
    assert (panel.schema.time, *panel.schema.targets) == names
    assert list(panel.lengths) == [24]
