"""`--within`: the lowest or highest reading in the window that follows a forecast's origin.

The lowest reading of the last 24 hours, forecast 24 hours ahead, is the lowest of the next 24
hours. So a window's extreme is one more column of the series, and any model can forecast it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.durations import spell_duration
from wqbench.core.errors import InputError
from wqbench.core.series import DAY, Series
from wqbench.core.variables import Variable
from wqbench.tasks.forecasting.folds import MAX_HORIZON, MIN_TRAINING, Fold, whole_steps

WELL_READ = 0.75
"""The share of a window's steps that must have a reading for its extreme to be scored."""
STEPS_LOOKED_AT = 8
"""A window's chance draws on forecasts of this many steps in it. More add cost and little else."""
HOUR = pd.Timedelta(hours=1)


@dataclass(frozen=True)
class Extreme:
    """The highest reading of `source` over `steps` steps if `side` is "above", else the lowest.

    `within` is the window's length as people write it, such as 24h.
    """

    source: str
    side: str
    steps: int
    within: str

    @property
    def name(self) -> str:
        return f"{self.source}_{'max' if self.side == 'above' else 'min'}_{self.within}"

    @property
    def horizons(self) -> list[int]:
        """Steps spread evenly over the window, up to its last."""
        return [ceil(self.steps * (k + 1) / STEPS_LOOKED_AT) for k in range(STEPS_LOOKED_AT)]

    def variable(self, series: Series) -> Variable:
        (source,) = series.select([self.source]).variables
        high = self.side == "above"
        return Variable(self.name, source.unit, source.bounds, "target", "high" if high else "low")

    def observed(self, series: Series) -> Floats:
        """The extreme of the window that ends at each step, or NaN if it has too few readings."""
        return self._trailing(series, fewest=ceil(WELL_READ * self.steps))

    def for_models(self, series: Series) -> Floats:
        """The same from whatever readings models may see, at the steps that have one.

        So it is exactly as fresh as its source, also in the first hours after an outage.
        """
        seen = series.select([self.source]).for_models()
        return np.where(np.isnan(seen.values[:, 0]), np.nan, self._trailing(seen, fewest=1))

    def _trailing(self, series: Series, fewest: int) -> Floats:
        windows = pd.Series(series.select([self.source]).values[:, 0]).rolling(self.steps, fewest)
        return (windows.max() if self.side == "above" else windows.min()).to_numpy()


def extremes_for(
    watched: Sequence[tuple[str, str]], windows: Sequence[int | str] | None, step: pd.Timedelta
) -> tuple[Extreme, ...]:
    """An extreme for each watched variable and side, in each window from the shortest up."""
    if windows and not watched:
        raise InputError(
            "--within needs a threshold to watch. Add --below or --above, such as "
            "--below dissolved_oxygen=5."
        )
    lengths = dict(_length(str(window).strip(), step) for window in windows or ())
    return tuple(
        Extreme(source, side, steps, within)
        for source, side in dict.fromkeys(watched)
        for steps, within in sorted(lengths.items())
    )


def _length(window: str, step: pd.Timedelta) -> tuple[int, str]:
    """A window in steps, and as a target's name has it: in the user's unit, if they gave one."""
    steps = whole_steps(window, step)
    if steps is None:
        raise InputError(
            f"The window '{window}' is not a whole number of steps of {spell_duration(step)} from "
            f"1 to {MAX_HORIZON:,}. Give one that is, such as --within {_spelt(3, step)}."
        )
    return steps, window if re.fullmatch(r"\d+(min|h|d)", window) else _spelt(steps, step)


def _spelt(steps: int, step: pd.Timedelta) -> str:
    hours, rest = divmod(steps * step, HOUR)
    return f"{hours}h" if step < DAY and not rest else spell_duration(steps * step)


def require_room_for(extremes: Sequence[Extreme], fold: Fold, step: pd.Timedelta) -> None:
    """A window must fit in the test span, and twice in what a model learns from."""
    tested = fold.test_end - fold.test_start
    longest = min(tested, (fold.test_start - MIN_TRAINING) // 2)
    for extreme in extremes:
        if extreme.steps > longest:
            raise InputError(
                f"The window {extreme.within} is too long: the first fold has {fold.test_start:,} "
                f"steps to learn from and a test span of {tested:,}. Give --within "
                f"{_spelt(longest, step)} or less, or use fewer --folds or a longer record."
            )


def with_extremes(series: Series, extremes: Sequence[Extreme]) -> Series:
    """The series with a last column for each extreme. No step of one depends on a later step."""
    for extreme in extremes:
        if extreme.name in series.names:
            raise InputError(
                f"The data already has a variable '{extreme.name}', which --within would make. "
                f"Give it another name with --column {extreme.name}=NAME."
            )
    columns = [extreme.for_models(series) for extreme in extremes]
    doubted = series.doubted
    return replace(
        series,
        values=np.column_stack([series.values, *columns]),
        variables=(*series.variables, *(extreme.variable(series) for extreme in extremes)),
        doubted=None if doubted is None else np.pad(doubted, ((0, 0), (0, len(extremes)))),
    )


def agreeing(by_step: Mapping[int, Floats], by_window: Mapping[int, Floats]) -> dict[int, Floats]:
    """The windows' chances of passing one threshold, raised to those of what lies inside them.

    The keys are horizons and windows' lengths, in steps. A window is then never less likely than
    a step in it, nor than a shorter window. A chance that is NaN stays so, and raises no other.
    `chances.WindowChances.corrected` applies this to a trial's forecasts.
    """
    agreed = {}
    for length, chance in by_window.items():
        inside = [p for steps, p in (*by_step.items(), *by_window.items()) if steps <= length]
        agreed[length] = np.maximum(chance, np.fmax.reduce(inside))
    return agreed
