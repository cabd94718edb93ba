"""Whether a sensor's last readings can be forecast from."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.series import DAY, Series
from wqbench.tasks.forecasting.gaps import longest_silence

WEEK, MISSED_VISITS = 7 * DAY, 3
"""On a coarse grid, a sensor is dead after this long, once it has missed this many steps."""
SHORTEST_STUCK = 12
"""Fewer equal readings than this are never taken for a fault."""
USUAL_RUNS, UNUSUAL_LENGTH = 3, 3
"""A run is usual if there were this many as long, and unusual at this many times that length."""
NEXT_TO_ZERO = 0.02
"""A reading within this share of the usual one is zero but for the sensor's offset."""


class Status(StrEnum):
    OK = "ok"
    SILENT = "silent"
    CONSTANT = "constant"
    DEAD = "dead"
    STUCK = "stuck"
    TOO_FEW_READINGS = "too_few_readings"

    @property
    def has_forecast(self) -> bool:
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
    readings, last = sensor.values[steps, 0], int(steps[-1])
    age = len(sensor) - 1 - last
    if age >= longest_silence(sensor, staleness) or (
        age >= MISSED_VISITS and age * sensor.step >= WEEK
    ):
        return Condition(Status.DEAD, last)

    runs = np.diff(np.flatnonzero(np.diff(readings, prepend=np.nan, append=np.nan) != 0))
    run_start = int(steps[-runs[-1]])
    is_dry = sensor.variables[0].accumulates and readings[-1] == 0
    if _is_unusual(runs) and not is_dry and not _rests_on_its_floor(readings, runs[-1]):
        return Condition(Status.STUCK, run_start)
    if age:
        return Condition(Status.SILENT, last)
    return Condition(Status.CONSTANT, run_start) if len(runs) == 1 else Condition(Status.OK, last)


def _is_unusual(runs: Ints) -> bool:
    """Whether the last run of equal readings is far longer than is usual for this sensor.

    One earlier fault must not make such runs usual, so the longest few do not count.
    """
    *earlier, last = runs
    if not earlier or last < SHORTEST_STUCK:
        return False
    return bool(last > UNUSUAL_LENGTH * min(sorted(earlier)[-USUAL_RUNS:]))


def _rests_on_its_floor(readings: Floats, run: int) -> bool:
    """Whether it sank in ordinary steps to zero or its lowest reading, as under anoxia or ice.

    A probe that fails drops there at once.
    """
    *earlier, arrival = np.abs(np.diff(readings[: len(readings) - run + 1]))
    moves = [move for move in earlier if move > 0]
    is_ordinary = bool(moves) and arrival <= np.quantile(moves, 0.99) * (1 + 1e-9)
    is_zero = abs(readings[-1]) <= NEXT_TO_ZERO * np.median(np.abs(readings))
    return bool(is_ordinary and (is_zero or readings[-1] == readings.min()))
