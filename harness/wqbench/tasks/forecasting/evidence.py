"""Which scored forecasts may count towards the ranks. It depends on the readings alone.

Skill gives every target the same weight, so one with a handful of readings, or whose sensor
hardly moves, would let those few readings decide the board.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self, TypedDict

import numpy as np

from wqbench.core.arrays import Bools, Floats, Ints
from wqbench.core.series import DAY
from wqbench.tasks.base import Cell
from wqbench.tasks.forecasting.trial import ForecastTrial

FEWEST_CHANGES = 20
SHORT_RUN_SHARE = 0.25
"""In a run of few origins, changes at this share of them are enough."""
FEWEST_CHANGES_SHARE, PLENTY_OF_CHANGES = 0.02, 100
"""In a long record, blips of a still sensor add up. It must change this often, or this much."""
STUCK_CHANGES, STUCK_SHARE = 10, 0.05
"""A sensor is stuck in a fold if it changes fewer times, and at a smaller share of its readings."""
SMALLEST_SHARE = 0.05
"""Of the days that the best-covered target and horizon has."""
LONGEST_GAP = 7
"""The days of a gap that count as time covered."""
ROUNDING = 1e-9
"""Readings this close differ only by the arithmetic that averaged or converted them."""


class LeftOut(TypedDict):
    """Horizons of a target that do not count in the given folds, or else in any."""

    target: str
    horizons: list[int]
    folds: list[int]
    reason: str


@dataclass(frozen=True)
class Evidence:
    """`days` is the time of each test origin, and `counted` is shaped (origin, cell).

    The test spans of separate windows are laid end to end: the months between are no evidence.
    """

    days: Floats
    counted: Bools
    left_out: list[LeftOut]

    @classmethod
    def of(cls, trials: Sequence[ForecastTrial], cells: Sequence[Cell]) -> Self:
        days = np.concatenate([_origin_days(trial, k) for k, trial in enumerate(trials)])
        needed = min(FEWEST_CHANGES, SHORT_RUN_SHARE * len(days))
        records = [
            _Record.of(trials, target, np.array([cell.horizon for cell in own]))
            for target, own in groupby(cells, lambda cell: cell.target)
        ]
        covered = [np.array([days_covered(days[cell]) for cell in r.scored.T]) for r in records]
        fewest_days = SMALLEST_SHARE * max(map(max, covered))
        counted, left_out = [], list[LeftOut]()
        for record, own_days in zip(records, covered, strict=True):
            lasting = own_days >= fewest_days
            kept = lasting & (record.changed.sum(0) >= needed) & record.moves_enough(needed)
            counted.append(record.scored & kept)
            left_out += record.left_out(kept, lasting, needed)
        return cls(days, np.hstack(counted), left_out)


def days_covered(days: Floats) -> float:
    """The calendar days that origins at these times span, not counting long gaps."""
    if len(days) < 2:
        return 0.0
    steps = np.diff(days)
    usual = float(np.median(steps))
    return float(round(usual + steps.clip(max=max(LONGEST_GAP, usual)).sum(), 6))


def _origin_days(trial: ForecastTrial, position: int) -> Floats:
    steps = trial.test_origins
    if trial.protocol.forecasting.window_test:
        steps = steps + position * (trial.spans.test_end - trial.spans.test_start)
    return steps * (trial.series.step / DAY)


@dataclass(frozen=True)
class _Record:
    """One target's test spans, without the `stuck` folds.

    `scored` and `changed` are shaped (origin, horizon); a changed cell's reading differs from the
    last one before the forecast. `changes` counts the readings that differ from the one before,
    and is the sensor's own also for a window's extreme, which rests for hours by its nature.
    """

    target: str
    horizons: Ints
    scored: Bools
    changed: Bools
    changes: int
    readings: int
    stuck: list[int]

    @classmethod
    def of(cls, trials: Sequence[ForecastTrial], target: str, horizons: Ints) -> Self:
        scored, changed, changes, readings, stuck = [], [], 0, 0, []
        for trial in trials:
            count = len(trial.test_origins)
            moves = np.full((count, len(horizons)), np.nan)
            if target in trial.targets:
                sensor = trial.series.select([trial.source_of(target)])
                tested = sensor.values[trial.spans.test_start - 1 : trial.spans.test_end, 0]
                steps = np.abs(np.diff(tested[~np.isnan(tested)]))
                in_fold = int((steps > ROUNDING).sum())
                if in_fold < min(STUCK_CHANGES, STUCK_SHARE * len(steps)):
                    stuck.append(trial.fold)
                else:
                    truth = replace(trial, targets=(target,)).truth()[-count:, :, 0]
                    last = trial.series.select([target]).filled()[trial.test_origins]
                    moves = np.abs(truth[:, np.isin(trial.horizons, horizons)] - last)
                    changes, readings = changes + in_fold, readings + len(steps)
            scored.append(~np.isnan(moves))
            changed.append(moves > ROUNDING)
        return cls(
            target, horizons, np.vstack(scored), np.vstack(changed), changes, readings, stuck
        )

    def moves_enough(self, needed: float) -> bool:
        usual = min(PLENTY_OF_CHANGES, FEWEST_CHANGES_SHARE * self.readings)
        return self.changes >= max(needed, usual)

    def left_out(self, kept: Bools, lasting: Bools, needed: float) -> Iterator[LeftOut]:
        def part(chosen: Bools, folds: list[int], reason: str) -> LeftOut:
            listed = self.horizons[chosen].tolist()
            return LeftOut(target=self.target, horizons=listed, folds=folds, reason=reason)

        still = "its readings hardly ever change"
        if self.stuck and kept.any():
            yield part(kept, self.stuck, still)
        if not kept.all() and (self.stuck or self.scored.any()):  # else the task says "not scored"
            sparse = ~lasting | (self.scored.sum(0) < needed)
            few = sparse[~kept].all() and not self.stuck
            yield part(~kept, [], "too few of its readings are scored" if few else still)
