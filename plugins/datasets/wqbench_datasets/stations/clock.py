"""The time of every row, and the rows whose time cannot be right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from functools import cached_property

import numpy as np
import pandas as pd

from wqbench import Bools, Floats, InputError, Ints
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.stations import zones
from wqbench_datasets.stations.dates import parse_stamps
from wqbench_datasets.stations.orders import Times
from wqbench_datasets.stations.stamps import Stamps

DAY = 86_400 * 10**6  # in microseconds
YEAR = 365.25 * DAY
ON_GRID = "The grid's clock is {} all year (--zone)."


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
    found: Sequence[Stamps], files: Ints, hint: str, date_format: str | None, zone: str | None
) -> Clock:
    """The sheets' rows in turn. A row's own zone beats the user's, which beats the file's."""
    if zone and not zones.is_zone(zone):
        raise InputError(
            f"'{zone}' is not a time zone. Give an offset such as UTC-05:00 or, for a clock that "
            "follows daylight saving, a region such as America/New_York."
        )
    only = found[0]
    if len(found) == 1 and only.typed and zone is None and (steady := _steady(only)):
        return steady
    sizes = [len(stamps.cells) for stamps in found]
    ends = np.cumsum(sizes)
    times, offsets = np.full(ends[-1], "NaT", "M8[us]"), np.full(ends[-1], np.nan)
    notes: tuple[str, ...] = ()
    if texts := [stamps.cells for stamps in found if not stamps.typed]:
        written = np.repeat([not stamps.typed for stamps in found], sizes)
        parsed = parse_stamps(pd.concat(texts), files[written], date_format, hint)
        times[written], notes = parsed.times, parsed.notes
        offsets[written] = _offsets(parsed.times, parsed.zones)
    for stamps, start, end in zip(found, ends - sizes, ends, strict=True):
        _fill(times[start:end], offsets[start:end], stamps, zone)
    return _on_standard_time(times, offsets, zone, notes)


def _steady(stamps: Stamps) -> Clock | None:
    """A short cut for typed times without a zone, or with one offset throughout."""
    own = stamps.cells.dt.tz
    if own is None:
        return Clock(stamps.cells.to_numpy("M8[us]")) if stamps.zone is None else None
    if not isinstance(own, timezone):
        return None
    hours = own.utcoffset(None) / timedelta(hours=1)
    times = stamps.cells.dt.tz_localize(None).to_numpy("M8[us]")
    return Clock(times, np.broadcast_to(hours, len(times)), hours, (ON_GRID.format(own),))


def _fill(times: Times, offsets: Floats, stamps: Stamps, zone: str | None) -> None:
    """Enter a sheet's typed times, and the zone of the rows that name none."""
    if stamps.typed:
        typed = pd.DatetimeIndex(stamps.cells)
        times[:] = typed.tz_localize(None).to_numpy("M8[us]")
        if typed.tz is not None:
            offsets[:] = (times - typed.tz_convert(None).to_numpy("M8[us]")) / zones.HOUR
    if isinstance(stamps.zone, pd.Series) and np.isnan(offsets).all():
        offsets[:] = _offsets(times, pd.Categorical(stamps.zone.astype(TEXT)))
    if general := zone or (stamps.zone if isinstance(stamps.zone, str) else None):
        lacking = np.isnan(offsets)
        everywhere = pd.Categorical([general]).repeat(lacking.sum())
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


def strays(clock: Clock) -> Bools:
    """Rows with a mistyped year: far from both neighbours, or few and far from all the rest."""
    moves, ticks = clock.moves, clock.times.view(np.int64)
    stray = np.zeros(len(ticks), bool)
    if len(ticks) < 8 or max(moves.max(), -moves.min()) <= YEAR / 2:
        return stray
    step = np.median(clock.gaps)
    far = max(YEAR / 2, 30 * step)
    leaps = np.abs(moves) > far
    if min((moves < 0).mean(), (moves > 0).mean()) < 0.1:
        stray[1:-1] = leaps[:-1] & leaps[1:] & (np.abs(moves[:-1] + moves[1:]) < far / 6)
        # In rows that are in order, a leap is an outage unless it is of whole years, or very many.
        years = np.abs(moves) / YEAR
        leaps &= (years > 5) | (np.abs(years - years.round()) * YEAR < 2 * (DAY + step))
    breaks = ticks.min() + np.cumsum(clock.gaps)[clock.gaps > far]
    group = np.searchsorted(breaks, ticks, side="right")
    sizes = np.bincount(group)
    few = min(max(3, sizes.max() / 100), sizes.max() / 5)
    apart = (sizes <= few)[group] & np.isin(group, [group[:-1][leaps], group[1:][leaps]])
    # Many such rows are visits once a year, not slips.
    return stray | (apart & (apart.sum() <= 3 * few))
