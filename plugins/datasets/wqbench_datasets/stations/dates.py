"""Time stamps as people and loggers spell them, read in one date order per file."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wqbench import Floats, InputError
from wqbench_datasets.reading.numbers import TEXT

Times = NDArray[np.datetime64]

ORDERS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%Y/%m/%d"}
MONTHS = (
    *("jan|ene|gen", "f[eé][bv]", "m[aä]r|mrz|mrt", "a[pbv]r", "ma[yig]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ago|ao[uû]", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]"),
)
# Rarer spellings, each rewritten as a date followed by a clock time with colons.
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
)
DAY_AND_HOUR = r"^(?P<day>.*?)(?:,? +|[Tt_-])(?P<hour>\d\d?)$"
PAST_THE_HOUR = (
    r"(?i)^(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,:](?P<fraction>\d+))?)?"
    r" *(?:(?P<half>[ap])\.? ?m\b\.?)? *(?:uhr|hr?s?\b)?(?P<zone>[-+(\[a-z].*)?$"
)


class Parsed(NamedTuple):
    """Wall-clock times, NaT where unreadable, and the zone that each stamp itself names."""

    times: Times
    zones: pd.Categorical
    notes: tuple[str, ...] = ()


def parse_stamps(stamps: pd.Series, date_format: str | None, hint: str) -> Parsed:
    """`hint` is the column's heading, which settles the order if the dates themselves do not."""
    if not date_format:
        with suppress(pa.ArrowInvalid):  # plain ISO 8601 needs no judgement
            times = pa.array(stamps).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
            return Parsed(times, pd.Categorical.from_codes(np.full(len(times), -1, np.int8), []))
    days, day_of_row, seconds, zones = _take_apart(stamps)
    clock = (seconds * 1e6).round().astype("m8[us]")
    fields = [_fields(day) for day in days]
    calendars = {o: np.array([_date(f, o) for f in fields], "M8[us]") for o in ORDERS}
    if date_format:
        order = "".join(dict.fromkeys(re.findall("[dmy]", date_format.lower().replace("%b", "m"))))
        times = calendars.get(order, calendars["ymd"])[day_of_row] + clock
        return Parsed(_as_formatted(stamps, date_format, times), zones)
    _refuse_mixed_orders(days, calendars["dmy"], calendars["mdy"])
    readable = {order: (~np.isnat(dates)).sum() for order, dates in calendars.items()}
    most = max(readable.values())
    # A mistyped date or two must not decide the order.
    rivals = {d.tobytes(): o for o, d in calendars.items() if readable[o] >= 0.9 * most}
    readings = {order: calendars[order][day_of_row] + clock for order in rivals.values()}
    order = _settle(readings, readable, hint, stamps) if len(readings) > 1 else next(iter(readings))
    notes = () if order == "ymd" else (f"Dates are read as {ORDERS[order]} (--date-format).",)
    return Parsed(readings[order], zones, notes)


