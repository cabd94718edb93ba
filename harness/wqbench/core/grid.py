"""Aggregation of time-stamped readings onto a regular grid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.durations import parse_duration, spell_duration
from wqbench.core.errors import InputError
from wqbench.core.variables import Variable

MOST_STEPS = 2_000_000
MOST_CELLS = 50_000_000
SAMPLED_GAPS = 100_000
OVERDUE = 1.5
"""After this many of the usual gaps, another reading would have come."""

# Times are whole microseconds here.
SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
MONTH = 730 * HOUR + HOUR // 2  # a twelfth of a year, which stands for a calendar month
JITTER = 120 * SECOND
LONGEST_GAP = 120 * MONTH
FIRST_MONDAY = 4 * DAY  # of 1970


class Grid(NamedTuple):
    values: Floats
    start: pd.Timestamp
    step: pd.Timedelta


class Steps(NamedTuple):
    """Step k has the readings from `edges[k]` up to `edges[k + 1]`. `first` is the stamp of step 0.

    `ends` are when the steps end, if they are the calendar's.
    """

    edges: Ints
    first: int
    ends: Ints | None = None


def onto_grid(
    frame: pd.DataFrame, variables: Sequence[Variable], step: str | pd.Timedelta | None
) -> Grid:
    """Each step's readings are summed for rainfall, and else averaged.

    A value stamped t uses the readings in (t - step, t]. But days, weeks and months are those of
    the calendar, stamped with their first date, and one that a sensor has not finished is empty.
    """
    times = _clock(frame.index)
    if not frame.index.is_monotonic_increasing:
        order = np.argsort(times, kind="stable")
        frame, times = frame.iloc[order], times[order]
    _refuse_stray_years(times)
    gaps = _gaps(times)
    usual = int(np.median(gaps)) if len(gaps) else HOUR
    width = _own_step(gaps) if step is None else _parse_step(step)
    _refuse_too_many_steps(times, width, len(variables))
    steps = _steps(times, width, usual)
    values = np.empty((len(steps.edges) - 1, len(variables)))
    for column, (variable, (_, cells)) in enumerate(zip(variables, frame.items(), strict=True)):
        readings = _numbers(cells)
        values[:, column] = _aggregate(readings, steps.edges, variable.accumulates)
        if steps.ends is not None:
            read_at = times[np.isfinite(readings)]
            values[_unfinished(read_at, steps.ends, width), column] = np.nan
    return Grid(values, _stamp(steps.first), _length(width))


def months_in(step: pd.Timedelta) -> int:
    """The calendar months that a step stands for, or 0 if it has a fixed length."""
    months, rest = divmod(step, _length(MONTH))
    return 0 if rest else months


def _steps(times: Ints, width: int, usual: int) -> Steps:
    one_each = width < OVERDUE * usual
    if width % MONTH == 0:
        return _calendar_months(times, width // MONTH)
    # Daily readings keep their own hour, unless the next full hour would be tomorrow's.
    if width % DAY == 0 and (not one_each or np.median(times % DAY) > DAY - HOUR + JITTER):
        return _calendar_days(times, width)
    jitter = JITTER if width >= HOUR else min(JITTER, usual // 4, width // 4)
    phase = _phase(times - jitter, width) if one_each and width > HOUR else 0
    first, last = -((phase + jitter - times[[0, -1]]) // width)
    ends = np.arange(first - 1, last + 1) * width + phase
    return Steps(np.searchsorted(times, ends + jitter, "right"), ends[1])


def _calendar_days(times: Ints, width: int) -> Steps:
    first, last = (times[[0, -1]] - FIRST_MONDAY) // width
    starts = np.arange(first, last + 2) * width + FIRST_MONDAY
    return Steps(np.searchsorted(times, starts), starts[0], starts[1:])


def _calendar_months(times: Ints, months: int) -> Steps:
    # Midnight in summer is 23:00 on standard time, and must not fall into the month before.
    early = HOUR if np.isin(times % DAY, [0, DAY - HOUR]).all() and (times % DAY == 0).any() else 0
    first, last = (times[[0, -1]] + early).astype("datetime64[us]").astype("datetime64[M]")
    starts = np.arange(first, last + months + 1, months).astype("datetime64[us]").astype(np.int64)
    return Steps(np.searchsorted(times, starts - early), starts[0], starts[1:])


def _unfinished(read_at: Ints, ends: Ints, width: int) -> list[int]:
    """The step in which a sensor's readings stop short, if any: a morning's mean is no day's."""
    gaps = _gaps(read_at)
    if not len(gaps) or read_at[-1] < ends[0]:
        return []
    last, overdue = int(np.searchsorted(ends, read_at[-1], "right")), OVERDUE * np.median(gaps)
    return [last] if overdue <= width and read_at[-1] + overdue < ends[last] else []


