"""Network inputs made from a series. Row t never depends on a later reading."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wqbench import Floats, Series

DAY = pd.Timedelta(days=1)
LIMIT = 8.0  # on the arcsinh scale: about 1,500 typical sizes


@dataclass(frozen=True, eq=False)
class Scaling:
    """Each variable's median, and its typical distance from that and from the reading before."""

    centre: Floats
    spread: Floats
    change: Floats

    @classmethod
    def fit(cls, series: Series) -> Self:
        centre = np.nanmedian(series.values, axis=0)
        resolution = series.resolution()
        spread = np.maximum(mean_size(series.values - centre), resolution)
        change = np.maximum(mean_size(np.diff(series.values, axis=0)), resolution / 10)
        return cls(centre, spread, change)

    def last_known(self, series: Series) -> Floats:
        """The latest reading at each step, or the median before the first: (step, variable)."""
        return series.filled(self.centre)

    def features(self, series: Series) -> Floats:
        """Inputs of about unit size, shaped (step, variable, feature).

        Levels are measured from trailing means, so a season not seen in training looks familiar.
        """
        level = self.last_known(series)
        change = (level - lagged(level, 1)) / self.change
        features = [
            (level - trailing_mean(level, 4 * series.cycle)) / self.spread,
            change,
            (level - trailing_mean(level, series.cycle / 2)) / np.sqrt(self.change * self.spread),
            trailing_mean(np.abs(change), 12) - 1,
            np.minimum(series.age(), 24) / 4,
        ]
        return squash(np.stack(features, axis=-1))


def squash(values: Floats) -> Floats:
    """Linear near zero and logarithmic far out, so that a spike cannot swamp a network."""
    return np.arcsinh(values).clip(-LIMIT, LIMIT)


def mean_size(values: Floats) -> Floats:
    """The mean absolute value along the first axis, without NaN; 0 where nothing is known."""
    return np.nansum(np.abs(values), axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)


def trailing_mean(values: Floats, half_life: float) -> Floats:
    return pd.DataFrame(values).ewm(halflife=half_life).mean().to_numpy()


def lagged(values: Floats, steps: int) -> Floats:
    """The row that many steps earlier, or the first row where there is none."""
    return values[np.maximum(np.arange(len(values)) - steps, 0)]


def clock(series: Series, *periods: pd.Timedelta) -> Floats:
    """The sine and cosine of each step's place in each period: (step, 2 × periods)."""
    since_monday = series.times.tz_localize(None) - pd.Timestamp("2001-01-01")
    angles = np.stack([2 * np.pi * (since_monday % p / p).to_numpy() for p in periods], axis=-1)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
