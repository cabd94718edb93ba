"""Warnings judged as an operator would: by spells past the threshold, not by each of their hours.

A spell begins at a reading past the threshold that follows a whole day without one. Spells are
numbered, so that one which the forecasts of two folds look towards still counts once.
"""

from dataclasses import dataclass

import numpy as np

from wqbench.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Spells:
    """`passed` holds the steps with a reading past the threshold, and `day` is in steps too."""

    passed: Ints
    day: int

    def beginning_in(self, origins: Ints, window: int) -> tuple[Ints, Ints]:
        """Number the spells from 0. Those that begin in a window are `range(first, after)`."""
        onsets = self.passed[begins_run(self.passed, self.day)]
        first, after = np.searchsorted(onsets, [origins, origins + window], side="right")
        return first, after

    def far_from(self, origins: Ints, window: int) -> Bools:
        """Whether nothing passes from a day before the window to a day after it.

        Without that grace, a right warning that came an hour early or was lifted late is false.
        """
        before = np.searchsorted(self.passed, origins - self.day)
        return before == np.searchsorted(self.passed, origins + window + self.day, side="right")


def count_distinct(first: Floats, after: Floats) -> float:
    """How many numbers the ranges hold between them. Both of their ends must be in rising order."""
    counted_until = np.append(-np.inf, after[:-1])
    return float(np.sum(after - np.maximum(first, counted_until)))


def begins_run(steps: Ints | Floats, day: Floats | int) -> Bools:
    """Marks each of the rising steps that has none of the others in the day before it."""
    return np.diff(steps, prepend=-np.inf) > day
