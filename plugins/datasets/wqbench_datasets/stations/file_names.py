"""What the names of a folder's files say of their variable and their station."""

import re
from collections.abc import Sequence
from dataclasses import replace

from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.sheet import Sheet, distinct
from wqbench_datasets.reading.words import split_at_capitals, words
from wqbench_datasets.stations.names import recognise

PLACE = (
    r"site|station|stn|gauge|gage|well|buoy|location|loc"  # what follows is a name, as in site 2
)
# Words that tell one station's files apart: when each was made, and what was done to it.
OF_ANY_STATION = (
    r"[a-z]|\d+|st|nd|rd|th|to|and|of|from|until|am|pm|utc|wy|fy|wk"
    r"|jan(uar[yi]?|vier)?|feb(ruar[yi]?)?|mar(ch|z|s|zo)?|apr(il)?|ma[yi]o?|jun[eio]{0,2}"
    r"|jul[yio]{0,2}|aug(ust)?|sept?(ember)?|o[ck]t(ober)?|nov(ember)?|de[cz](ember)?"
    r"|spring|s[uo]mmer|autumn|fall|winter|wet|dry|season|year|month|week|day|quarter|half"
    r"|first|second|third|fourth|fifth|last|one|two|three|four|next|early|earlier|late|later|latest"
    r"|old|older|new|newer|before|after|pre|post|previous|current|recent|historic(al)?|archived?"
    r"|start|end|rest|more|all|full|part|page|batch|chunk|run|visit|trip|period|version|rev"
    r"|(re)?deploy(ment|ed)?|download(ed)?|export(ed)?|upload|readout|dump|copy|backup|update[sd]?"
    r"|raw|clean(ed)?|final|corrected|edited|qa|qc|qaqc|provisional|prov|approved|checked|fixed"
    r"|data|daten|file|sheet|table|log|logger|sonde|sensor|readings?|results?|values?|series|wq"
    r"|csv|tsv|txt|dat|gz|zip|xlsx|parquet|rdata|rda|rds"
)
# A short code before a year, as in `S1_2019`, unless it counts quarters, halves or versions.
CODE_AND_YEAR = r"(?![qhv]\d)([a-z]\d{0,3}|(?!0|19|20)\d{3,4}) (19|20)\d\d\b"
OF_A_VARIABLE = r"water|dissolved|specific|electrical|air|speed|solar|mg|us|ms|cm|deg|pct|sat"


def title(origin: str) -> str:
    """A worksheet's title, or a file's name without its extensions."""
    name = re.sub(r"^(?:sheet|table) (.*) of .*", r"\1", origin)
    return re.sub(r"(?i)(\.[a-z]{2,7})?(\.gz)?$", "", name)


def telling_words(origin: str) -> list[str]:
    """Those that may name a station or a variable: `Mill_pH_2021_raw.csv` has mill and ph."""
    text = words(re.sub(r"p H", "pH", split_at_capitals(title(origin))))
    found = re.findall(rf"\b(?:{PLACE}) ?(?:[a-z]|\d{{1,3}})\b|\b[a-z]*o[23]\b|[^\W\d]+", text)
    return [word.replace(" ", "") for word in found if not re.fullmatch(OF_ANY_STATION, word)]


def station_words(origin: str) -> frozenset[str]:
    others = (word for word in telling_words(origin) if not recognise(word))
    return frozenset(word for word in others if not re.fullmatch(OF_A_VARIABLE, word))


def gauge_number(origin: str, years: Sequence[int]) -> str | None:
    """A code before the year; or the first number, if it is long and no date in these `years`."""
    if coded := re.match(CODE_AND_YEAR, words(title(origin))):
        return coded[1]
    found = re.match(r"\D*(\d{5,})", title(origin))
    if not found or re.fullmatch(r"1\d{9}(\d{3})?|0{3}\d{2,3}", found[1]):  # Unix time, a counter
        return None
    digits = found[1]
    short = digits[:2], digits[2:4], digits[4:6], digits[6:8]
    return None if any(f"{year % 100:02}" in short for year in years) else digits


def with_values_named(sheets: list[Sheet], dialects: Dialects) -> list[Sheet]:
    """Where files head their readings just `Value`, and their names tell different variables."""
    unnamed = {
        sheet: value
        for sheet in sheets
        if not sheet.parameters
        and (value := dialects.column("value", sheet.names))
        and not recognise(words(sheet.units.get(value, "")))
    }
    labels = {sheet: " ".join(telling_words(sheet.origin)) for sheet in unnamed}
    if len({recognise(label) for label in labels.values()}) < 2:
        return sheets
    named = []
    for sheet in sheets:
        if labels.get(sheet):
            value, label = unnamed[sheet], distinct([*sheet.names, labels[sheet]])[-1]
            sheet = replace(
                sheet,
                cells=sheet.cells.rename(columns={value: label}),
                units={label if name == value else name: u for name, u in sheet.units.items()},
                notes=(*sheet.notes, f"'{value}' in {sheet.origin} is taken to be {label}."),
                parameters=frozenset([label.casefold()]),
            )
        named.append(sheet)
    return named
