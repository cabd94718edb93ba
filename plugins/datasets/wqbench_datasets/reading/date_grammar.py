"""Every way of writing a date or a time of day that the reader knows."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

ORDERS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%Y/%m/%d"}
ORDER_IN_HEADING = r"\b(d+|m+|y+)[-/. ](d+|m+)[-/. ](d+|m+|y+)\b"  # as in "Date (dd/mm/yyyy)"
MONTHS = (
    *("jan|ene|gen", "f[eé][bv]", "m[aä]r|mrz|mrt", "a[pbv]r", "ma[yig]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ago|ao[uû]", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]"),
)
CENTURY_PIVOT = 69  # as in POSIX, the year 68 is 2068 and 69 is 1969

# What a cell looks like.

HOUR_MINUTE = r"\d{1,2}:\d\d"
DATE = re.compile(
    rf"""([^\W\d]+\.?,?\ )? ({HOUR_MINUTE}[\d:]*\ ([ap]m\ )?)?
    ( \d{{1,4}}(?P<mark>[-/.])\ ?\d{{1,2}}(?P=mark)\ ?\d{{1,4}} | \d{{8}}[T\ _]\d\d
    | \d{{1,4}}(st|nd|rd|th|\.)?[-/\ ]?[^\W\d]{{3,9}}\.?,?[-/\ ]?\d{{2,4}}
    | [^\W\d]{{3,9}}\.?[-/\ ]+\d{{1,2}}(st|nd|rd|th)?,?[-/\ ]
      ({HOUR_MINUTE}[\d:]*\ ([a-z]+\ )?)?\d{{2,4}}
    | \d{{4}}年\d+月\d+日 )
    ((,?\ +|[T_:-])?\d([\d:.,h时時分秒]*|\d-\d\d-\d\d))?
    \ ?([ap]\.?\ ?m\.?)? \ ?[a-z]{{0,5}} \ ?([-+][\d:]+)?""",
    re.VERBOSE | re.IGNORECASE,
)
PART_OF_A_DATE = rf"{HOUR_MINUTE}[\d:.]*( ?[ap]\.? ?m\.?)?|\d{{4}}-\d\d"  # a time, or a month
COMPACT_DATE = r"(19|20)\d\d(-\d\d|[01]\d[0-3]\d(\d\d){0,3})"
COMPACT_LIKE_A_COUNT = r"(19|20)\d{8}|0\d{5}"  # yyyymmddhh and ddmmyy, in the range of COUNTS
ISO_START = r"\d{4}-"
ISO_ZONE = r"^\d{4}-.*:\d\d(?:\.\d+)?(Z|[-+]\d\d:\d\d)$"

NO_DAY = r"^(1899-\d\d-\d\d|1900-01-0[01]|0 days) "  # what spreadsheets put before a bare time
TIME_OF_DAY = rf"({NO_DAY})?\d\d?[:h]\d\d[-+\w:., ]*"
BARE_TIME_OF_DAY = r"(?i)[\d.,]+|\d+ ?[ap]m"  # it takes a heading to tell that this is a time
DOTTED_TIME_OF_DAY = r"\d\d?\.[0-5]\d"
SPELT_TIME_OF_DAY = r"(?i)[:hm]|^\d\d?\.\d\d\."
TELLS_THE_HOUR = r"[1-9]:|:\d?[1-9]|[12]0:|^\d+[.,]\d*[1-9]$|^\d{9}"
MIDNIGHT = r"(?i)[ T](0?0:00|12:00(:00)? ?am).*"
HALF_OF_DAY = "(?i)[ap]m"


class Count(NamedTuple):
    """Numbers from `lowest` to `highest` are times: so many `seconds` each, from `zero`."""

    lowest: float
    highest: float
    seconds: float
    zero: str


COUNTS = (
    Count(15_000, 55_000, 86_400, "1899-12-30"),  # spreadsheet days
    *(Count(3e8 * k, 4e9 * k, 1 / k, "1970-01-01T00:00Z") for k in (1, 1e3, 1e6, 1e9)),  # Unix time
)

# How a stamp is taken apart. Rarer spellings are first rewritten as a date and a time with colons.

REWRITES = (
    (r"^(\d{4})(\d\d)(\d\d)[T _]?(\d\d)(\d\d)(\d\d)(\.0)?", r"\1-\2-\3 \4:\5:\6"),
    (r"^(\d{4})(\d\d)(\d\d)[T _]?(\d\d)(\d\d)\b", r"\1-\2-\3 \4:\5"),
    (r"^(\d{4})(\d\d)(\d\d)[T _]?(\d\d)$", r"\1-\2-\3 \4:00"),
    (r"^(\d\d?:\d\d[\d:]*(?: ?[AaPp][Mm])?),? (.*\d.*)$", r"\2 \1"),
    (r"^(.*[A-Za-z] +\d\d?) (\d\d?:[\d:]+(?: [A-Za-z]+)?) (\d{4})$", r"\1 \3 \2"),
    (r"^([^:]{6,}[ T_])(\d\d?)[-.h](\d\d)[-.m](\d\d)s?( [A-Za-z]+)?$", r"\1\2:\3:\4\5"),
    (r"^([^:]{6,}[ T_])(\d\d?)[.h](\d\d)( [A-Za-z]+)?$", r"\1\2:\3\4"),
    (r"^(\d+[-/.]\d+[-/.]\d+[ T_])(\d\d?)(\d\d)$", r"\1\2:\3"),
    (r"^(\d\d[A-Za-z]{3}\d+):", r"\1 "),
    (r"^(\d+[-/.]\d+[-/.]\d+,?[ T_])(\d\d?)h?( ?[AaPp][Mm])?$", r"\1\2:00\3"),
    (r"^(.*日) ?(\d\d?)[时時]$", r"\1 \2:00"),
    (r"^(.*日) ?(\d\d?)[时時:](\d\d)分?(\d\d秒)?$", r"\1 \2:\3"),
    (r"^(\d{4}-\d\d-\d\d)TNA$", r"\1"),  # R prints no time for midnight, and scripts paste NA
)
DAY_AND_HOUR = r"^(?P<day>.*?)(?:,? +|[Tt_-])(?P<hour>\d\d?)$"
PAST_THE_HOUR = (
    r"(?i)^(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,:](?P<fraction>\d+))?)?"
    r" *(?:(?P<half>[ap])\.? ?m\b\.?)? *(?:uhr|hr?s?\b)?(?P<zone>[-+(\[a-z].*)?$"
)


def month_number(word: str) -> int | None:
    """Of a month's name or its abbreviation, in the main languages."""
    return next((n for n, name in enumerate(MONTHS, 1) if re.match(name, word.lower())), None)


def date_fields(day: str) -> list[str]:
    """A date's numbers as written. A month's name becomes its number, marked by a plus."""
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", day):
        return list(compact.groups())
    if re.fullmatch(r"\d{4}-\d\d", day):
        return [*day.split("-"), "1"]
    fields = []
    for word in re.findall(r"\d+|[^\W\d_]+", day):
        if word.isdecimal():
            fields.append(word)
        elif month := month_number(word):
            fields.append(f"+{month}")
    return fields


def date_in_order(fields: list[str], order: str) -> date | None:
    """The date that these fields spell in one of the `ORDERS`, if any."""
    if len(fields) == 3:
        year, month, day = (fields[order.index(part)] for part in "ymd")
        if len(year) in (2, 4) and len(day) <= 2 and "+" not in year + day:
            century = 0 if len(year) == 4 else 2000 if int(year) < CENTURY_PIVOT else 1900
            with suppress(ValueError, OverflowError):
                return date(century + int(year), int(month), int(day))
    return None
