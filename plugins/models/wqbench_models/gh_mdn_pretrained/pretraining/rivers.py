"""Hourly rivers, lakes and estuaries, each with its own climate, storms and tides.

They need only be plausible and varied, to teach what a few real stations cannot. Every number is
the range of a random draw, and times are in hours.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

from wqbench import Floats

YEAR = 8766
# The periods of the tides M2, S2, N2, K1 and O1, and their usual sizes.
SEMIDIURNAL = {12.4206: 1.0, 12.0: 0.25, 12.6583: 0.2}
DIURNAL = {23.9345: 1.0, 25.8193: 0.75}
TIDAL_SHARE, FLOOD_SHARE, DAMMED_SHARE = 0.55, 0.6, 0.15


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def follow(values: Floats, hours: float) -> Floats:
    """The response of a well-mixed volume, which takes about `hours` to adjust."""
    kept = np.exp(-1 / hours)
    return values[0] + lfilter([1 - kept], [1, -kept], values - values[0])


class River:
    def __init__(self, rng: Generator, steps: int) -> None:
        self.rng, self.steps = rng, steps
        self.hours = np.arange(steps) + rng.integers(YEAR)
        self.season = np.cos(2 * np.pi * self.hours / YEAR) * rng.uniform(0.2, 1)
        self.is_tidal = rng.random() < TIDAL_SHARE
        self._make_weather()
        self._make_flow()
        self._make_tide()

    def frame(self) -> pd.DataFrame:
        temperature, metabolism = self._temperature(), self._metabolism()
        saturation = 14.6 * np.exp(-0.023 * temperature)
        oxygen = follow(saturation, self._draw(1, 20)) + metabolism + self._water_masses(0.05, 1.5)
        acidity = metabolism * self._draw(0.03, 0.3) - self.flood * self._draw(0.01, 0.2)
        return pd.DataFrame(
            {
                "temperature": temperature,
                "dissolved_oxygen": oxygen.clip(0.05),
                "ph": 7.7 + np.arcsinh(acidity + self._water_masses(0.01, 0.2)),
                "conductivity": self._conductivity(),
                "turbidity": self._turbidity(),
                "stage": self.tide + self.flood * self._draw(0.03, 1),
                "rainfall": self.rain,
                "air_temperature": self.air,
                "radiation": 800 * self.sun,
            }
        )

    def _draw(self, low: float, high: float) -> float:
        return log_uniform(self.rng, low, high)

    def _wander(self, hours: float) -> Floats:
        """Noise of unit size with that memory. Its roughness, tails and calm spells vary."""
        liveliness = np.exp(follow(self.rng.normal(size=self.steps), 60) * self.rng.uniform(0, 8))
        shocks = self.rng.standard_t(self._draw(2.5, 12), self.steps) * liveliness
        shocks[0] = 0
        values = follow(follow(shocks, hours), self._draw(0.1, 1 + hours / 4))
        return values / values.std()

    def _make_weather(self) -> None:
        fronts = self._wander(self._draw(30, 120))
        cloudiness = self._wander(self._draw(8, 40)) + self.rng.uniform(-2, 0.5)
        height = np.cos(2 * np.pi * self.hours / 24) + 0.35 * self.season
        self.sun = height.clip(0) / (1 + np.exp(1.5 * cloudiness.clip(-5, 2)))
        self.air = 14 + 11 * self.season + self._draw(1, 5) * fronts
        self.air += self._draw(3, 15) * follow(self.sun - 0.2, 3)
        wet = cloudiness > np.quantile(cloudiness, 1 - self._draw(0.01, 0.12))
        self.rain = wet * self.rng.gamma(0.4, 3, self.steps)
        self.wind = np.abs(self._wander(self._draw(4, 24)) + self._draw(0.1, 2) * self.sun)

    def _make_flow(self) -> None:
        rising = follow(follow(self.rain**1.3, self._draw(0.5, 12)), self._draw(0.3, 6))
        rising = np.roll(rising, self.rng.integers(1, 8))
        self.runoff = follow(rising, self._draw(2, 20)) * self._draw(0.5, 20)
        if self.rng.random() > FLOOD_SHARE:
            self.runoff *= 0.05
        self.flood = np.log1p(self.runoff + follow(self.runoff, self._draw(30, 300)))
        if self.rng.random() < DAMMED_SHARE:  # releases at about the same hours of most days
            demand = np.cos(2 * np.pi * (self.hours / 24 + self.rng.random())) + self._wander(12)
            self.flood += follow(1.0 * (demand > 0.5), 1.5) * self._draw(0.2, 1.5)

    def _make_tide(self) -> None:
        self.tide = self._draw(0.05, 0.6) * self._wander(self._draw(10, 60))
        for waves, size in ((SEMIDIURNAL, 1), (DIURNAL, self._draw(0.08, 2))):
            for period, usual in waves.items():
                wave = np.cos(2 * np.pi * (self.hours / period + self.rng.random()))
                self.tide += self.is_tidal * size * usual * self.rng.uniform(0.6, 1.4) * wave
        self.tide /= self.tide.std()
        # How far the water has moved upstream, which lags the level.
        self.excursion = follow(self.tide, self._draw(0.2, 4))
        self.excursion /= self.excursion.std()

    def _water_masses(self, low: float, high: float) -> Floats:
        """A drift, and a front between two waters that the tide or the wind carries past."""
        position = self.excursion + self._draw(0.3, 1.5) * self._wander(self._draw(50, 400))
        position += self._draw(0.03, 0.6) * self._wander(2) + self.rng.normal()
        contrast = self._wander(self._draw(40, 500)) + self.rng.normal()
        front = np.tanh(position * self._draw(0.3, 2)) * contrast
        drift = self._wander(self._draw(20, 400)) * self._draw(0.2, 1.5)
        size = self._draw(low, high) * (1 if self.is_tidal else 0.4)
        return size * (front + drift + self._draw(0.01, 0.3) * self._wander(self._draw(0.5, 5)))

    def _temperature(self) -> Floats:
        depth = self._draw(6, 150)
        heating = self.air + self._draw(8, 40) * (self.sun - 0.15) - 2 * self.flood
        bulk = follow(follow(heating, depth), self._draw(0.2, 3))
        skin = follow(self.sun / (0.5 + self.wind), self._draw(2, 8)) * self._draw(0.05, 2)
        return np.logaddexp(0, bulk + skin + self._water_masses(0.05, 1.2))  # ice stops it at 0

    def _metabolism(self) -> Floats:
        """Oxygen from photosynthesis, less respiration, as the air evens it out."""
        biomass = np.exp(self.season + 0.4 * self._wander(200) - follow(self.flood, 12))
        production = biomass * (np.tanh(self.sun * self._draw(0.5, 4)) - self.rng.uniform(0.1, 0.5))
        return follow(production - 0.1 * self.flood, self._draw(1, 30)) * self._draw(0.5, 8)

    def _conductivity(self) -> Floats:
        dilution = follow(self.flood, self._draw(0.5, 30)) * self._draw(0.1, 1)
        if not self.is_tidal:
            salting = np.roll(self.runoff, -2) * (self.season < 0) * self._draw(0.001, 0.5)
            return 400 * np.exp(self._water_masses(0.02, 0.2) - dilution) * (1 + salting)
        salt = self._water_masses(0.1, 1) + self._draw(0.05, 1.5) * self.excursion - 2 * dilution
        return 200 + 45_000 / (1 + np.exp(-(salt + self.rng.uniform(-4, 3)).clip(-20, 20)))

    def _turbidity(self) -> Floats:
        current = np.gradient(self.tide) ** 2 * self.is_tidal * self._draw(0.5, 15)
        stirred = follow(current + self.wind**2 * self._draw(0.02, 3), self._draw(0.5, 5))
        washed_in = self.runoff ** self.rng.uniform(1, 1.5) * self._draw(2, 30)
        clear = 3 * np.exp(np.arcsinh(self._water_masses(0.1, 0.8)))
        scatter = np.exp(self._draw(0.02, 0.3) * self._wander(self._draw(0.2, 2)).clip(-8, 8))
        return (clear * (1 + stirred) + washed_in) * scatter
