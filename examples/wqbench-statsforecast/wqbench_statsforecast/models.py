"""statsforecast's models, fitted anew to each target at each origin, as the library does."""

import inspect
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from statsforecast import models
from statsforecast.utils import ConformalIntervals

from wqbench import Floats, Forecaster, InputError, Ints, Past, QuantileForecast, Series, suggest

COVERAGES = [20, 40, 60, 80, 90, 95, 98]  # the library gives central intervals, in percent
BOUNDS = [f"lo-{c}" for c in reversed(COVERAGES)] + [f"hi-{c}" for c in COVERAGES]
LEVELS = 0.5 + np.array([-c for c in reversed(COVERAGES)] + COVERAGES) / 200
FEWEST_CYCLES = 7  # that a low effort leaves in the context
CONFORMAL_WINDOWS = 20
# These have no intervals of their own, and take the library's conformal ones.
POINT_ONLY = {
    *("ADIDA", "IMAPA", "TSB", "CrostonClassic", "CrostonOptimized", "CrostonSBA"),
    *("SimpleExponentialSmoothing", "SimpleExponentialSmoothingOptimized"),
    *("SeasonalExponentialSmoothing", "SeasonalExponentialSmoothingOptimized"),
    *("WindowAverage", "SeasonalWindowAverage", "MFLES", "AutoMFLES"),
}


def model_class(name: str) -> Any:
    if name not in models.__all__:
        raise InputError(f"statsforecast has no model '{name}'. {suggest(name, models.__all__)}")
    return getattr(models, name)


@dataclass
class Statistical(Forecaster):
    """`model` names a class of `statsforecast.models`, and `settings` go to its constructor."""

    model: str = "AutoETS"
    context: Annotated[int, Field(ge=16)] = 1024
    inputs: bool = True
    settings: dict[str, Any] = field(default_factory=dict)

    cost = 100.0

    def __post_init__(self) -> None:
        known = inspect.signature(model_class(self.model)).parameters
        for key in self.settings:
            if key not in known:
                raise InputError(f"{self.model} has no setting '{key}'. {suggest(key, known)}")
        for key, parameter in known.items():
            if parameter.default is parameter.empty and key not in (
                "season_length",
                *self.settings,
            ):
                raise InputError(f"{self.model} needs '{key}': add settings={{{key}: ...}}.")

    def fit(self, past: Past) -> None:
        self.targets, self.horizons = past.series.positions(past.targets), np.array(past.horizons)
        self.cycle, self.ahead = past.series.cycle, max(past.horizons)
        shortest = FEWEST_CYCLES * max(self.cycle, self.ahead)
        self.window = min(self.context, max(shortest, round(self.context * past.effort)))
        readings = past.trainable.values
        self.usual = np.nanmedian(readings, axis=0)
        self.climate = np.nanquantile(readings, LEVELS, axis=0).T

    def declines(self, past: Past) -> str | None:
        needed = 2 * max(past.series.cycle, *past.horizons)
        if self.context <= needed:
            return f"It needs a context of more than {needed} steps."
        return None

    def predict(self, history: Series, origins: Ints) -> QuantileForecast:
        delayed = self._delayed(history)
        values = [
            [self._quantiles(history.values[: origin + 1], delayed, at) for at in self.targets]
            for origin in origins
        ]
        return QuantileForecast(LEVELS, np.sort(np.swapaxes(values, 1, 2)))

    def arguments(self) -> dict[str, Any]:
        """What the library's constructor is given."""
        seasonal = "season_length" in inspect.signature(model_class(self.model)).parameters
        return ({"season_length": self.cycle} if seasonal else {}) | self.settings

    def takes_inputs(self) -> bool:
        return model_class(self.model).uses_exog

    def _delayed(self, history: Series) -> Floats:
        """Every variable as a regressor, up to the longest horizon after the last step.

        The library needs its values for all the steps that it forecasts. So each is delayed by
        the longest horizon, less the lead with which it is known.
        """
        steps = np.arange(len(history) + self.ahead)
        rows = steps[:, None] - np.maximum(history.leads, self.ahead)
        values = np.take_along_axis(history.filled(self.usual), rows.clip(0), axis=0)
        return np.where(rows < 0, self.usual, values)

    def _quantiles(self, known: Floats, delayed: Floats, target: int) -> Floats:
        """One target's forecast from the last step of `known`, shaped (horizon, level)."""
        recent = np.arange(max(0, len(known) - self.window), len(known))
        seen = recent[~np.isnan(known[recent, target])]
        climate = np.tile(self.climate[target], (len(self.horizons), 1))
        if len(seen) <= 2 * max(self.cycle, self.ahead):
            return climate
        # The library takes no gaps. Those inside the window are bridged. One at its end is
        # forecast through, so the intervals widen with the age of the last reading.
        steps = np.arange(seen[0], seen[-1] + 1)
        future = np.arange(seen[-1] + 1, len(known) + self.ahead)
        readings = np.interp(steps, seen, known[seen, target])
        if np.ptp(readings) == 0:  # many models cannot be fitted to a constant
            return np.full_like(climate, readings[0])
        arguments = self.arguments()
        if self.model in POINT_ONLY:
            windows = min(CONFORMAL_WINDOWS, len(steps) // (2 * len(future)))
            if windows < 2:
                return climate
            arguments["prediction_intervals"] = ConformalIntervals(windows, h=len(future))
        inputs = {}
        if self.inputs and self.takes_inputs():
            others = np.delete(delayed, target, axis=1)
            inputs = regressors(others[steps], others[future])
        model = model_class(self.model)(**arguments)
        found = model.forecast(y=readings, h=len(future), level=COVERAGES, **inputs)
        return np.column_stack([found[bound] for bound in BOUNDS])[-self.ahead :][self.horizons - 1]


def regressors(past: Floats, future: Floats) -> dict[str, Floats]:
    """The inputs that vary in the window, standardised by it."""
    varies = np.ptp(past, axis=0) > 0
    if not varies.any():
        return {}
    past, future = past[:, varies], future[:, varies]
    mean, scale = past.mean(axis=0), past.std(axis=0)
    return {"X": (past - mean) / scale, "X_future": (future - mean) / scale}


@dataclass
class Mstl(Statistical):
    """MSTL (Bandara et al., 2021). `trend` names the model of the series less its cycles."""

    model: str = field(default="MSTL", init=False)
    trend: str = "AutoETS"

    def __post_init__(self) -> None:
        super().__post_init__()
        model_class(self.trend)
        if self.trend in POINT_ONLY:
            raise InputError(f"{self.trend} gives no intervals. Try trend=AutoETS or AutoARIMA.")

    def declines(self, past: Past) -> str | None:
        if past.series.cycle == 1 and "season_length" not in self.settings:
            return "The data has no daily or weekly cycle. Give settings={season_length: ...}."
        return super().declines(past)

    def arguments(self) -> dict[str, Any]:
        if self.trend == "AutoETS":  # the library's default, which it sets up without a season
            return super().arguments()
        return super().arguments() | {"trend_forecaster": model_class(self.trend)()}

    def takes_inputs(self) -> bool:
        return model_class(self.trend).uses_exog
