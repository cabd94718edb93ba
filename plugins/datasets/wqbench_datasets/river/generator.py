"""The synthetic river of Ehmimed, Chkouri and Touhafi, with the parameters of their generator."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd

from wqbench import Floats, Ints, Series, Variable

START = pd.Timestamp("2022-01-01")
STEP = pd.Timedelta(hours=1)

NAMES = ("turbidity", "ph", "temperature", "conductivity", "dissolved_oxygen")
TURBIDITY, PH, TEMPERATURE, CONDUCTIVITY, OXYGEN = range(5)
MEMORY = np.array([0.5, 0.6, 0.8, 0.85, 0.7])  # φ of each variable's AR(1) noise
INNOVATION = np.array([0.5, 0.05, 0.1, 5, 0.2])
CORRELATIONS = {(OXYGEN, PH): 0.4, (TEMPERATURE, OXYGEN): -0.3, (CONDUCTIVITY, TURBIDITY): -0.2}
LOWEST = np.array([0.1, 5.5, -1, 5, 0.05])
HIGHEST = np.array([5000, 9.5, 35, 2000, 20])
DECIMALS = np.array([1, 2, 2, 1, 2])

STORM_HOURS = (3, 12)
STORM_INTENSITY = (0.5, 2.0)
STORM_SPREAD = 0.5  # of log turbidity
CALM_MEDIAN, CALM_SPREAD = 0.6, 0.3  # of the lognormal part of calm turbidity
DIP_RATE, DIP_MEAN = 0.0005, 1.5


@dataclass(frozen=True, eq=False)
class River:
    """The readings, and the hidden state of each hour. Storm age and intensity are 0 when calm."""

    series: Series
    noise: Floats
    storm_age: Ints
    intensity: Floats


def simulate(length: int, seed: int, storm_rate: float) -> River:
    """Each source of chance has its own stream, so a longer river continues a shorter one."""
    noises, storms, particles, dips, depths = np.random.default_rng(seed).spawn(5)
    noise = _noise(length, noises)
    age, intensity = _storms(length, storm_rate, storms)
    values = climate(length)
    values[:, CONDUCTIVITY] = diluted(values[:, CONDUCTIVITY], intensity)
    values[:, OXYGEN] -= (dips.random(length) < DIP_RATE) * depths.exponential(DIP_MEAN, length)

    score = particles.standard_normal(length)
    added = noise.copy()
    added[:, TURBIDITY] = np.where(
        age > 0,
        storm_median(intensity) * np.exp(STORM_SPREAD * score),
        CALM_MEDIAN * np.exp(CALM_SPREAD * score) + noise[:, TURBIDITY],
    )
    readings = np.round((values + added).clip(LOWEST, HIGHEST) * 10**DECIMALS) / 10**DECIMALS
    variables = tuple(map(Variable.named, NAMES))
    return River(Series(readings, variables, START, STEP), noise, age, intensity)


def climate(length: int) -> Floats:
    """The calm river without its noise, shaped (hour, variable)."""
    times = pd.date_range(START, periods=length, freq=STEP)
    day, hour = times.day_of_year.to_numpy(), times.hour.to_numpy()

    def seasonal(amplitude: float, peak: float) -> Floats:
        return amplitude * np.cos(2 * np.pi * (day - peak) / 365.25)

    def daily(amplitude: float, peak: float) -> Floats:
        return amplitude * np.cos(2 * np.pi * (hour - peak) / 24)

    temperature = 12 + seasonal(10, 108.6875) + daily(2.5, 15)
    saturation = np.polyval([-0.000077774, 0.007991, -0.41022, 14.652], temperature)
    photosynthesis = (1 + seasonal(0.3, 88.6875)) * daily(1, 14)
    ph = 7.8 + seasonal(0.1, 88.6875) + 0.45 * photosynthesis
    conductivity = 300 + seasonal(70, 128.6875)
    oxygen = 0.95 * saturation + 2.5 * photosynthesis
    return np.column_stack([np.full(length, 3.0), ph, temperature, conductivity, oxygen])


def diluted(conductivity: Floats, intensity: Floats | float) -> Floats:
    return np.maximum(10, conductivity * (1 - 0.7 * intensity))


def storm_median(intensity: Floats) -> Floats:
    """The median turbidity that a storm adds."""
    return 50 * intensity**1.5


def _noise(length: int, rng: np.random.Generator) -> Floats:
    correlation = np.eye(len(NAMES))
    for (one, other), value in CORRELATIONS.items():
        correlation[one, other] = correlation[other, one] = value
    shocks = rng.standard_normal((length, len(NAMES))) @ np.linalg.cholesky(correlation).T
    pairs = zip(MEMORY.tolist(), (shocks * INNOVATION).T, strict=True)
    return np.column_stack([_autoregression(memory, column) for memory, column in pairs])


def _autoregression(memory: float, shocks: Floats) -> list[float]:
    """Written out, because importing `scipy.signal` takes far longer than this does."""
    return list(accumulate(shocks.tolist(), lambda last, shock: memory * last + shock))


def _storms(length: int, rate: float, rng: np.random.Generator) -> tuple[Ints, Floats]:
    age, intensity = np.zeros(length, int), np.zeros(length)
    end = 0
    while rate > 0 and (start := end + int(rng.geometric(rate)) - 1) < length:
        end = min(length, start + int(rng.integers(*STORM_HOURS, endpoint=True)))
        age[start:end] = np.arange(1, end - start + 1)
        intensity[start:end] = rng.uniform(*STORM_INTENSITY)
    return age, intensity
