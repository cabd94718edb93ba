"""The time of every row, on a clock that never jumps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from functools import cached_property

import numpy as np
import pandas as pd

from wqbench import Bools, Floats, InputError, Ints
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.stations.times import zones
from wqbench_datasets.stations.times.date_order import Times
from wqbench_datasets.stations.times.parsing import parse_stamps
from wqbench_datasets.stations.times.time_columns import TimeColumn

DAY = 86_400 * 10**6  # in microseconds
ON_GRID = "The grid's clock is {} all year (--zone)."
UNSTATED = (
    "Only some files state a time zone, and the others are taken to share it. If they are on "
    "another clock, the files are joined hours apart: name that clock's zone with --zone."
)


@dataclass(frozen=True, eq=False)
class Clock:
    """`times` never jump for daylight saving: they are the file's own, or its standard time.

    `offsets` are each row's hours east of UTC, if known, and `standard` is that of `times`.
    """

    times: Times
    offsets: Floats | None = None
    standard: float = 0
    notes: tuple[str, ...] = ()

    def take(self, rows: Bools) -> "Clock":
        offsets = None if self.offsets is None else self.offsets[rows]
        return replace(self, times=self.times[rows], offsets=offsets)

    def stamp(self, row: int | np.integer) -> pd.Timestamp:
        """A row's time as the file gives it."""
        time = pd.Timestamp(self.times[row])
        if self.offsets is None:
            return time
        return time.tz_localize(_fixed(self.standard)).tz_convert(_fixed(self.offsets[row]))

    @cached_property
    def moves(self) -> Ints:
        """Microseconds from each row to the next."""
        return np.diff(self.times).view(np.int64)

    @cached_property
    def rises(self) -> bool:
        return bool((self.moves > 0).all())

    @cached_property
    def gaps(self) -> Ints:
        """Microseconds between neighbouring distinct times."""
        if self.rises:
            return self.moves
        gaps = np.diff(np.sort(self.times, kind="stable")).view(np.int64)
        return gaps[gaps > 0]

    def step(self) -> pd.Timedelta | None:
        gaps = self.gaps[:: len(self.gaps) // 100_000 | 1]
        return pd.Timedelta(np.quantile(gaps, 0.5, method="lower"), "us") if len(gaps) else None


def read_clock(
    found: Sequence[TimeColumn], files: Ints, hint: str, date_format: str | None, zone: str | None
) -> Clock:
    """The sheets' rows in turn. A row's own zone beats the user's, which beats the files'.

    But no one zone can correct files that differ, such as a logger's and a weather service's.
    There the user's is for those that state none.
    """
    if zone and not zones.is_zone(zone):
        raise InputError(
            f"'{zone}' is not a time zone. Give an offset such as UTC-05:00 or, for a clock that "
            "follows daylight saving, a region such as America/New_York."
        )
    only = found[0]
    steady = _steady(only) if len(found) == 1 and only.typed and zone is None else None
    if steady and (steady.rises or not len(_midnights_ending_a_day(steady.times))):
        return steady
    sizes = [len(column.cells) for column in found]
    ends = np.cumsum(sizes)
    times, offsets = np.full(ends[-1], "NaT", "M8[us]"), np.full(ends[-1], np.nan)
    notes: tuple[str, ...] = ()
    if texts := [column.cells for column in found if not column.typed]:
        written = np.repeat([not column.typed for column in found], sizes)
        parsed = parse_stamps(pd.concat(texts), files[written], date_format, hint)
        times[written], notes = parsed.times, parsed.notes
        offsets[written] = _offsets(parsed.times, parsed.zones)
    stated = [column.zone if isinstance(column.zone, str) else None for column in found]
    general = [(own or zone) if len(set(stated)) > 1 else (zone or own) for own in stated]
    for column, its_zone, start, end in zip(found, general, ends - sizes, ends, strict=True):
        _enter_typed(times[start:end], offsets[start:end], column)
        if len(rows := start + _midnights_ending_a_day(times[start:end])):
            times[rows] += np.timedelta64(1, "D")
            notes += ("A time of 0:00 that follows a day's last reading is taken to end that day.",)
        _enter_zone(times[start:end], offsets[start:end], column, its_zone)
    zoned = [not np.isnan(part).all() for part in np.split(offsets, ends[:-1])]
    if any(zoned) and not all(zoned):
        notes += (UNSTATED,)
    return _on_standard_time(times, offsets, zone, notes)


def _steady(column: TimeColumn) -> Clock | None:
    """A short cut for typed times without a zone, or with one offset throughout."""
    own = column.cells.dt.tz
    if own is None:
        return Clock(column.cells.to_numpy("M8[us]")) if column.zone is None else None
    if not isinstance(own, timezone):
        return None
    hours = own.utcoffset(None) / timedelta(hours=1)
    times = column.cells.dt.tz_localize(None).to_numpy("M8[us]")
    return Clock(times, np.broadcast_to(hours, len(times)), hours, (ON_GRID.format(own),))


def _midnights_ending_a_day(times: Times) -> Ints:
    """Rows at 0:00 that stand for 24:00, as their place among rows in order shows."""
    changes = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    ticks = times[changes].view(np.int64)
    moves = np.diff(ticks)
    if len(moves) < 2 or (moves > 0).all():
        return changes[:0]
    before, after = np.append(2 * DAY, -moves), np.append(moves, 2 * DAY)
    if (moves < 0).mean() > 0.5:  # the newest row comes first
        before, after = after, before
    backward = (before > 0) & (before < 2 * DAY)
    after_evening = (before >= DAY / 2) & (before < DAY)
    ending = (ticks % DAY == 0) & after_evening & ~((after > 0) & (after < DAY))
    in_order = (backward & ~ending).sum() <= len(ticks) / 50
    return np.flatnonzero(np.repeat(ending & in_order, np.diff(changes, append=len(times))))


def _enter_typed(times: Times, offsets: Floats, column: TimeColumn) -> None:
    if column.typed:
        typed = pd.DatetimeIndex(column.cells)
        times[:] = typed.tz_localize(None).to_numpy("M8[us]")
        if typed.tz is not None:
            offsets[:] = (times - typed.tz_convert(None).to_numpy("M8[us]")) / zones.HOUR


def _enter_zone(times: Times, offsets: Floats, column: TimeColumn, zone: str | None) -> None:
    """For the rows whose stamp names none."""
    if isinstance(column.zone, pd.Series) and np.isnan(offsets).all():
        offsets[:] = _offsets(times, pd.Categorical(column.zone.astype(TEXT)))
    if zone:
        lacking = np.isnan(offsets)
        everywhere = pd.Categorical([zone]).repeat(lacking.sum())
        offsets[lacking] = _offsets(times[lacking], everywhere)


def _offsets(times: Times, names: pd.Categorical) -> Floats:
    if not len(names.categories):
        return np.full(len(times), np.nan)
    codes = np.where(np.isnat(times), -1, names.codes)
    return zones.offsets(times, pd.Categorical.from_codes(codes, names.categories))


def _on_standard_time(
    times: Times, offsets: Floats, zone: str | None, notes: tuple[str, ...]
) -> Clock:
    if np.isnan(offsets).all():
        return Clock(times, notes=notes)
    offsets = pd.Series(offsets).ffill().bfill().to_numpy()
    instants = times - (offsets * 3600).round().astype("m8[s]")
    if zone:
        offsets = zones.offsets_at(instants, zone)
    standard = float(np.nanmin(offsets))
    times = instants + np.timedelta64(round(standard * 3600), "s")
    return Clock(times, offsets, standard, (*notes, ON_GRID.format(_fixed(standard))))


def _fixed(hours: float) -> timezone:
    return timezone(timedelta(hours=hours))