def _take_apart(stamps: pd.Series) -> tuple[list[str], np.ndarray, Floats, pd.Categorical]:
    """Cut at the first colon, both halves repeat often, so each distinct one is read only once."""
    text = stamps.astype(TEXT).fillna("")
    sample = text.iloc[:: len(text) // 200 | 1]
    for pattern, replacement in REWRITES:
        if sample.str.match(pattern).any():
            text, sample = (t.str.replace(pattern, replacement, regex=True) for t in (text, sample))
    if not (timed := text.str.contains(":", regex=False)).all():
        text = text.where(timed, text + " 0:00")
    halves = pc.split_pattern(pa.array(text), ":", max_splits=1)
    (head_of_row, heads), (tail_of_row, tails) = (
        pd.factorize(pd.Series(pc.list_element(halves, half), dtype=TEXT)) for half in (0, 1)
    )
    head, tail = _extract(heads, DAY_AND_HOUR), _extract(tails, PAST_THE_HOUR)
    day_of_head, days = pd.factorize(head["day"], use_na_sentinel=False)
    hours = _floats(head["hour"])[head_of_row]
    if tail["half"].notna().any():
        afternoon = _floats(tail["half"].str.lower().map({"a": 0, "p": 12}))[tail_of_row]
        hours = np.where(np.isnan(afternoon) | (hours > 12), hours, hours % 12 + afternoon)
    seconds = _floats(tail["second"].fillna("0") + "." + tail["fraction"].fillna("0"))
    seconds = (60 * _floats(tail["minute"]) + seconds)[tail_of_row] + 3600 * hours
    seconds[hours > 24] = np.nan
    zones = pd.Categorical(tail["zone"]).take(tail_of_row)
    return list(days.fillna("")), day_of_head[head_of_row], seconds, zones


def _extract(texts: pd.Index, pattern: str) -> pd.DataFrame:
    found = pc.extract_regex(pa.array(texts), pattern)
    groups = pa.table(found.flatten(), names=[group.name for group in found.type])
    return groups.to_pandas().astype(TEXT).replace("", pd.NA)


def _floats(cells: pd.Series) -> Floats:
    return cells.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _fields(day: str) -> list[str]:
    """A date's numbers as written. A month's name becomes its number, marked by a plus."""
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", day):
        return list(compact.groups())
    if re.fullmatch(r"\d{4}-\d\d", day):
        return [*day.split("-"), "1"]
    fields = []
    for word in re.findall(r"\d+|[^\W\d_]+", day.lower()):
        months = (f"+{n}" for n, name in enumerate(MONTHS, start=1) if re.match(name, word))
        fields.append(word if word.isdecimal() else next(months, ""))
    return [field for field in fields if field]


def _date(fields: list[str], order: str) -> date | None:
    if len(fields) == 3:
        year, month, day = (fields[order.index(part)] for part in "ymd")
        if len(year) in (2, 4) and len(day) <= 2 and "+" not in year + day:
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            with suppress(ValueError, OverflowError):
                return date(century + int(year), int(month), int(day))
    return None


def _as_formatted(stamps: pd.Series, date_format: str, otherwise: Times) -> Times:
    """A format that spells only the date, or names a zone, still gives the order."""
    if "%" not in date_format or "%z" in date_format.lower():
        return otherwise
    try:
        exact = pd.to_datetime(stamps, format=date_format, errors="coerce").to_numpy("M8[us]")
    except (ValueError, re.error) as error:
        raise InputError(f"'{date_format}' is not a date format: {error}.") from error
    return np.where(np.isnat(exact), otherwise, exact)


def _refuse_mixed_orders(days: list[str], day_first: Times, month_first: Times) -> None:
    only_day = np.flatnonzero(np.isnat(month_first) & ~np.isnat(day_first))
    only_month = np.flatnonzero(np.isnat(day_first) & ~np.isnat(month_first))
    if len(only_day) and len(only_month):
        raise InputError(
            f"The dates mix day-first ('{days[only_day[0]]}') and month-first "
            f"('{days[only_month[0]]}'). Save them all in one order."
        )


def _settle(
    readings: dict[str, Times], readable: dict[str, int], hint: str, stamps: pd.Series
) -> str:
    disorder = {order: _disorder(times) for order, times in readings.items()}
    likely = [order for order in readings if disorder[order] <= 1.5 * min(disorder.values())]
    likely = [order for order in likely if readable[order] == max(readable[o] for o in likely)]
    spelt = re.search(r"\b(d+|m+|y+)[-/. ](d+|m+)[-/. ](d+|m+|y+)\b", hint.lower())
    if spelt and (named := "".join(part[0] for part in spelt.groups())) in likely:
        return named
    if len(likely) > 1:
        choices = " or ".join(f"--date-format {ORDERS[order]}" for order in likely)
        raise InputError(
            f"Dates such as '{stamps.dropna().iloc[0]}' are ambiguous: more than one order of "
            f"day, month and year gives a regular clock. Choose with {choices}."
        )
    return likely[0]


def _disorder(times: Times) -> float:
    """1 for a regular clock that only rises or only falls; more with each gap and reversal."""
    ticks = times[~np.isnat(times)].astype(np.int64)
    moves, gaps = np.diff(ticks), np.diff(np.unique(ticks))
    if not len(gaps):
        return 1.0
    reversals = min((moves < 0).sum(), (moves > 0).sum())
    unevenness = np.abs(gaps / np.median(gaps) - 1).mean()
    return float((1 + unevenness) * (1 + reversals))
