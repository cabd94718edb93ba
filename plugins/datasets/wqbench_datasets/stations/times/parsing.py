"""Time stamps as people and loggers spell them, to times."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wqbench import Floats, InputError, Ints
from wqbench_datasets.reading.date_grammar import DAY_AND_HOUR, ORDERS, PAST_THE_HOUR, REWRITES
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.stations.times.date_order import Times, WrittenDates, in_likeliest_order


class ParsedStamps(NamedTuple):
    """Wall-clock times, NaT where unreadable, and the zone that each stamp itself names."""

    times: Times
    zones: pd.Categorical
    notes: tuple[str, ...] = ()


def parse_stamps(
    stamps: pd.Series, files: Ints, date_format: str | None, hint: str
) -> ParsedStamps:
    """`files` numbers each row's file. The `hint` of a heading settles what the dates do not."""
    if not date_format:
        with suppress(pa.ArrowInvalid):  # plain ISO 8601 needs no judgement
            times = pa.array(stamps).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
            return ParsedStamps(
                times, pd.Categorical.from_codes(np.full(len(times), -1, np.int8), [])
            )
    days, day_of_row, seconds, zones = _take_apart(stamps)
    written = WrittenDates.of(days, day_of_row, (seconds * 1e6).round().astype("m8[us]"))
    if date_format:
        order = "".join(dict.fromkeys(re.findall("[dmy]", date_format.lower().replace("%b", "m"))))
        times = written.read(order if order in ORDERS else "ymd")
        return ParsedStamps(_as_formatted(stamps, date_format, times), zones)
    times, orders = in_likeliest_order(written, files, hint)
    notes = (f"Dates are read as {ORDERS[o]} (--date-format)." for o in orders if o != "ymd")
    return ParsedStamps(times, zones, tuple(notes))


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


def _as_formatted(stamps: pd.Series, date_format: str, otherwise: Times) -> Times:
    """A format that spells only the date, or names a zone, still gives the order."""
    if "%" not in date_format or "%z" in date_format.lower():
        return otherwise
    try:
        exact = pd.to_datetime(stamps, format=date_format, errors="coerce").to_numpy("M8[us]")
    except (ValueError, re.error) as error:
        raise InputError(f"'{date_format}' is not a date format: {error}.") from error
    return np.where(np.isnat(exact), otherwise, exact)
