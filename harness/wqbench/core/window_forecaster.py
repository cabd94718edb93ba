"""The base class of forecasters that see a fixed number of past steps."""

from abc import abstractmethod
from copy import deepcopy

import numpy as np

from wqbench.core.arrays import Ints
from wqbench.core.errors import ContractError
from wqbench.core.forecasts.base import Forecast
from wqbench.core.model import Forecaster
from wqbench.core.series import Series
from wqbench.core.training import Past
from wqbench.core.windows import TrainingWindows, WindowCutter, Windows

MOST_READINGS = 2_000_000
"""In one batch, unless a single window has more. They take 16 MB, and as much again filled."""


class WindowForecaster(Forecaster):
    """Define `fit` and `forecast`. No window holds anything from after its own origin.

    Windows overlap, so a later one does hold an earlier one's future. The audit therefore still
    runs, and fails a model that mixes the windows of a batch, as by scaling with their mean.
    """

    window: int = 72
    """Steps in a window. It may be a parameter, or be set in `fit`."""

    batch_size: int = 256
    """The most windows that `forecast` is given at once."""

    @abstractmethod
    def forecast(self, windows: Windows, /) -> Forecast:
        """Forecast from each window, using no other: (window, horizon, target)."""

    def training_windows(self, past: Past, /) -> TrainingWindows:
        """All that parameters may be fitted to: `past.trainable`, with `past.labels`."""
        return TrainingWindows(self._cutter(past.trainable, past), past.labels)

    def split_windows(self, past: Past, /) -> tuple[TrainingWindows, TrainingWindows]:
        """For early stopping: windows with labels before the validation span, and within it."""
        cutter, start = self._cutter(past.series, past), past.validation_start
        targets = past.series.select(past.targets)
        before = targets.head(start).ahead(past.horizons, past.staleness)
        throughout = targets.ahead(past.horizons, past.staleness)
        return TrainingWindows(cutter, before), TrainingWindows(cutter, throughout, start - 1)

    def predict(self, history: Series, origins: Ints, /) -> Forecast:
        # In a run, every variable has had a reading by the first origin.
        cutter = WindowCutter(history, self._count("window"), unread=0.0)
        fitting = max(1, MOST_READINGS // (self.window * len(history.variables)))
        size = min(self._count("batch_size"), fitting)
        batches = (origins[start : start + size] for start in range(0, len(origins), size))
        return _joined([self._checked_forecast(cutter.at(batch)) for batch in batches])

    def _cutter(self, series: Series, past: Past) -> WindowCutter:
        typical = np.nanmedian(past.trainable.values, axis=0)
        return WindowCutter(series, self._count("window"), unread=typical)

    def _count(self, name: str) -> int:
        count = getattr(self, name)
        if not isinstance(count, int | np.integer) or count < 1:
            raise ContractError(f"`{name}` must be a whole number of 1 or more, not {count!r}.")
        return int(count)

    def _checked_forecast(self, windows: Windows) -> Forecast:
        forecast: object = self.forecast(windows)
        if not isinstance(forecast, Forecast):
            raise ContractError(
                "`forecast` must return a forecast, such as wqbench.PointForecast(values), "
                f"not {type(forecast).__name__}."
            )
        if len(forecast.shape) != 3 or forecast.shape[0] != len(windows):
            raise ContractError(
                f"Given {len(windows)} windows, `forecast` must return the shape "
                f"({len(windows)}, horizons, targets), not {forecast.shape}."
            )
        return deepcopy(forecast)  # the next batch may overwrite a buffer that it answered in


def _joined(forecasts: list[Forecast]) -> Forecast:
    """One forecast with the rows of all."""
    parts = [forecast.to_arrays() for forecast in forecasts]
    levels = [tuple(part.pop("levels", ())) for part in parts]
    layouts = {tuple((name, rows.shape[1:]) for name, rows in part.items()) for part in parts}
    if len(layouts) > 1 or len(set(levels)) > 1:
        raise ContractError(
            "`forecast` must give every batch the same type of forecast, with the same levels, "
            "diagnostics and number of components or draws."
        )
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return forecasts[0].from_arrays(forecasts[0].to_arrays() | rows)
