from pathlib import PurePosixPath

import pytest

from foretell.core.text.passwords import without_passwords, without_passwords_of

PASSWORDS = [
    "s3cret",
    "p@ss",
    "a/b",
    "12/3",
    "a//b",
    "a:b",
    "a#b",
    "a?b",
    "a?b=c",
    "a b",
    "a&b",
    "a'b\"",
    "a\\b",
    "é%zz",
]
URLS = [
    "postgresql://ann:{}@db.example:5432/shop",
    "postgresql://ann:{}@[::1]:5432/shop?sslmode=require",
    "postgresql+psycopg://ann@corp:{}@one:1,two:2/shop",
    "postgresql://db.example/shop?password={}",
    "postgresql://db.example:5432/shop?user=ann@corp&password={}&sslmode=require",
    "postgresql://ann:{0}@db.example/shop?sslpassword={0}",
    "postgresql://ann:{}@db.example:port/shop",
    "postgresql:/ann:{}@db.example/shop",
    "--future=mysql://ann:{}@db.example/shop",
    "host=db.example password={}",
]


@pytest.mark.parametrize("url", URLS)
def test_a_password_is_hidden_whatever_is_in_it(url):
    for password in PASSWORDS:
        argument = url.format(password)
        assert without_passwords(argument) == url.format("***")
        message = f"{argument} {argument!r} {PurePosixPath(argument)}"
        assert without_passwords_of(argument, message).count("***") == 3 * url.format("***").count("***")


def test_a_password_that_is_an_ordinary_word_is_not_given_away_by_its_absence():
    assert without_passwords_of("postgres://ann:shop@db/shop", "no table in shop") == "no table in shop"


@pytest.mark.parametrize(
    "argument",
    [
        r"C:\Users\ann@corp\sales.csv",
        "C:/Users/ann@corp/sales.csv",
        "sqlite:///C:/ann@corp/sales.db",
        "postgresql://ann@db.example:5432/shop?application_name=a@b",
        "ann@corp=2020-03-01T08:00..",
        "SELECT day::date, n FROM t WHERE tags @> '{a}'",
    ],
)
def test_anything_else_stays_as_it_is(argument):
    assert without_passwords(argument) == argument