def _gaps(times: Ints) -> Ints:
    """A sample of the times between readings."""
    stride = len(times) // SAMPLED_GAPS | 1
    gaps = times[1::stride] - times[:-1:stride]
    return gaps[gaps > 0]


def _refuse_too_many_steps(times: Ints, width: int, columns: int) -> None:
    count = (times[-1] - times[0]) // width + 1
    if count > (most := min(MOST_STEPS, MOST_CELLS // max(1, columns))):
        raise InputError(
            f"From {_stamp(times[0])} to {_stamp(times[-1])} are {count:,} steps of "
            f"{spell_duration(_length(width))}, and the limit is {most:,}. Choose a longer --step."
        )


def _clock(index: pd.Index) -> Ints:
    """Wall-clock times. Those in a zone are put on its standard time, which never jumps."""
    if not isinstance(index, pd.DatetimeIndex) or index.hasnans or index.empty:
        raise InputError("A series needs one or more rows, and a time for each as its index.")
    index = index.as_unit("us")
    if index.tz is None:
        return index.asi8
    year = pd.date_range(index.max(), periods=4, freq="2200h")
    return index.asi8 + min(time.utcoffset() for time in year) // _length(1)


def _parse_step(step: str | pd.Timedelta) -> int:
    length = parse_duration(step) if isinstance(step, str) else step
    if length is None or not _length(SECOND) <= length <= _length(12 * MONTH + DAY):
        raise InputError(
            f"'{step}' is not a usable step. Give a length from a second to a year, "
            "such as 15min, 1h or 1d."
        )
    return pd.Timedelta(length) // _length(1)


def _own_step(gaps: Ints) -> int:
    """The commonest gap in whole hours, days or months, and at least an hour."""
    if not len(gaps) or np.median(gaps) <= HOUR:
        return HOUR
    unit = np.select([gaps >= 27 * DAY, gaps >= 18 * HOUR], [MONTH, DAY], HOUR)
    lengths, counts = np.unique(np.maximum(1, np.rint(gaps / unit)) * unit, return_counts=True)
    return int(lengths[counts.argmax()])


def _phase(times: Ints, width: int) -> int:
    """Steps end on the hour after the readings' usual time, so that each holds one of them."""
    phases = np.unique(-(-times // HOUR) * HOUR % width)
    return int(phases[np.diff(phases, append=phases[0] + width).argmax()])


def _refuse_stray_years(times: Ints) -> None:
    """A gap of over half the record can only lie across its middle."""
    middle = np.searchsorted(times, (times[0] + times[-1]) // 2)
    earlier, later = times[max(0, middle - 1)], times[middle]
    if later - earlier > max(LONGEST_GAP, (times[-1] - times[0]) / 2):
        before, after = _stamp(earlier), _stamp(later)
        raise InputError(
            f"There is no reading between {before} and {after}. Correct the mistyped year, or "
            "remove the rows on one side of that gap."
        )


def _numbers(cells: pd.Series) -> Floats:
    try:
        return cells.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Column '{cells.name}' must hold numbers only: {error}.") from error


def _aggregate(values: Floats, edges: Ints, accumulates: bool) -> Floats:
    if not (known := np.isfinite(values)).all():
        values, edges = values[known], edges - np.searchsorted(np.flatnonzero(~known), edges)
    counts = np.diff(edges)
    totals = np.zeros(len(counts))
    totals[counts > 0] = np.add.reduceat(values, edges[:-1][counts > 0])
    # Rounding removes the error of summation, so that equal readings average to themselves.
    result = totals if accumulates else totals / np.maximum(counts, 1)
    result = np.where((counts > 1) & (np.abs(result) > 1e-3), result.round(10), result)
    return np.where(counts > 0, result, np.nan)


def _stamp(microseconds: int) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(int(microseconds), "us"))


def _length(microseconds: int) -> pd.Timedelta:
    return pd.Timedelta(microseconds=microseconds)
