"""Rows whose time cannot be right."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from wqbench import Bools, InputError
from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.sheet import SAMPLE_ROWS, Sheet
from wqbench_datasets.stations.times.clock import DAY, Clock, read_clock
from wqbench_datasets.stations.times.date_order import Times
from wqbench_datasets.stations.times.time_columns import TimeColumn, find_time_column
from wqbench_datasets.stations.times.zones import HOUR

YEAR = 365.25 * DAY
FACTORY_YEARS = (1900, 1904, 1970, 1980, 1990, 2000, 2001, 2010)  # a clock starts on 1 January


def misdated(clock: Clock) -> Bools:
    """Rows with a mistyped year, or from a clock that was not set."""
    moves, ticks = clock.moves, clock.times.view(np.int64)
    if len(ticks) < 8 or max(moves.max(), -moves.min()) <= YEAR / 2:
        return np.zeros(len(ticks), bool)
    step = np.median(clock.gaps)
    far = max(YEAR / 2, 30 * step)
    leaps = np.abs(moves) > far
    lone = np.zeros(len(ticks), bool)
    if min((moves < 0).mean(), (moves > 0).mean()) < 0.1:
        lone[1:-1] = leaps[:-1] & leaps[1:] & (np.abs(moves[:-1] + moves[1:]) < far / 6)
        # In rows that are in order, a leap is an outage unless it is of whole years, or very many.
        years = np.abs(moves) / YEAR
        leaps &= (years > 5) | (np.abs(years - years.round()) * YEAR < 2 * (DAY + step))
    breaks = ticks.min() + np.cumsum(clock.gaps)[clock.gaps > far]
    period = np.searchsorted(breaks, ticks, side="right")
    sizes = np.bincount(period)
    few = min(max(3, sizes.max() / 100), sizes.max() / 5)
    apart = (sizes <= few)[period] & np.isin(period, [period[:-1][leaps], period[1:][leaps]])
    # Many such rows are visits once a year, not slips.
    slips = apart & (apart.sum() <= 3 * few)
    return lone | slips | _before_it_was_set(clock.times, period == 0)


def _before_it_was_set(times: Times, earliest: Bools) -> Bools:
    """The `earliest` period, if it is a short one that lies many years before all the rest."""
    if earliest.mean() >= 0.5:
        return np.zeros(len(times), bool)
    early, rest = times[earliest].view(np.int64), times[~earliest].view(np.int64)
    start = pd.Timestamp(times.min() + np.timedelta64(14, "h"))  # whatever the zone
    from_factory = start.year in FACTORY_YEARS and start.day_of_year <= 2
    gap = rest.min() - early.max()
    if from_factory and np.ptp(early) < YEAR / 2:
        return earliest & (gap > 2 * YEAR)
    return earliest & (gap > max(10 * YEAR, np.ptp(rest))) & (earliest.mean() < 0.2)


def disagreements(sheet: Sheet, chosen: TimeColumn, dialects: Dialects) -> list[str]:
    """A note on each other time column that does not keep step with the chosen one."""
    if not chosen.rivals:
        return []
    some = replace(sheet, cells=sheet.cells.iloc[:: len(sheet.cells) // SAMPLE_ROWS | 1])

    def instants(name: str) -> tuple[Times, bool]:
        column = find_time_column(some, dialects, name)
        assert column
        clock = read_clock([column], np.zeros(len(some.cells), np.int8), name, None, None)
        return clock.times - np.timedelta64(
            round(3600 * clock.standard), "s"
        ), clock.offsets is None

    notes = []
    for rival in chosen.rivals:
        with suppress(InputError):  # a column that cannot be read contradicts nothing
            (ours, vague), (theirs, also_vague) = instants(chosen.names[0]), instants(rival)
            lags = pd.Series((theirs - ours) / HOUR).dropna().round(1)
            # Without a zone, an hour's change may be daylight saving.
            if (spread := lags.max() - lags.min()) > (1 if vague or also_vague else 0.5):
                notes.append(
                    f"'{rival}' disagrees with '{chosen.names[0]}' by up to {spread:g} hours on "
                    "some rows. Check which is right (--time-column)."
                )
    return notes
