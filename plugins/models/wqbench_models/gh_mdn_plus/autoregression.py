"""The baseline: robust linear forecasts of the change, refitted as their errors mature.

Every forecast, in the training span too, comes from slopes fitted to earlier steps alone. So the
network that corrects it learns from errors as large as those it will meet.
"""

from collections.abc import Iterator
from dataclasses import fields
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from wqbench import Arrays, Floats, Ints
from wqbench_models.gh_mdn_plus.filters import recent
from wqbench_models.gh_mdn_plus.ridge import OnlineRidge, refit_times
from wqbench_models.gh_mdn_plus.signals import Signals
from wqbench_models.neural.inputs import DAY, lagged

YEAR = 365.25 * DAY
TIDES = ((12.42, 48), (12.42, 240), (25.82, 240), (6.21, 96))  # M2, O1, M4: period, half-life
BANDS = (2, 9)  # near, middle and far horizons each share one regression's sums


class Autoregression:
    """The regressions of every target, each of which remembers how far it has learned."""

    def __init__(self, regressions: dict[str, OnlineRidge]) -> None:
        self.regressions = regressions

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = {key.rpartition("/")[0] for key in arrays if key.endswith("/path")}
        parts = [field.name for field in fields(OnlineRidge)]
        return cls(
            {name: OnlineRidge(*(arrays[f"{name}/{part}"] for part in parts)) for name in names}
        )

    def to_arrays(self) -> Arrays:
        return {
            f"{name}/{part}": values
            for name, regression in self.regressions.items()
            for part, values in vars(regression).items()
        }

    def forecasts(self, signals: Signals, column: int, changes: Floats, horizons: Ints) -> Floats:
        """Of `changes` (step, horizon), by a short and a long memory: (2, step, horizon)."""
        scale = signals.volatility[:, column, None]
        terms, penalties = map(np.array, zip(*_terms(signals, column), strict=True))
        design = np.ascontiguousarray(_trimmed(terms / scale.T).T)
        goals = np.where(signals.age[:, column, None] == 0, changes / scale, np.nan)
        refits = _refits(signals)

        forecasts, bands = [], np.digitize(horizons, BANDS)
        for band in np.unique(bands):
            own = horizons[bands == band]
            regression = self.regressions.setdefault(
                f"{column}/{band}", OnlineRidge.blank(penalties, own)
            )
            forecasts.append(
                regression.forecasts(design, goals[:, bands == band], own.max(), refits)
            )
        return np.concatenate(forecasts, axis=-1) * scale

    def height(self, signals: Signals, column: int) -> Floats:
        """How far above its median the target will be next, if its excursion goes on.

        At first the excursion's own mean rests on few readings. It is corrected by a power law
        in every variable's height, as a rating curve ties turbidity to flow.
        """
        length, heights, _ = signals.excursion
        columns = [column, *signals.companions(column)]
        away, height = signals.away[:, columns], heights[:, column]
        logs = away * (np.log1p(np.abs(heights[:, columns])) - 3)
        design = np.hstack([away, logs]) * 3 / (3 + length[:, [column]])
        reached = np.diff(signals.adjusted[:, column], append=np.nan)
        reached -= signals.to_medians[1][:, column]
        goes_on = (np.roll(length[:, column], -1) > 1) & (height != 0)
        goals = np.log((reached / np.where(goes_on, height, np.nan)).clip(0.2, 5))
        regression = self.regressions.setdefault(
            f"{column}/height", OnlineRidge.blank(np.full(design.shape[1], 0.02), np.array([1]))
        )
        corrections = regression.forecasts(design, goals[:, None], 1, _refits(signals))
        return height * np.exp(corrections.mean(axis=0)[:, 0].clip(-1, 1))


def _refits(signals: Signals) -> list[int]:
    times = refit_times(signals.first + len(signals.level), signals.units.steps)
    return [max(0, time - signals.first) for time in times]


def _trimmed(terms: Floats) -> Floats:
    """Each term cut at five times its recent size, so that a spike is not extrapolated."""
    keep = 0.5 ** (1 / 500)
    weight_so_far = 1 - keep ** np.arange(1, terms.shape[1] + 1)
    limit = lfilter([1 - keep], [1, -keep], np.abs(terms)) * (5 / weight_so_far) + 1e-3
    return terms.clip(-limit, limit)


def _terms(signals: Signals, column: int) -> Iterator[tuple[Floats, float]]:
    """Each regressor, with the relative strength of its ridge penalty."""
    cycle, level = signals.cycle, signals.level[:, column]
    lags = {*range(5), *(cycle * n // 12 for n in range(3, 12)), *range(cycle - 2, cycle + 3)}
    for near, far in pairwise(sorted(lag for lag in lags if lag >= 0)):
        yield lagged(level, near) - lagged(level, far), 0.1 if far <= 3 else 1
    for days in ((1,), (2, 3), (4, 5, 6, 7)):
        yield np.mean([lagged(level, day * cycle) for day in days], axis=0) - level, 1

    adjusted = signals.adjusted[:, column]
    calm = adjusted + signals.away[:, column] * signals.to_medians[1][:, column]
    yield from ((recent(calm, half_life) - adjusted, 1) for half_life in (6, 24, 96))
    yield from ((distance[:, column], 1) for distance in signals.to_medians)
    for profile in signals.profiles:
        for lead in sorted({1, *(max(1, cycle // part) for part in (8, 4, 2, 1))}):
            yield lagged(profile[:, column], cycle - lead) - lagged(profile[:, column], cycle), 1

    yield from ((wave, 1) for wave in _calendar(signals, column))
    yield from ((wave, 2) for wave in _waves(signals, column))
    for other in signals.companions(column):
        yield from ((term, 15) for term in _borrowed(signals, column, other))


def _calendar(signals: Signals, column: int) -> Iterator[Floats]:
    """The harmonics of the day and the year, and a constant."""
    series, cycle = signals.series, signals.cycle
    turns = (signals.first + np.arange(len(series))[:, None]) / [
        cycle,
        cycle / 2,
        YEAR / series.step,
    ]
    calendar = np.exp(2j * np.pi * turns).T * signals.slow[:, column]
    yield from (*calendar.real, *calendar.imag, signals.slow[:, column])


def _waves(signals: Signals, column: int) -> Iterator[Floats]:
    """The daily and tidal waves lately seen in the changes."""
    cycle, per_hour = signals.cycle, pd.Timedelta(hours=1) / signals.series.step
    daily = [(cycle, 2 * cycle), (cycle, 10 * cycle), (cycle / 2, 4 * cycle)]
    changes = signals.tamed(signals.change)[:, column]
    for period, half_life in daily + [(hours * per_hour, life * per_hour) for hours, life in TIDES]:
        keep = 0.5 ** (1 / half_life)
        wave = lfilter([1 - keep], [1, -keep * np.exp(2j * np.pi / period)], changes)
        yield from (wave.real, wave.imag)


def _borrowed(signals: Signals, column: int, other: int) -> Floats:
    """Another variable's recent moves, in the target's units.

    The way back from an excursion is left out: it would dwarf the volatility, which is calm again.
    """
    level, away = signals.level[:, other], 1.0 * signals.away[:, other]
    moves = [
        np.where(lagged(away, steps) > away, 0, level - lagged(level, steps))
        for steps in (1, 4, signals.cycle)
    ]
    ratio = signals.volatility[:, column] / signals.volatility[:, other]
    return ratio * np.array([*moves, signals.to_medians[0][:, other]])
