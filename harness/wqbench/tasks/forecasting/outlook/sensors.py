"""Whether a sensor's last readings can be forecast from."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.series import DAY, Series
from wqbench.tasks.forecasting.gaps import longest_silence

WEEK, MISSED_VISITS = 7 * DAY, 3
"""On a coarse grid, a sensor is dead after this long, once it has missed this many steps."""
STUCK_READINGS, STUCK_DAYS = 12, 4
"""Fewer equal readings than this are never taken for a fault: the second is for daily steps."""
USUAL_RUNS, UNUSUAL_LENGTH = 3, 3
"""A run is usual if there were this many as long, and unusual at this many times that length."""
RARE = 0.995
"""Nor is a run usual beyond this quantile of all runs, as those of a probe that often sticks."""
NEXT_TO_ZERO = 0.02
"""A reading within this share of the usual one is zero but for the sensor's offset."""
DETECTION_LIMIT = 0.2
"""The lowest reading may be the least that the sensor can detect, up to this share of the usual."""
RECENT_MOVES, ORDINARY_MOVE = 24, 2
"""A move is ordinary up to this many times the largest of the recent ones."""


class Status(StrEnum):
    """The first six are of a sensor, and the others of its station."""

    OK = "ok"
    SILENT = "silent"
    CONSTANT = "constant"
    DEAD = "dead"
    STUCK = "stuck"
    TOO_FEW_READINGS = "too_few_readings"
    STALE = "stale"
    NOT_MEASURED = "not_measured"
    FAILED = "failed"

    @property
    def is_working(self) -> bool:
        return self in (Status.OK, Status.SILENT, Status.CONSTANT)


@dataclass(frozen=True)
class Condition:
    """`since` is the step of the last reading, or for an unchanging sensor the first like it."""

    status: Status
    since: int = 0


def condition_of(sensor: Series, staleness: int) -> Condition:
    """The condition of a series' only variable at its last step."""
    steps = np.flatnonzero(~np.isnan(sensor.values[:, 0]))
    if len(steps) < 2:
        return Condition(Status.TOO_FEW_READINGS)
    readings, first, last = sensor.values[steps, 0], int(steps[0]), int(steps[-1])
    age = len(sensor) - 1 - last
    if age >= longest_silence(sensor, staleness) or (
        age >= MISSED_VISITS and age * sensor.step >= WEEK
    ):
        return Condition(Status.DEAD, last)

    if run := _stuck_for(sensor, readings):
        return Condition(Status.STUCK, int(steps[-run]))
    if age:
        return Condition(Status.SILENT, last)
    return Condition(Status.OK, last) if np.ptp(readings) else Condition(Status.CONSTANT, first)


def _stuck_for(sensor: Series, readings: Floats) -> int:
    """How many of the last readings are those of a stuck sensor, if any."""
    if sensor.variables[0].accumulates and readings[-1] == 0:  # a dry spell
        return 0
    fewest = STUCK_DAYS if sensor.step >= DAY else STUCK_READINGS
    for values in (readings, _without_flicker(readings, sensor.resolution()[0])):
        runs = np.diff(np.flatnonzero(np.diff(values, prepend=np.nan, append=np.nan) != 0))
        run = int(runs[-1])
        if run >= fewest and _is_unusual(runs) and not _rests_on_its_floor(values, run):
            return run
    return 0


def _without_flicker(readings: Floats, digit: float) -> Floats:
    """If the last change was of one digit, the readings with each two such neighbours as one."""
    last_two = np.append(readings[readings != readings[-1]][-1:], readings[-1])
    if not (digit > 0 and np.isclose(np.ptp(last_two), digit)):
        return readings
    lower = last_two.min()
    return lower + 2 * digit * (np.rint((readings - lower) / digit) // 2)


def _is_unusual(runs: Ints) -> bool:
    """Whether the last run of equal readings is far longer than is usual for this sensor.

    One earlier fault must not make such runs usual, so the longest few do not count.
    """
    *earlier, last = runs
    if not earlier:
        return False
    usual = min(*sorted(earlier)[-USUAL_RUNS:], np.quantile(earlier, RARE))
    return bool(last > UNUSUAL_LENGTH * usual)


def _rests_on_its_floor(readings: Floats, run: int) -> bool:
    """Whether it sank in ordinary steps to zero or its detection limit, as under anoxia or ice.

    A probe that fails drops there at once, or freezes wherever it is.
    """
    before, last = readings[:-run], readings[-1]
    moves = np.abs(np.diff(before))
    if not len(moves := moves[moves > 0]):
        return False
    ordinary = min(np.quantile(moves, 0.99), ORDINARY_MOVE * moves[-RECENT_MOVES:].max())
    usual = np.median(np.abs(before))
    is_zero = abs(last) <= NEXT_TO_ZERO * usual
    is_limit = last == readings.min() and last <= DETECTION_LIMIT * usual
    return bool(abs(last - before[-1]) <= ordinary * (1 + 1e-9) and (is_zero or is_limit))
