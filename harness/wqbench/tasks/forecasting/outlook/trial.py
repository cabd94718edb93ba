"""A backtest whose last origin is the forecast, and whose earlier ones serve to calibrate it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.base import Forecast
from wqbench.core.forecasts.quantiles import QuantileForecast
from wqbench.tasks.forecasting.calibration import STATIC, Calibrated
from wqbench.tasks.forecasting.chances import WindowChances
from wqbench.tasks.forecasting.trial import ForecastTrial


class Latest(NamedTuple):
    """The calibrated forecast from the last origin, and what gives its windows' chances."""

    calibrated: Calibrated
    windows: WindowChances


class Earlier(NamedTuple):
    """All that online calibration needs of past forecasts, with a row for each origin.

    `bands` are those of `OutlookTrial.bands`, and `practice` that of `WindowChances.practice`.
    """

    bands: Floats
    practice: Floats


@dataclass(frozen=True, eq=False)
class OutlookTrial(ForecastTrial):
    skipped: int = 0
    """How many of the first origins the model is not asked for."""

    @property
    def test_origins(self) -> Ints:
        return super().test_origins[self.skipped :]

    def validation_trial(self, seed: int) -> ForecastTrial:
        return ForecastTrial.validation_trial(replace(self, skipped=0), seed)

    def bands(self, forecast: Forecast) -> Floats:
        """The median between the ends of the interval: (origin, horizon, target, 3)."""
        lower, upper = forecast.interval(self.protocol.level)
        return np.sort(np.stack([lower, forecast.median, upper], axis=-1))

    def conclude(
        self, forecast: Forecast, earlier: Earlier | None = None
    ) -> tuple[Latest, Earlier | None]:
        """Calibrate the `forecast` of the last origins, given what was kept of the others.

        Also returns what to keep of them all. A static calibration needs whole forecasts instead.
        """
        level, skipped = self.protocol.level, len(self.origins) - forecast.shape[0]
        calibrated = replace(self, skipped=skipped).calibrate(forecast)
        if self.protocol.forecasting.calibration in STATIC:
            return Latest(calibrated.latest(level), self.window_chances(calibrated)), None

        bands = self.bands(forecast)
        if earlier:
            bands = np.concatenate([earlier.bands[:skipped], bands])
            calibrated = replace(calibrated, scale=self._scales(bands, forecast)[skipped:])
        practice = WindowChances(self.extremes, self.horizons, self.targets).practice(calibrated)
        if earlier:
            practice = np.concatenate([earlier.practice[:skipped], practice])
        windows = self.window_chances(calibrated, practice)
        return Latest(calibrated.latest(level), windows), Earlier(bands, practice)

    def _scales(self, bands: Floats, like: Forecast) -> Floats:
        """How far calibration stretches each origin's interval. Single values have none."""
        if not like.is_distribution:
            return np.ones(bands.shape[:-1])
        level = self.protocol.level
        forecast = QuantileForecast(np.array([1 - level, 1, 1 + level]) / 2, bands)
        return np.broadcast_to(self._calibrate_on_errors(forecast).scale, forecast.shape)
