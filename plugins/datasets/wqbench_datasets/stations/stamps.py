"""Finds the columns of a sheet that tell the time, by their names and their content."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wqbench import InputError
from wqbench_datasets.reading.header import Kind, kind
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.stations import zones
from wqbench_datasets.stations.names import words

TIME_NAME = r"time|date|stamp|epoch|unix|^(ts|dt|t|day|utc)$|datum|zeit|fecha|hora|heure|tijd"
CLOCK_NAME = (
    r"^(sampl\w*?|start|end|obs\w*?|local|std|utc|gmt|uhr)? ?"
    r"(time(stamp)?|hour|hr?$|hh ?mm(ss)?|hrmn|zeit|stunde|hora|heure|tijd)\b"
)
NOT_THE_CLOCK = (
    r"elapsed|duration|fract|offset|zone|travel|modif|updat|receiv|download"
    r"|\bsun|peak|\bmax|\bt(mx|mn)\b"
)
ZONE_NAME = (
    r"(tz|zone|(\w*start\w* )?(time )?time ?zone|(utc|gmt|tz|time) ?offset) ?(cd|code|name)?"
)
NO_DAY = r"^(1899-\d\d-\d\d|1900-01-0[01]|0 days) "  # what spreadsheets put before a bare time
CLOCK = rf"({NO_DAY})?\d\d?[:h]\d\d[-+\w:., ]*"
TELLS_THE_HOUR = r"[1-9]:|:\d?[1-9]|[12]0:|^\d+[.,]\d*[1-9]$|^\d{9}"
PARTS = {
    "year": "year|yr|yyyy|yy|jahr",
    "month": "month|mon?|mm|monat",
    "day": "day|dd|dy|tag",
    "doy": "doy|jday|day ?of ?year|julian ?day",
    "hour": "hour|hr|hh|stunde",
    "minute": "minute|min|mi|mn|mm( 2)?",
    "second": "second|sec|ss",
}
# Numbers that are times: the range that tells them apart, their unit in µs, their zero and zone.
COUNTS = (
    (15_000, 55_000, 86_400e6, "1899-12-30", None),  # spreadsheet days
    *((3e8 * k, 4e9 * k, 1e6 / k, "1970-01-01", "UTC") for k in (1, 1e3, 1e6, 1e9)),
)


@dataclass(frozen=True, eq=False)
class Stamps:
    """A sheet's times, in `cells` that are `typed` or else text still to be read.

    `zone` is what the file states for all rows, or a column with each row's own.
    """

    columns: tuple[str, ...]
    cells: pd.Series
    zone: str | pd.Series | None

    @property
    def typed(self) -> bool:
        return self.cells.dtype != TEXT


def find_stamps(sheet: Sheet, chosen: str | None) -> Stamps | None:
    """Of several time columns, take the finest; then one in UTC, a spelt one, the first."""
    if chosen:
        return _chosen(sheet, chosen)
    names = [name for name in sheet.names if _tells_time(sheet, name)]
    if not names:
        return _from_parts(sheet)
    clocks = {name: _clock_column(sheet, name) for name in names}

    def merit(name: str) -> tuple[bool, ...]:
        count = sheet.sample[name].nunique()
        fine = bool(clocks[name]) or 2 * count > sheet.sample[names].nunique().max()
        universal = zones.fixed_offset(name) == 0 and not _zone_column(sheet)
        return not re.search(NOT_THE_CLOCK, words(name)), fine, universal, not _count(sheet, name)

    name = max(names, key=merit)
    return _from_column(sheet, name, clocks[name])


def _chosen(sheet: Sheet, chosen: str) -> Stamps:
    """The user names one column, or a date column and a time column with a comma between."""
    whole = chosen.casefold() in map(str.casefold, sheet.names)
    name, *clock = map(sheet.find, [chosen] if whole else chosen.split(",", 1))
    return _from_column(sheet, name, clock[0] if clock else _clock_column(sheet, name))


def _examples(sheet: Sheet, name: str) -> pd.Series:
    """Some of a column's cells, without the odd footer or remark among its values."""
    cells = sheet.sample[name].dropna()
    cells = cells.iloc[:: len(cells) // 40 | 1]
    values = cells[[kind(cell) is not Kind.WORD for cell in cells]]
    return values if 2 * len(values) > len(cells) else cells


def _tells_time(sheet: Sheet, name: str) -> bool:
    cells = _examples(sheet, name)
    if 2 * sum(kind(cell) is Kind.DATE for cell in cells) > len(cells):
        return True
    if not re.search(TIME_NAME, words(name)) or not len(cells):
        return False
    compact = cells.str.fullmatch(r"(19|20)\d\d(-\d\d|[01]\d[0-3]\d(\d\d){0,3})").mean() > 0.5
    return bool(compact or _count(sheet, name))


def _count(sheet: Sheet, name: str) -> tuple[float, float, float, str, str | None] | None:
    cells = _examples(sheet, name).str.replace(",", ".")
    usual = pd.to_numeric(cells, errors="coerce").astype(float).dropna()
    if 2 * len(usual) <= len(cells) or cells.str.fullmatch(r"(19|20)\d{8}|0\d{5}").all():
        return None
    return next((count for count in COUNTS if count[0] <= usual.median() < count[1]), None)


def _clock_column(sheet: Sheet, dates: str) -> str | None:
    """The nearest column with the time of day, if the dates lack it."""
    if _examples(sheet, dates).str.contains(TELLS_THE_HOUR).any():
        return None
    place = sheet.names.index(dates)
    found = []
    for name in sorted(sheet.names, key=lambda name: abs(sheet.names.index(name) - place - 0.1)):
        cells = _examples(sheet, name)
        if name != dates and len(cells) and not re.search(NOT_THE_CLOCK, words(name)):
            spelt = cells.str.fullmatch(CLOCK).mean() > 0.5
            named = re.search(CLOCK_NAME, words(name))
            if spelt or (named and cells.str.fullmatch(r"(?i)[\d.,]+|\d+ ?[ap]m").mean() > 0.5):
                found.append((not spelt, name))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _zone_column(sheet: Sheet) -> str | None:
    """One that is headed just `zone` may be about a place, unless it holds the likes of EST."""
    for name in (name for name in sheet.names if re.fullmatch(ZONE_NAME, words(name))):
        cells = sheet.sample[name].dropna().unique()
        if words(name) != "zone" or any(zones.is_zone(c) and not c.isdigit() for c in cells):
            return name
    return None


def _zone(sheet: Sheet, names: tuple[str, ...]) -> str | pd.Series | None:
    heading = " ".join(f"{name} {sheet.units.get(name, '')}" for name in names)
    if zones.fixed_offset(heading) is not None:
        return heading
    if column := _zone_column(sheet):
        return sheet.cells[column].astype(TEXT)
    return zones.in_preamble(sheet.preamble)


def _from_column(sheet: Sheet, name: str, clock: str | None) -> Stamps:
    names: tuple[str, ...] = (name, clock) if clock else (name,)
    cells, zone = sheet.cells[name], _zone(sheet, names)
    names += tuple(filter(None, [_zone_column(sheet)]))
    if count := _count(sheet, name):
        _, highest, unit, zero, own_zone = count
        number = pd.Series(sheet.numbers(name).values, cells.index)
        since = pd.to_timedelta(number.where(number.between(0, 2 * highest)) * unit, unit="us")
        cells = (pd.Timestamp(zero) + since).dt.round("s").dt.tz_localize(own_zone)
    if not clock and pd.api.types.is_datetime64_any_dtype(cells):
        return Stamps(names, cells, zone)
    text = cells.astype(TEXT)
    if clock:
        times, further = _completed(sheet, clock)
        names += further
        # People write the date once, on a day's first row.
        days = text.ffill().where(text.notna() | times.notna())
        text = days.str.replace(r"(?i)[ T](0?0:00|12:00(:00)? ?am).*", "", regex=True) + " " + times
    return Stamps(names, text, zone)


def _completed(sheet: Sheet, clock: str) -> tuple[pd.Series, tuple[str, ...]]:
    """The time of day with any minutes, seconds and AM or PM after it, and those columns."""
    times = _time_of_day(sheet, clock)
    used: list[str] = []
    hours_only = _examples(sheet, clock).str.fullmatch(r"\d\d?").all()
    for name in sheet.names[sheet.names.index(clock) + 1 :]:
        cells, part = sheet.cells[name].astype(TEXT), "second" if used else "minute"
        if hours_only and re.fullmatch(PARTS[part], words(name)):
            times = (times if used else sheet.cells[clock].astype(TEXT)) + ":" + cells.str.zfill(2)
        elif _examples(sheet, name).str.fullmatch("(?i)[ap]m").sum() > 0:
            times += " " + cells
        else:
            break
        used.append(name)
    return times, tuple(used)


def _time_of_day(sheet: Sheet, name: str) -> pd.Series:
    """Clock times with colons, from those or from hours, HHMM, HHMMSS or fractions of a day."""
    cells, examples = sheet.cells[name].astype(TEXT), _examples(sheet, name)
    if examples.str.contains(r"(?i)[:hm]|^\d\d?\.\d\d\.").any() or (
        examples.str.fullmatch(r"\d\d?\.[0-5]\d").all()
    ):
        return cells.str.replace(NO_DAY, "", regex=True)
    number = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    number = number.where(number.between(0, 240_000))
    if (top := number.quantile(0.99)) <= 24:
        seconds = number * (86_400 if top < 1 else 3600)
    else:
        number *= 100 if top <= 2400 else 1
        seconds = number // 10_000 * 3600 + number // 100 % 100 * 60 + number % 100
    whole = seconds.round().astype("Int64")
    hour, minute, second = (p.astype(TEXT) for p in (whole // 3600, whole // 60 % 60, whole % 60))
    return hour + ":" + minute.str.zfill(2) + ":" + second.str.zfill(2)


def _from_parts(sheet: Sheet) -> Stamps | None:
    """A time spread over columns: year, month and day (or day of year), then the time of day."""
    names: dict[str, str] = {}
    for name in sheet.names:
        fitting = [part for part in PARTS if re.fullmatch(PARTS[part], words(name))]
        names |= dict.fromkeys([part for part in fitting if part not in names][:1], name)
    if not ({"year", "month", "day"} <= names.keys() or {"year", "doy"} <= names.keys()):
        return None
    parts = pd.DataFrame({part: sheet.numbers(name).values for part, name in names.items()})
    if "month" not in parts or "day" not in parts:
        first = pd.to_datetime(parts[["year"]].assign(month=1, day=1), errors="coerce")
        days = first + pd.to_timedelta(parts["doy"].where(parts["doy"] < 368) - 1, unit="D")
    else:
        days = pd.to_datetime(parts[["year", "month", "day"]], errors="coerce")
    if days.isna().all():
        raise InputError(f"The year, month and day of {sheet.origin} are not numbers of a date.")
    clock = names.get("hour") or _clock_column(sheet, names["year"])
    if clock:
        days += pd.to_timedelta(_time_of_day(sheet, clock).to_numpy(object, na_value=np.nan))
    for part in parts.columns.intersection(["minute", "second"]):
        days += pd.to_timedelta(parts[part].where(parts[part].between(0, 60)), unit=part)
    used = tuple(dict.fromkeys([*names.values(), *filter(None, [clock])]))
    return Stamps(used, days, _zone(sheet, used))
