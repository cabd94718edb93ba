"""The daily and tidal waves in a variable's changes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wqbench_models.fading import fading_sum
from wqbench_models.gh_mdn_plus.signals import Signals

Phasors = NDArray[np.complex128]
"""A wave's amplitude and phase at each step."""

LUNAR_TIDE = 12.42  # hours; M2, the main tide
DAILY_TIDE = 25.82  # O1
OVERTIDE = LUNAR_TIDE / 2  # M4, of shallow water


def steps_per_hour(signals: Signals) -> float:
    return pd.Timedelta(hours=1) / signals.series.step


def daily_wave(target: Signals, memory_days: float) -> Phasors:
    return _wave(target, target.cycle, memory_days * target.cycle)


def tidal_wave(target: Signals, memory_days: float, hours: float = LUNAR_TIDE) -> Phasors:
    steps = steps_per_hour(target)
    return _wave(target, hours * steps, memory_days * 24 * steps)


def phase(wave: Phasors, target: Signals) -> Phasors:
    """The wave at unit size, or smaller where it is lost in the target's other changes."""
    return wave / (np.abs(wave) + 0.05 * target.slow_volatility)


def _wave(target: Signals, period: float, half_life: float) -> Phasors:
    kept, turn = 0.5 ** (1 / half_life), np.exp(2j * np.pi / period)
    changes = target.without_spikes(target.change).astype(complex)
    return fading_sum((1 - kept) * changes, kept * turn)
