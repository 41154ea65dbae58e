"""The words that people put in tables, in English, Chinese and Western European languages. All are lower case."""

from __future__ import annotations

import re
from typing import NamedTuple

from foretell.core.text import folded


class Convention(NamedTuple):
    """What another library calls its columns."""

    id: str
    time: str
    target: str


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


MISSING = _set(
    r"na n/a n.a. n.a nan -nan null none nil nd n/d n.d. n.v. k.a. s/o nat <na> missing undefined \n (na) (null) "
    "(blank) . .. ... … - -- --- – — ? ?? : x * ** *** **** ***** / 无 缺失 暂无 "
    "#n/a #na #nv #n/d #value! #div/0! #ref! #num! #null! #name? #wert!"
) | {"", "no data", "not available"}

# Numbers from the first of these up to the last may be years, and `YEAR` matches them.
FIRST_YEAR = 1600
END_YEAR = 2200
YEAR = "(?:1[6-9]|2[01])[0-9]{2}"
GROUPED_YEAR = "([12])[,.' \u00a0\u202f]([0-9]{3})"  # with a mark for thousands
TOTAL = (
    r"(.*\b)?((sub|grand ?)?totals?|totale|totaal|totaux|sum|summe|somme|suma|soma|gesamt\w*|insgesamt|ytd|annual|m13"
    r"|average|avg|mean|median|min|max|minimum|maximum|count|mittelwert|moyenne|promedio)\b.*"
    r"|.*(合计|总计|小计|合計|總計|平均).*"
)

DATE_NAMES = _set(
    "date dates datetime timestamp time ds dt ts epoch unix period periode période periodo período datum zeit "
    "zeitpunkt zeitstempel fecha data tijd temps 日期 时间 時間 交易日期 年月 日付 yyyymm"
)
STEP_NAMES = _set("step t timestep time_step time_idx tick")
PART_NAMES = {
    "year": _set("year years yr yyyy yy jahr année annee año ano anno jaar år rok год 年 年份 年度"),
    "quarter": _set("quarter qtr quartal trimestre kwartaal 季度"),
    "month": _set(
        "month months mo mon mm mnth mth mths mnt monat mois mes mês mese maand månad måned miesiąc месяц 月 月份"
    ),
    "week": _set("week wk kw woche semaine semana settimana 周 週"),
    "day": _set("day days dy dd tag jour día dia giorno dag 日"),
    "yearday": _set("doy dayofyear day_of_year"),
    "hour": _set("hour hr hh he hour_ending hourending stunde heure hora ora uur 时 時 小时"),
    "minute": _set("minute min mn minuto 分 分钟"),
    "second": _set("second sec ss sekunde seconde 秒"),
}
TIME_NAMES = DATE_NAMES.union(*(PART_NAMES[part] for part in ("year", "quarter", "month", "week", "day")))

ID_NAMES = _set(
    "id series item sku store shop product symbol ticker station sensor site meter country region code key "
    "代码 股票代码 编号"
)
PERCENT_NAMES = _set("percent percentage pct perc prozent pourcentage porcentaje percentuale percentual procent")
SHARE_NAMES = _set("share fraction proportion probability occupancy utilization utilisation anteil")
# What may well pass 100%.
CHANGE_NAMES = _set(
    "growth change changes chg delta diff difference increase decrease variation return returns inflation yoy mom qoq "
    "wow vs versus index markup uplift roi roas budget plan target quota attainment gdp price wachstum veränderung "
    "croissance variación crecimiento"
)
COUNTER_NAMES = _set("index no no. nr # row rownames instant id 序号") | {"column 1", "unnamed: 0"}
CONVENTIONS = (
    Convention(id="unique_id", time="ds", target="y"),  # Nixtla's
    Convention(id="item_id", time="timestamp", target="target"),  # AutoGluon's
)
UNNAMED = r"column \d+"  # what a column with no name is called

WEEKDAYS = (
    "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|mo|di|mi|do|fr|sa|so|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag"
    "|lun|mar|mer|jeu|ven|sam|dim|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche"
    "|lunes|martes|miércoles|jueves|viernes|sábado|domingo|(?:lune|marte|mercole|giove|vener)dì|sabato|domenica"
    "|(?:segunda|terça|quarta|quinta|sexta)-feira|(?:maan|dins|woens|donder|vrij|zater|zon)dag"
)

_MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz maerz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_SHORTEST_MONTH = 3  # letters; a name counts however it is cut short, down to this
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(_SHORTEST_MONTH, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")


def words_of(name: str) -> list[str]:
    """The words of a name such as `OrderDate` or `order_date`."""
    spaced = name if name.islower() else _CAMEL_HUMP.sub(" ", name)
    return _WORD.findall(folded(spaced))


def is_time_name(name: str) -> bool:
    return not TIME_NAMES.isdisjoint(words_of(name)) or folded(name) in STEP_NAMES
