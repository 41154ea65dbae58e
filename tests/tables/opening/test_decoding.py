import pytest

from foretell.errors import DataError
from tests.tables.resaved import CLEAN, SALES
from tests.tables.samples import dates, noted, values_of

CITIES = [
    ("cp1251", ["Казань", "Москва"]),
    ("cp932", ["大阪", "東京"]),
    ("cp949", ["부산", "서울"]),
    ("cp1250", ["Gdańsk", "Kraków", "Łódź"]),
    ("cp1250", ["Plzeň", "České Budějovice"]),
    ("cp1252", ["Genève", "Zürich"]),
    ("cp1253", ["Αθήνα", "Πάτρα"]),
    ("cp1254", ["Eskişehir", "İstanbul"]),
    ("cp1255", ["חיפה", "ירושלים"]),
    ("cp1256", ["الرياض", "القاهرة"]),
    ("cp874", ["กรุงเทพ", "เชียงใหม่"]),
    ("gbk", ["上海", "北京"]),
    ("gb18030", ["上海\u00ae", "北京"]),
    ("big5", ["台北", "高雄"]),
]


def by_city(cities, steps):
    days = dates("2000-01-01", steps, "D")
    return "city,date,sales\n" + "".join(f"{city},{day},{n}.5\n" for city in cities for n, day in enumerate(days))


@pytest.mark.parametrize("steps", [6, 2000])
@pytest.mark.parametrize(("encoding", "cities"), CITIES)
def test_ids_in_a_code_page_come_out_right_with_a_note(read, encoding, cities, steps):
    table = read(by_city(cities, steps).encode(encoding))
    assert list(table.panel.names) == cities
    assert noted(table, f"as {table.decisions['encoding']}")


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("utf-8", "日期,销量"),
        ("gbk", "日期,销售额"),
        ("gbk", "日期,收盘价"),
        ("cp1251", "Дата,Продажи"),
        ("cp932", "日付,売上"),
        ("cp949", "날짜,매출"),
        ("cp1250", "Miesiąc,Sprzedaż"),
        ("cp1252", "Month,Sales (£)"),
        ("cp1252", "Attività,Quantità"),
        ("big5", "日期,銷售數量"),
        ("cp1252", "Période,Quantité vendue"),
        ("cp1252", "Datum,Größe"),
        ("cp1252", "Datum,Umsatz in €"),
        ("cp1252", "Año,Producción"),
        ("cp1252", "Date,Température"),
    ],
)
def test_names_come_out_right(read, encoding, header):
    schema = read(CLEAN.replace("date,sales", header).encode(encoding)).panel.schema
    assert f"{schema.time},{schema.targets[0]}" == header


@pytest.mark.parametrize("amount", ["£{}", "{} €"])
def test_a_currency_sign_is_enough_to_go_by(read, amount):
    rows = [f"{day},{amount.format(sales)}" for day, sales in zip(dates("2021", 24, "MS"), SALES, strict=True)]
    assert values_of(read("\n".join(["date,sales", *rows]).encode("cp1252"))) == SALES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_the_first_letter_beyond_ascii_may_come_late(read, encoding):
    cities = [*(f"shop {n}" for n in range(10)), "Москва"]
    assert list(read(by_city(cities, 2000).encode(encoding)).panel.names) == cities


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_needs_no_note(read, encoding):
    table = read(by_city(["Москва", "東京"], 6).encode(encoding))
    assert (list(table.panel.names), table.notes) == (["Москва", "東京"], ())


def test_an_encoding_that_was_given_needs_no_note_and_has_to_fit(read):
    content = by_city(["Казань", "Москва"], 6).encode("cp1251")
    assert read(content, encoding="cp1251").notes == ()
    with pytest.raises(DataError, match="line 2 is not utf-8 text"):
        read(content, encoding="utf-8")
