"""Changes to a record that leave it one that some sensor, somewhere, could have made."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from wqbench import Floats
from wqbench_models.gh_mdn_plus.waves import LUNAR_TIDE
from wqbench_models.gh_mdn_pretrained.pretraining.rivers import follow, log_uniform

NOISY_SHARE, SPIKY_SHARE, COARSE_SHARE, GAPPY_SHARE = 0.35, 0.2, 0.5, 0.3
FOULED_SHARE, SHIFTED_SHARE = 0.12, 0.1


def typical_change(readings: pd.Series) -> float:
    """Above zero even for a sensor that is stuck or silent."""
    sizes = readings.diff().abs()
    return float(np.nan_to_num(sizes.clip(upper=sizes.quantile(0.98)).mean())) + 1e-6


def through_a_sensor(readings: pd.Series, rng: Generator) -> pd.Series:
    """With noise, spikes, fouling, recalibrations, rounding and gaps, each by chance."""
    steps, change = len(readings), typical_change(readings)
    if rng.random() < NOISY_SHARE:
        readings = readings + change * log_uniform(rng, 0.05, 0.8) * rng.standard_t(5, steps)
    if rng.random() < SPIKY_SHARE:
        spikes = rng.lognormal(2, 1, steps) * (rng.random(steps) < log_uniform(rng, 0.001, 0.02))
        side = -1 if rng.random() < 0.4 and readings.name != "turbidity" else 1
        readings = readings + side * change * follow(spikes, log_uniform(rng, 0.1, 2))
    if rng.random() < FOULED_SHARE:
        readings = readings + change * _fouling(steps, rng)
    if rng.random() < SHIFTED_SHARE:
        shifts = rng.standard_t(3, steps) * (rng.random(steps) < log_uniform(rng, 0.001, 0.005))
        readings = readings + change * log_uniform(rng, 3, 20) * np.cumsum(shifts)
    if rng.random() < COARSE_SHARE:
        grid = float(f"{change * log_uniform(rng, 0.1, 5):.0e}")
        readings = (readings / grid).round() * grid
    if rng.random() < GAPPY_SHARE:
        starts = rng.random(steps) < log_uniform(rng, 0.002, 0.03)
        ends = np.maximum.accumulate(starts * (np.arange(steps) + rng.lognormal(0.5, 1.2, steps)))
        readings = readings.mask(np.arange(steps) < ends)
    return readings


def _fouling(steps: int, rng: Generator) -> Floats:
    """Spells in which something covers the sensor, and then clears: in typical changes."""
    offsets, hours = np.zeros(steps), log_uniform(rng, 2, 30)
    height, flutter = log_uniform(rng, 5, 100) * rng.choice([-1, 1]), log_uniform(rng, 0.02, 0.7)
    for start in np.flatnonzero(rng.random(steps) < log_uniform(rng, 0.001, 0.005)):
        spell = offsets[start : start + round(hours * rng.lognormal(0, 0.6))]
        spell += height * rng.lognormal(0, 0.6) * rng.lognormal(0, flutter, len(spell))
    return offsets


def mixed(readings: pd.Series, other: pd.Series, rng: Generator) -> pd.Series:
    """With the movements of another record added, as if two waters met."""
    weight = log_uniform(rng, 0.3, 2) * typical_change(readings) / typical_change(other)
    movements = other.reset_index(drop=True).reindex(range(len(readings))) - other.median()
    return readings + weight * movements.ffill().fillna(0).to_numpy()


def bent(readings: pd.Series, rng: Generator) -> pd.Series:
    """Stretched at one end of its range and squeezed at the other, as by another rating curve."""
    spread = np.nan_to_num(readings.quantile(0.9) - readings.quantile(0.1)) + typical_change(
        readings
    )
    curvature = rng.uniform(0.5, 2) * rng.choice([-1, 1])
    bend = np.logaddexp(0, 2 * curvature * (readings - readings.median()).fillna(0) / spread)
    return readings + 3 * spread * bend / curvature


def as_tides(frame: pd.DataFrame) -> pd.DataFrame:
    """Played faster, so that real days of sun and cloud become tides of varying strength."""
    positions = np.arange(0, len(frame) - 1, 24 / LUNAR_TIDE)
    before, share = positions.astype(int), (positions % 1)[:, None]
    values = frame.to_numpy()
    return pd.DataFrame(
        (1 - share) * values[before] + share * values[before + 1], columns=frame.columns
    )


def window_extreme(readings: pd.Series, rng: Generator) -> pd.Series:
    """The lowest or highest of the last hours, which alerts forecast."""
    window = readings.rolling(rng.choice([6, 12, 24, 24, 48]), min_periods=3)
    return window.agg(rng.choice(["min", "max"]))
