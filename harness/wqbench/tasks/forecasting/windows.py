"""Separate windows of a record, each standing for a logger that has just been installed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.durations import parse_duration, spell_duration
from wqbench.core.errors import InputError
from wqbench.core.series import Series
from wqbench.protocols.schema import ForecastingRules
from wqbench.tasks.forecasting.folds import training_needed

WELL_COVERED = 0.75
"""The share of a window's training steps, and of its test steps, that a target must have read."""
STUCK_CYCLES, STUCK_READINGS = 2, 12
"""Equal readings are a stuck sensor's once they would fill two days, and are at least twelve."""
SPREAD = 4.0
"""Times the squared distance from its even place, this is the coverage that a window must gain
to lie there: 4 points for a tenth of the record, and 44 for a third."""


@dataclass(frozen=True)
class WindowSize:
    """The steps that a model is fitted to, and the steps after them that are scored."""

    training: int
    test: int

    @classmethod
    def of(
        cls, rules: ForecastingRules, step: pd.Timedelta, horizons: tuple[int, ...]
    ) -> Self | None:
        """None if the protocol has no windows. Raises `InputError` if they hold too few steps."""
        training, test = (
            parse_duration(text or "") for text in (rules.window_training, rules.window_test)
        )
        if training is None or test is None:
            return None
        size = cls(training // step, test // step)
        if size.training < training_needed(horizons) or size.test < max(horizons):
            shortest_fit = size.training >= training_needed([1]) and size.test >= 1
            remedy = (
                "shorter --horizons" if shortest_fit else "a finer --step if the readings allow it"
            )
            raise InputError(
                f"A step of {spell_duration(step)} is too coarse for this protocol's windows: they "
                f"hold {size.training:,} steps to learn from and {size.test:,} to score, and a "
                f"horizon of {max(horizons):,} needs {training_needed(horizons):,} and "
                f"{max(horizons):,}. Give {remedy}, or use --protocol standard."
            )
        return size

    @property
    def steps(self) -> int:
        return self.training + self.test


def window_starts(targets: Series, size: WindowSize, most: int) -> list[int]:
    """The first steps of up to `most` well-covered windows that do not overlap, in order."""
    training, test = (spell_duration(steps * targets.step) for steps in (size.training, size.test))
    if len(targets) < size.steps:
        raise InputError(
            f"The series has {len(targets):,} steps, and a window of {training} to learn from and "
            f"{test} to score needs {size.steps:,}. Bring a longer record, or use --protocol "
            "standard."
        )
    coverage = _coverage(targets, size)
    well_covered = (coverage >= WELL_COVERED).sum(1)
    if not well_covered.any():
        raise InputError(
            f"The series has no window in which a target is read at {WELL_COVERED:.0%} of the "
            f"steps for {training} and for the next {test}, by a sensor that is not stuck. See the "
            "gaps with `wqbench inspect`, and try a coarser --step or --protocol standard."
        )
    # A sensor that ran for one summer must not confine every window to it.
    candidates = np.flatnonzero(well_covered >= well_covered.max() / 2)
    count = _how_many_fit(candidates, size.steps, most)
    return _spread_out(candidates, coverage[candidates].mean(1), size.steps, count)


def _coverage(targets: Series, size: WindowSize) -> Floats:
    """The share of steps read in the window's worse part, shaped (first step, target)."""
    worth = np.column_stack([_worth(targets.select([name])) for name in targets.names])
    before = np.pad(worth.cumsum(0), ((1, 0), (0, 0)))
    first = np.arange(len(targets) - size.steps + 1)
    training = before[first + size.training] - before[first]
    test = before[first + size.steps] - before[first + size.training]
    return np.minimum(training / size.training, test / size.test)


def _worth(sensor: Series) -> Ints:
    """1 at a reading and 0 in a gap. A stuck reading gets -1, since it misleads as well."""
    values = sensor.values[:, 0]
    read = ~np.isnan(values)
    worth = read.astype(int)
    if not sensor.variables[0].accumulates:  # a rain gauge rests for weeks
        run = np.cumsum(~np.isclose(np.diff(values[read], prepend=np.nan), 0))
        stuck = np.bincount(run)[run] >= max(STUCK_CYCLES * sensor.cycle, STUCK_READINGS)
        worth[read] = np.where(stuck, -1, 1)
    return worth


def _how_many_fit(candidates: Ints, length: int, most: int) -> int:
    """Taking the earliest window each time leaves the most room for others."""
    count = 0
    while len(candidates) and count < most:
        candidates, count = candidates[candidates >= candidates[0] + length], count + 1
    return count


def _spread_out(candidates: Ints, coverage: Floats, length: int, count: int) -> list[int]:
    """The windows with the most coverage, less a charge for lying far from evenly spaced places.

    By dynamic programming: `totals[k][i]` is the best for windows 0 to k, with k at candidate i.
    """
    places = (np.arange(len(candidates)) + 0.5) / len(candidates)
    ended = np.searchsorted(candidates, candidates - length, side="right")
    totals, earlier = [], np.zeros(len(candidates))
    for k in range(count):
        totals.append(earlier + coverage - SPREAD * (places - (k + 0.5) / count) ** 2)
        earlier = np.append(-np.inf, np.maximum.accumulate(totals[-1]))[ended]

    starts, allowed = [], len(candidates)
    for total in reversed(totals):
        best = int(total[:allowed].argmax())
        starts.append(int(candidates[best]))
        allowed = ended[best]
    return starts[::-1]
