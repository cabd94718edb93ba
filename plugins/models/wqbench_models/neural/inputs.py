"""Network inputs made from a series. Row t never depends on a later reading."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from wqbench import Floats, Series
from wqbench_models.fading import fading_mean

DAY = pd.Timedelta(days=1)
LIMIT = 8.0  # on the arcsinh scale: about 1,500 typical sizes
PLAIN_FEATURES = 5  # of each variable, before those that describe its cycle
LONG_HALF_LIFE, WAVE_HALF_LIFE = 4, 2  # cycles, which are days unless the data are daily
VOLATILITY_HALF_LIFE = 12  # steps
WAVES = (1, 2)  # in each cycle; two a day is also near the tide


@dataclass(frozen=True, eq=False)
class Scaling:
    """Each variable's median, and its typical distances from three simple expectations."""

    centre: Floats
    spread: Floats
    """From the median."""
    change: Floats
    """From the reading before."""
    anomaly: Floats
    """From what is usual at that point of the cycle."""

    @classmethod
    def fit(cls, series: Series) -> Self:
        centre = np.nanmedian(series.values, axis=0)
        resolution = series.resolution()
        spread = np.maximum(mean_size(series.values - centre), resolution)
        change = np.maximum(mean_size(np.diff(series.values, axis=0)), resolution / 10)
        level = series.filled(centre)
        swing = level - fading_mean(level, series.cycle / 2)
        anomaly = np.maximum(mean_size(swing - usual_in_cycle(swing, series.cycle)), change / 10)
        return cls(centre, spread, change, anomaly)

    def last_known(self, series: Series) -> Floats:
        """The latest reading at each step, or the median before the first: (step, variable)."""
        return series.filled(self.centre)

    def features(self, series: Series) -> Floats:
        """Inputs of about unit size, shaped (step, variable, feature).

        Levels are measured from trailing means, so a season not seen in training looks familiar.
        The last five describe the daily cycle, which a network is slow to work out for itself.
        """
        level, cycle = self.last_known(series), series.cycle
        swing = level - fading_mean(level, cycle / 2)
        change = (level - lagged(level, 1)) / self.change
        features = [
            (level - fading_mean(level, LONG_HALF_LIFE * cycle)) / self.spread,
            change,
            swing / np.sqrt(self.change * self.spread),
            fading_mean(np.abs(change), VOLATILITY_HALF_LIFE) - 1,
            np.minimum(series.age(), 24) / 4,
            (swing - usual_in_cycle(swing, cycle)) / self.anomaly,
        ]
        return np.dstack([squash(np.dstack(features)), waves(squash(change), cycle)])


def usual_in_cycle(values: Floats, cycle: int) -> Floats:
    """The trailing mean of the values at the same point of earlier cycles."""
    whole_cycles = np.pad(values, ((0, -len(values) % cycle), (0, 0)))
    by_cycle = whole_cycles.reshape(len(whole_cycles) // cycle, -1)
    means = fading_mean(by_cycle, LONG_HALF_LIFE).reshape(whole_cycles.shape)
    return lagged(means[: len(values)], cycle)


def waves(values: Floats, cycle: int) -> Floats:
    """Sine waves that fit the recent values, now and a quarter period ago: (step, variable, 4).

    This is complex demodulation. Any later value of a wave is a linear function of its two.
    """
    phases = np.exp(2j * np.pi * np.outer(np.arange(cycle), WAVES) / cycle)
    rotation = phases[np.arange(len(values)) % cycle, None]
    parts = (values[..., None] * rotation.conj()).reshape(len(values), -1).view(float)
    means = np.ascontiguousarray(fading_mean(parts, WAVE_HALF_LIFE * cycle))
    amplitudes = 2 * means.view(complex).reshape(*values.shape, len(WAVES))
    return (amplitudes * rotation).view(float)


def memory(series: Series) -> int:
    """The steps after which a reading has a millionth of its weight in every feature."""
    return 20 * max(LONG_HALF_LIFE * series.cycle, VOLATILITY_HALF_LIFE)


def without_start(series: Series, steps: int) -> Series:
    """The series from that step on, beginning with the last reading of any gap that it cuts."""
    rest, held = series.since(steps), series.head(steps + 1).filled()[-1]
    return replace(rest, values=np.vstack([held, rest.values[1:]]))


def squash(values: Floats) -> Floats:
    """Linear near zero and logarithmic far out, so that a spike cannot swamp a network."""
    return np.arcsinh(values).clip(-LIMIT, LIMIT)


def mean_size(values: Floats) -> Floats:
    """The mean absolute value along the first axis, without NaN; 0 where nothing is known."""
    return np.nansum(np.abs(values), axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)


def lagged(values: Floats, steps: int) -> Floats:
    """The row that many steps earlier, or the first row where there is none."""
    kept = max(len(values) - steps, 0)
    return np.concatenate([values[:1].repeat(len(values) - kept, axis=0), values[:kept]])


def clock(series: Series, *periods: pd.Timedelta) -> Floats:
    """The sine and cosine of each step's place in each period: (step, 2 × periods)."""
    since_monday = series.times.tz_localize(None).to_numpy() - np.datetime64("2001-01-01")
    lengths = [period.to_timedelta64() for period in periods]
    angles = np.stack([2 * np.pi * (since_monday % p / p) for p in lengths], axis=-1)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
