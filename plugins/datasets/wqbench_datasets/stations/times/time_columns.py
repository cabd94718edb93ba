"""Finds the columns of a sheet that tell the time, by their names and their content."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wqbench import InputError
from wqbench_datasets.reading import date_grammar as grammar
from wqbench_datasets.reading.dialects.entry import Elapsed
from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.header import CellKind, kind
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.reading.words import words
from wqbench_datasets.stations.times import zones

TIME_NAME = (
    r"time|date|stamp|epoch|unix|^(ts|dt|t|day|utc|data)$|datum|zeit|fecha|hora|heure|tijd"
    r"|时间|時間|日期|日時|日付"
)
TIME_OF_DAY_NAME = (
    r"^(sampl\w*?|start|end|obs\w*?|local|std|utc|gmt|uhr)? ?"
    r"(time(stamp)?|hour|hr?$|hh ?mm(ss)?|hrmn|zeit|stunde|h?ora|heure|tijd|时间|時刻)\b"
)
OTHER_TIMES = (
    r"elapsed|duration|fract|offset|zone|travel|modif|updat|receiv|download"
    r"|\bsun|peak|\bmax|\bt(mx|mn)\b"
)
PART_NAMES = {
    "year": "year|yr|yyyy|yy|jahr|annee|ann?o|jaar|年",
    "month": "month|mon?|mm|monat|mois|mese?|maand|月",
    "day": "day|dd|dy|tag|jour|dia|giorno|dag|日",
    "doy": "doy|jday|day ?of ?year|julian ?day",
    "hour": "hour|hr|hh|stunde|heure|h?ora|uur|时|時",
    "minute": "minut[eo]|min|mi|mn|mm( 2)?|分",
    "second": "second|sec|ss",
}
LATEST_COUNT = 9e9  # seconds; a larger count is no time, and would overflow


@dataclass(frozen=True, eq=False)
class TimeColumn:
    """A sheet's times, put together from the columns `names`, as `typed` values or else as text.

    `zone` is what the file states for all rows, or a column with each row's own. `rivals` are the
    other columns that tell the date and the hour.
    """

    names: tuple[str, ...]
    cells: pd.Series
    zone: str | pd.Series | None = None
    rivals: tuple[str, ...] = ()

    @property
    def typed(self) -> bool:
        return self.cells.dtype != TEXT


def find_time_column(sheet: Sheet, dialects: Dialects, chosen: str | None) -> TimeColumn | None:
    """The user's choice, or the dialect's, or the likeliest; and its zone."""
    zone_column = _zone_column(sheet, dialects)
    if chosen:
        found: TimeColumn | None = _chosen(sheet, chosen)
    else:
        found = _of_dialect(sheet, dialects) or _likeliest(sheet, zone_column) or _in_parts(sheet)
    if not found:
        return None
    heading = " ".join(f"{name} {sheet.units.get(name, '')}" for name in found.names)
    heading = zones.abbreviated(heading)
    zone: str | pd.Series | None
    if found.rivals and zones.fixed_offset(heading) == 0:
        # Beside a local time, this is UTC whatever zone the user gives for the station.
        zone = pd.Series("UTC", sheet.cells.index, TEXT)
    elif zones.is_zone(heading):
        zone = heading
    elif zone_column:
        zone = sheet.cells[zone_column].astype(TEXT)
    else:
        zone = zones.first_known(dialects.stated("zone", sheet.preamble))
    names = dict.fromkeys([*found.names, *filter(None, [zone_column])])
    return replace(found, names=tuple(names), zone=zone)


def _chosen(sheet: Sheet, chosen: str) -> TimeColumn:
    """The user names one column, or a date column and a time column with a comma between."""
    whole = chosen.casefold() in map(str.casefold, sheet.names)
    name, *time = map(sheet.find, [chosen] if whole else chosen.split(",", 1))
    return _from_column(sheet, name, time[0] if time else _time_of_day_column(sheet, name))


def _of_dialect(sheet: Sheet, dialects: Dialects) -> TimeColumn | None:
    if dates := dialects.column("date", sheet.names):
        return _from_column(sheet, dates, dialects.column("time", sheet.names))
    start = next(dialects.stated("start", sheet.preamble), "")
    for elapsed in (elapsed for entry in dialects.entries for elapsed in entry.elapsed):
        for name in sheet.names:
            if re.fullmatch(elapsed.heading, words(name)) and (zero := _zero(elapsed, start)):
                return TimeColumn((name,), _counted(sheet, name, elapsed.seconds, zero))
    return None


def _zero(elapsed: Elapsed, stated_start: str) -> str | None:
    if elapsed.since not in ("start", "eve"):
        return elapsed.since
    start = pd.to_datetime(stated_start, errors="coerce")
    if pd.isna(start) or not 1900 < start.year < 2200:
        return None
    return str(start) if elapsed.since == "start" else f"{start.year - 1}-12-31"


def _likeliest(sheet: Sheet, zone_column: str | None) -> TimeColumn | None:
    """Of several time columns, take the finest; then one in UTC, a spelt one, the first."""
    names = [name for name in sheet.names if _tells_time(sheet, name)]
    if not names:
        return None
    times = {name: _time_of_day_column(sheet, name) for name in names}

    def merit(name: str) -> tuple[bool, ...]:
        count = sheet.sample[name].nunique()
        fine = bool(times[name]) or 2 * count > sheet.sample[names].nunique().max()
        universal = zones.fixed_offset(name) == 0 and not zone_column
        return not re.search(OTHER_TIMES, words(name)), fine, universal, not _count(sheet, name)

    best = max(names, key=merit)
    rivals = [n for n in names if n != best and all(merit(n)[:2]) and _tells_the_hour(sheet, n)]
    return replace(_from_column(sheet, best, times[best]), rivals=tuple(rivals))


def _examples(sheet: Sheet, name: str) -> pd.Series:
    """Some of a column's cells, without the odd footer or remark among its values."""
    cells = sheet.sample[name].dropna()
    cells = cells.iloc[:: len(cells) // 40 | 1]
    values = cells[[kind(cell) is not CellKind.WORD for cell in cells]]
    return values if 2 * len(values) > len(cells) else cells


def _mostly(cells: pd.Series, pattern: str) -> bool:
    return 2 * int(cells.str.fullmatch(pattern).sum()) > len(cells)


def _tells_time(sheet: Sheet, name: str) -> bool:
    cells = _examples(sheet, name)
    if 2 * sum(kind(cell) is CellKind.DATE for cell in cells) > len(cells):
        return True
    if not re.search(TIME_NAME, words(name)):
        return False
    return _mostly(cells, grammar.COMPACT_DATE) or bool(_count(sheet, name))


def _tells_the_hour(sheet: Sheet, name: str) -> bool:
    return bool(_examples(sheet, name).str.contains(grammar.TELLS_THE_HOUR).any())


def _count(sheet: Sheet, name: str) -> grammar.Count | None:
    cells = _examples(sheet, name).str.replace(",", ".")
    usual = pd.to_numeric(cells, errors="coerce").astype(float).dropna()
    if 2 * len(usual) <= len(cells) or cells.str.fullmatch(grammar.COMPACT_LIKE_A_COUNT).all():
        return None
    return next((c for c in grammar.COUNTS if c.lowest <= usual.median() < c.highest), None)


def _counted(sheet: Sheet, name: str, seconds: float, zero: str) -> pd.Series:
    counts = pd.Series(sheet.numbers(name).values * seconds, sheet.cells.index)
    since = counts.where(counts.between(0, LATEST_COUNT)).round().to_numpy().astype("m8[s]")
    return pd.Timestamp(zero).as_unit("us") + pd.Series(since, counts.index)


def _time_of_day_column(sheet: Sheet, dates: str) -> str | None:
    """The nearest column with the time of day, if the dates lack it."""
    if _tells_the_hour(sheet, dates):
        return None
    place = sheet.names.index(dates)
    found = []
    for name in sorted(sheet.names, key=lambda name: abs(sheet.names.index(name) - place - 0.1)):
        if name != dates and not re.search(OTHER_TIMES, words(name)):
            cells = _examples(sheet, name)
            spelt = _mostly(cells, grammar.TIME_OF_DAY)
            named = re.search(TIME_OF_DAY_NAME, words(name))
            if spelt or (named and _mostly(cells, grammar.BARE_TIME_OF_DAY)):
                found.append((not spelt, name))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _zone_column(sheet: Sheet, dialects: Dialects) -> str | None:
    """One that is headed just `zone` may be about a place, unless it holds the likes of EST."""
    for name in dialects.columns("zone", sheet.names):
        cells = sheet.sample[name].dropna().unique()
        if words(name) != "zone" or any(zones.is_zone(c) and not c.isdigit() for c in cells):
            return name
    return None


def _from_column(sheet: Sheet, name: str, time: str | None) -> TimeColumn:
    cells = sheet.cells[name]
    if count := _count(sheet, name):
        cells = _counted(sheet, name, count.seconds, count.zero)
    if time:
        return _with_time_of_day(sheet, TimeColumn((name,), cells), time)
    typed = pd.api.types.is_datetime64_any_dtype(cells)
    return TimeColumn((name,), cells if typed else cells.astype(TEXT))


def _with_time_of_day(sheet: Sheet, dates: TimeColumn, time: str) -> TimeColumn:
    times, further = _completed(sheet, time)
    text = dates.cells.astype(TEXT)
    if times.hasnans and times.groupby(text.to_numpy()).nunique().mean() < 1.5:
        times = times.mask(text.notna() & times.isna(), "0:00")  # a sample of that day is enough
    # People write the date once, on a day's first row.
    days = text.ffill().where(text.notna() | times.notna())
    stamps = days.str.replace(grammar.MIDNIGHT, "", regex=True) + " " + times
    return TimeColumn((*dates.names, time, *further), stamps)


def _completed(sheet: Sheet, time: str) -> tuple[pd.Series, tuple[str, ...]]:
    """The time of day with any minutes, seconds and AM or PM after it, and those columns."""
    times = _with_colons(sheet, time)
    used: list[str] = []
    hours_only = _examples(sheet, time).str.fullmatch(r"\d\d?").all()
    for name in sheet.names[sheet.names.index(time) + 1 :]:
        cells, part = sheet.cells[name].astype(TEXT), "second" if used else "minute"
        if hours_only and re.fullmatch(PART_NAMES[part], words(name)):
            times = (times if used else sheet.cells[time].astype(TEXT)) + ":" + cells.str.zfill(2)
        elif _examples(sheet, name).str.fullmatch(grammar.HALF_OF_DAY).sum() > 0:
            times += " " + cells
        else:
            break
        used.append(name)
    return times, tuple(used)


def _with_colons(sheet: Sheet, name: str) -> pd.Series:
    """Times of day as they are spelt, or from hours, HHMM, HHMMSS or fractions of a day."""
    cells, examples = sheet.cells[name].astype(TEXT), _examples(sheet, name)
    spelt = examples.str.contains(grammar.SPELT_TIME_OF_DAY).any()
    if spelt or examples.str.fullmatch(grammar.DOTTED_TIME_OF_DAY).all():
        return cells.str.replace(grammar.NO_DAY, "", regex=True)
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


def _in_parts(sheet: Sheet) -> TimeColumn | None:
    """A time spread over columns: year, month and day (or day of year), then the time of day."""
    names: dict[str, str] = {}
    for name in sheet.names:
        fitting = [part for part in PART_NAMES if re.fullmatch(PART_NAMES[part], words(name))]
        names |= dict.fromkeys([part for part in fitting if part not in names][:1], name)
    if not ({"year", "month", "day"} <= names.keys() or {"year", "doy"} <= names.keys()):
        return None
    days = _days_from_parts(sheet, names)
    if days.isna().all():
        raise InputError(f"The year, month and day of {sheet.origin} are not numbers of a date.")
    time = names.pop("hour", None) or _time_of_day_column(sheet, names["year"])
    if time and not _examples(sheet, time).str.fullmatch(r"\d\d?").all():
        dates = tuple(names[part] for part in names if part not in ("minute", "second"))
        return _with_time_of_day(sheet, TimeColumn(dates, days.dt.normalize()), time)
    names |= {"hour": time} if time else {}
    for part, most in (("hour", 24), ("minute", 60), ("second", 60)):
        if part in names:
            days += pd.to_timedelta(_part(sheet, names[part], most), unit=part)
    return TimeColumn(tuple(names.values()), days)


def _days_from_parts(sheet: Sheet, names: dict[str, str]) -> pd.Series:
    year = _part(sheet, names["year"], 2200)
    century = np.where(year < grammar.CENTURY_PIVOT, 2000, 1900)
    parts = pd.DataFrame({"year": year.mask(year < 100, year + century), "month": 1, "day": 1})
    if "month" not in names or "day" not in names:
        since_new_year = pd.to_timedelta(_part(sheet, names["doy"], 367) - 1, unit="D")
        return pd.to_datetime(parts, errors="coerce") + since_new_year.dt.round("s")
    month = _part(sheet, names["month"], 12)
    if month.isna().all():
        spelt = sheet.cells[names["month"]].astype(TEXT)
        month = spelt.map({m: grammar.month_number(m) for m in spelt.dropna().unique()})
    parts["month"] = month.to_numpy(float, na_value=np.nan)
    parts["day"] = _part(sheet, names["day"], 31).to_numpy()
    return pd.to_datetime(parts, errors="coerce")


def _part(sheet: Sheet, name: str, most: int) -> pd.Series:
    numbers = pd.Series(sheet.numbers(name).values, sheet.cells.index)
    return numbers.where(numbers.between(0, most))
