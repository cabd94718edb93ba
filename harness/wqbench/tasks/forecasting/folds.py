"""Expanding folds over a series, and the horizons to forecast."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wqbench.core.arrays import Ints
from wqbench.core.durations import in_steps, spell_duration
from wqbench.core.errors import InputError
from wqbench.core.series import DAY
from wqbench.protocols.schema import ForecastingRules

MAX_HORIZON = 10_000
MOST_HORIZONS = 400
MOST_CELLS = 10_000_000
"""Origins times horizons times targets. At this size 25 quantiles of each take 2 GB."""
MIN_TRAINING = 48
"""Steps that the first fold must have to learn from, besides twice the longest horizon."""


@dataclass(frozen=True)
class Fold:
    """Validation runs from `validation_start` to `test_start`, and the test span to `test_end`."""

    validation_start: int
    test_start: int
    test_end: int

    @classmethod
    def testing(cls, start: int, end: int, validation_share: float) -> "Fold":
        return cls(start - max(1, int(start * validation_share)), start, end)

    def test_origins(self, stride: int) -> Ints:
        return np.arange(self.test_start - 1, self.test_end - 1, stride)

    def validation_origins(self, stride: int) -> Ints:
        return np.arange(self.validation_start - 1, self.test_start - 1, stride)


def make_folds(length: int, rules: ForecastingRules, horizons: Sequence[int]) -> list[Fold]:
    """The folds of scikit-learn's TimeSeriesSplit. Raises `InputError` saying what would fit."""
    span = length // (rules.folds + 1)
    if span < training_needed(horizons):
        raise InputError(_what_would_fit(length, rules.folds, horizons))
    starts = range(length - rules.folds * span, length, span)
    return [Fold.testing(start, start + span, rules.validation_share) for start in starts]


def first_step_used(length: int, rules: ForecastingRules) -> int:
    """Where the part of a record starts that `last_steps` allows."""
    return max(0, length - (rules.last_steps or length))


def require_room(origins: int, horizons: int, targets: int, remedy: str) -> None:
    if origins * horizons * targets > MOST_CELLS:
        raise InputError(
            f"{origins:,} origins, {horizons} horizons and {targets} targets make over "
            f"{MOST_CELLS:,} forecasts for each model. Give fewer --horizons or --targets, or "
            f"{remedy}."
        )


def training_needed(horizons: Sequence[int]) -> int:
    return MIN_TRAINING + 2 * max(horizons)


def _what_would_fit(length: int, folds: int, horizons: Sequence[int]) -> str:
    def most_folds(kept: Sequence[int]) -> int:
        return min(folds, length // training_needed(kept) - 1)

    problem = (
        f"The series has {length:,} steps, and --folds {folds} with a horizon of {max(horizons):,} "
        f"needs {(folds + 1) * training_needed(horizons):,}."
    )
    for kept in (*(horizons[:count] for count in range(len(horizons), 0, -1)), [1]):
        if most_folds(kept) >= 1:
            is_range = len(kept) == kept[-1] - kept[0] + 1 > 2
            listed = f"{kept[0]}-{kept[-1]}" if is_range else ",".join(map(str, kept))
            return f"{problem} It would fit --folds {most_folds(kept)} --horizons {listed}."
    return (
        f"{problem} The smallest run, --folds 1 --horizons 1, needs {2 * training_needed([1])}: "
        "bring a longer record, or a finer --step if the readings allow it."
    )


def spelt_horizons(rules: ForecastingRules, step: pd.Timedelta) -> list[int | str]:
    return rules.daily_horizons if step >= DAY and rules.daily_horizons else rules.horizons


def horizons_for(rules: ForecastingRules, step: pd.Timedelta) -> tuple[int, ...]:
    """The protocol's horizons as rising numbers of steps."""
    steps: set[int] = set()
    for horizon in map(str, spelt_horizons(rules, step)):
        first, *last = (_in_steps(end, step) for end in re.split(r"(?<=\w)-", horizon, maxsplit=1))
        steps.update(range(min([first, *last]), max([first, *last]) + 1))
    if len(steps) > MOST_HORIZONS:
        raise InputError(f"{len(steps):,} horizons are too many. Give up to {MOST_HORIZONS}.")
    return tuple(sorted(steps))


def whole_steps(text: str, step: pd.Timedelta) -> int | None:
    """A count of steps or a duration, in steps. None if no horizon can be that long."""
    steps = in_steps(text, step)
    return int(steps) if 1 <= steps <= MAX_HORIZON and steps == int(steps) else None


def _in_steps(horizon: str, step: pd.Timedelta) -> int:
    if (steps := whole_steps(horizon, step)) is None:
        raise InputError(
            f"The horizon '{horizon}' is not a whole number of steps of {spell_duration(step)} "
            f"from 1 to {MAX_HORIZON:,}. Give steps (1,6,24), durations (6h,1d) or a range (1-24)."
        )
    return steps
