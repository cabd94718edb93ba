"""The synthetic river's own distribution of its next readings."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr

from wqbench import Floats, Forecaster, Ints, MixtureForecast, Past, Series
from wqbench_datasets.river import generator as river

INTENSITIES = np.linspace(*river.STORM_INTENSITY, 41)[1::2]  # midpoints of equal slices


class Part(NamedTuple):
    """One Gaussian of a mixture, in arrays that broadcast to (origin, horizon)."""

    weight: Floats | float
    mean: Floats
    scale: Floats | float


class Weather(NamedTuple):
    """The chance of each state at (origin, horizon), and the intensity of the present storm."""

    calm: Floats
    same_storm: Floats
    new_storm: Floats
    intensity: Floats


@dataclass
class Oracle(Forecaster):
    """Knows the noise at the origin, and a storm's strength and age, but not when it will end.

    Gaussian terms are exact. Lognormal, uniform and exponential ones are matched by a few
    Gaussians each.
    """

    seed: int = 0
    storm_rate: float = 0.002

    def declines(self, past: Past) -> str | None:
        given = past.series
        if not set(given.names) <= set(river.NAMES):
            return "it knows the generator's own variables only, and not their extremes in a window"
        own = river.simulate(len(given), self.seed, self.storm_rate).series
        if (given.start, given.step) == (own.start, own.step) and np.allclose(
            given.values, own.select(given.names).values
        ):
            return None
        return "it knows the generator's own hourly readings only"

    def fit(self, past: Past) -> None:
        self.columns = [river.NAMES.index(name) for name in past.targets]
        self.horizons = np.array(past.horizons)

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        state = river.simulate(len(history), self.seed, self.storm_rate)
        level = river.climate(len(history) + self.horizons.max())[origins[:, None] + self.horizons]
        decay = river.MEMORY ** self.horizons[:, None]
        noise = state.noise[origins, None] * decay
        scale = river.INNOVATION * np.sqrt((1 - decay**2) / (1 - river.MEMORY**2))
        chances = _chances(self.storm_rate, self.horizons)[:, state.storm_age[origins]]
        weather = Weather(chances[0], chances[1], chances[2], state.intensity[origins, None])
        shapes = {
            river.TURBIDITY: _turbidity,
            river.CONDUCTIVITY: _conductivity,
            river.OXYGEN: _dips,
        }
        targets = [
            shapes.get(c, _gaussian)(level[..., c], noise[..., c], scale[:, c], weather)
            for c in self.columns
        ]
        return _mixture(targets, level.shape[:2])


def _chances(rate: float, horizons: Ints) -> Floats:
    """Calm, the same storm or a new one, shaped (3, storm age at the origin, horizon)."""
    shortest, longest = river.STORM_HOURS
    ages = np.arange(longest + 1)
    ends = np.where((ages > 0) & (ages < shortest), 0, 1 / (longest + 1 - ages))
    ends[0] = 1
    goes_on = np.diag(1 - ends[:-1], k=1)
    step = goes_on.copy()
    step[:, :2] += np.outer(ends, [1 - rate, rate])
    calm = np.column_stack([np.linalg.matrix_power(step, h)[:, 0] for h in horizons])
    same = np.column_stack([np.linalg.matrix_power(goes_on, h).sum(1) for h in horizons])
    return np.stack([calm, same, np.maximum(0, 1 - calm - same)])


def _gaussian(level: Floats, noise: Floats, scale: Floats, weather: Weather) -> list[Part]:
    return [Part(1, level + noise, scale)]


def _dips(level: Floats, noise: Floats, scale: Floats, weather: Weather) -> list[Part]:
    dip = Part(river.DIP_RATE, level + noise - river.DIP_MEAN, np.hypot(scale, river.DIP_MEAN))
    return [Part(1 - river.DIP_RATE, level + noise, scale), dip]


def _turbidity(level: Floats, noise: Floats, scale: Floats, weather: Weather) -> list[Part]:
    mean, spread = _lognormal_moments(np.array(river.CALM_MEDIAN), river.CALM_SPREAD)
    present = river.storm_median(np.maximum(weather.intensity, river.STORM_INTENSITY[0]))
    unknown = np.log(river.storm_median(INTENSITIES))
    unknown_spread = np.hypot(unknown.std(), river.STORM_SPREAD)
    return [
        Part(weather.calm, level + noise + mean, np.hypot(scale, spread)),
        *_lognormal(weather.same_storm, level, present, river.STORM_SPREAD),
        *_lognormal(weather.new_storm, level, np.exp(unknown.mean()), unknown_spread),
    ]


def _conductivity(level: Floats, noise: Floats, scale: Floats, weather: Weather) -> list[Part]:
    present = Part(weather.same_storm, river.diluted(level, weather.intensity) + noise, scale)
    slices = np.split(river.diluted(level[..., None], INTENSITIES), 4, axis=-1)
    unknown = [
        Part(weather.new_storm / len(slices), s.mean(-1) + noise, np.hypot(scale, s.std(-1)))
        for s in slices
    ]
    floor = river.LOWEST[river.CONDUCTIVITY]
    return [Part(weather.calm, level + noise, scale), *_clipped(present, floor), *unknown]


def _lognormal_moments(median: Floats, spread: float) -> tuple[Floats, Floats]:
    mean = median * np.exp(spread**2 / 2)
    return mean, mean * np.sqrt(np.expm1(spread**2))


def _lognormal(weight: Floats, shift: Floats, median: Floats, spread: float) -> list[Part]:
    """Gauss-Hermite nodes carry most of the log variance, leaving nearly Gaussian pieces."""
    nodes, shares = hermegauss(4)
    moments = [_lognormal_moments(median * np.exp(0.8 * spread * n), 0.6 * spread) for n in nodes]
    return [
        Part(weight * share, shift + mean, scale)
        for share, (mean, scale) in zip(shares / shares.sum(), moments, strict=True)
    ]


def _clipped(part: Part, floor: float) -> list[Part]:
    """A spike at the floor, and the moments of what lies above it."""
    edge = np.minimum((floor - part.mean) / part.scale, 5)
    above = ndtr(-edge)
    hazard = np.exp(-(edge**2) / 2) / np.sqrt(2 * np.pi) / above
    scale = part.scale * np.sqrt(1 + edge * hazard - hazard**2)
    return [
        Part(part.weight * (1 - above), np.array(floor), 0.01),
        Part(part.weight * above, np.maximum(floor, part.mean + part.scale * hazard), scale),
    ]


def _mixture(targets: list[list[Part]], shape: tuple[int, ...]) -> MixtureForecast:
    """Targets with fewer parts are padded with weightless ones."""
    arrays = np.empty((3, *shape, len(targets), max(map(len, targets))))
    for target, parts in enumerate(targets):
        padding = [parts[0]._replace(weight=0)] * (arrays.shape[-1] - len(parts))
        for component, part in enumerate(parts + padding):
            for array, values in zip(arrays, part, strict=True):
                array[..., target, component] = values
    return MixtureForecast(*arrays)
