"""The terms of the linear forecast of a target's change. Each is an array over the steps."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from wqbench import Floats
from wqbench_models.gh_mdn_plus.filters import recent
from wqbench_models.gh_mdn_plus.signals import Signals
from wqbench_models.neural.inputs import DAY, lagged

YEAR = 365.25 * DAY
LATEST_STEPS = 3
EARLIER_DAYS = ((1,), (2, 3), (4, 5, 6, 7))  # each group is averaged into one term
MEAN_HALF_LIVES = (6, 24, 96)


class Wave(NamedTuple):
    """A period, and the half-life with which its amplitude and phase are followed."""

    period: float
    half_life: float


DAILY_WAVES = (Wave(1, 2), Wave(1, 10), Wave(0.5, 4))  # in days
TIDES = (  # in hours
    Wave(12.42, 48),  # M2, the main lunar tide, from neaps to springs
    Wave(12.42, 240),  # M2, on average
    Wave(25.82, 240),  # O1, the daily lunar tide
    Wave(6.21, 96),  # M4, the overtide of shallow water
)


def regressors(signals: Signals, column: int) -> tuple[Floats, Floats]:
    """The terms, (term, step), and the relative strength of each one's ridge penalty."""
    target = signals.of_variable(column)
    others = [signals.of_variable(other) for other in signals.companions(column)]
    # The less a group is likely to tell, the more evidence its slopes need.
    groups = [
        (0.1, _latest_changes(target)),
        (1, _earlier_changes(target)),
        (1, _ways_to_usual_levels(target)),
        (1, _coming_daily_moves(target)),
        (1, _calendar(target)),
        (2, _waves(target)),
        *((15, _moves_of_another(target, other)) for other in others),
    ]
    penalties, terms = zip(
        *((penalty, term) for penalty, group in groups for term in group), strict=True
    )
    return np.array(terms), np.array(penalties)


def _latest_changes(target: Signals) -> Iterator[Floats]:
    for lag in range(LATEST_STEPS):
        yield lagged(target.level, lag) - lagged(target.level, lag + 1)


def _earlier_changes(target: Signals) -> Iterator[Floats]:
    """Changes over each twelfth of the last day, and step by step around a day ago."""
    cycle = target.cycle
    twelfths = (cycle * twelfth // 12 for twelfth in range(3, 12))
    lags = {LATEST_STEPS, LATEST_STEPS + 1, *twelfths, *range(cycle - 2, cycle + 3)}
    for near, far in pairwise(sorted(lag for lag in lags if lag >= LATEST_STEPS)):
        yield lagged(target.level, near) - lagged(target.level, far)


def _ways_to_usual_levels(target: Signals) -> Iterator[Floats]:
    """To the level at this hour on earlier days, to means that skip excursions, and to medians."""
    for days in EARLIER_DAYS:
        same_hour = [lagged(target.level, day * target.cycle) for day in days]
        yield np.mean(same_hour, axis=0) - target.level
    calm_level = target.deseasonalised + target.in_excursion * target.to_4_day_median
    for half_life in MEAN_HALF_LIVES:
        yield recent(calm_level, half_life) - target.deseasonalised
    yield from (target.to_day_median, target.to_4_day_median, target.to_12_day_median)


def _coming_daily_moves(target: Signals) -> Iterator[Floats]:
    """How each profile moves in the next step, and the next eighth, quarter, half and whole day."""
    cycle = target.cycle
    leads = sorted({1, *(max(1, cycle // part) for part in (8, 4, 2, 1))})
    for profile in (target.recent_profile, target.usual_profile):
        for lead in leads:
            yield lagged(profile, cycle - lead) - lagged(profile, cycle)


def _calendar(target: Signals) -> Iterator[Floats]:
    """Harmonics of the day, the half day and the year, and a constant, all sized by volatility."""
    periods = [target.cycle, target.cycle / 2, YEAR / target.series.step]
    steps = target.first + np.arange(len(target.series))
    harmonics = np.exp(2j * np.pi * (steps[:, None] / periods)).T * target.slow_volatility
    yield from (*harmonics.real, *harmonics.imag, target.slow_volatility)


def _waves(target: Signals) -> Iterator[Floats]:
    """The daily and tidal waves lately seen in the changes, each as a cosine and a sine."""
    steps_per_hour = pd.Timedelta(hours=1) / target.series.step
    changes = target.without_spikes(target.change)
    for waves, steps in ((DAILY_WAVES, target.cycle), (TIDES, steps_per_hour)):
        for period, half_life in waves:
            kept = 0.5 ** (1 / (half_life * steps))
            turn = np.exp(2j * np.pi / (period * steps))
            wave = lfilter([1 - kept], [1, -kept * turn], changes)
            yield from (wave.real, wave.imag)


def _moves_of_another(target: Signals, other: Signals) -> Iterator[Floats]:
    """Another variable's moves over a step, four steps and a day, and its way to its median.

    The way back from an excursion is left out: it would dwarf the volatility, which is calm again.
    """
    in_target_units = target.volatility / other.volatility
    in_excursion = 1.0 * other.in_excursion
    for steps in (1, 4, target.cycle):
        came_back = lagged(in_excursion, steps) > in_excursion
        yield in_target_units * np.where(came_back, 0, other.level - lagged(other.level, steps))
    yield in_target_units * other.to_day_median
