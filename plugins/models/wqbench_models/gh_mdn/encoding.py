"""How a series becomes one network's inputs, and its outputs readings, under each recipe."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wqbench import Floats, Series
from wqbench_models.neural.inputs import DAY, Scaling, clock, mean_size
from wqbench_models.neural.outages import with_dry_gaps


class Encoding(ABC):
    """Scalers fitted to `training`. A network reads the variables `sources` about `targets`."""

    calendar: tuple[pd.Timedelta, ...]

    def __init__(
        self, training: Series, targets: Sequence[str], sources: Sequence[str], timed: bool = True
    ) -> None:
        self.targets, self.sources = tuple(targets), tuple(sources)
        self.periods = self.calendar if timed else ()
        self._fit(training)
        self.width = self.inputs(training.head(1)).shape[1]
        self.clock_width = 2 * len(self.periods)
        self.source_width = (self.width - self.clock_width) // len(self.sources)

    def _readings(self, series: Series) -> Series:
        return with_dry_gaps(series.select(self.sources), self.targets)

    @abstractmethod
    def _fit(self, training: Series) -> None: ...

    @abstractmethod
    def inputs(self, series: Series) -> Floats:
        """Each source's features, then the clock's: (step, feature)."""

    @abstractmethod
    def anchor(self, series: Series) -> Floats:
        """The forecast of a network that outputs zero: (step, target)."""

    @abstractmethod
    def unit(self, errors: Floats) -> Floats:
        """The size of one unit of output, given the (step, horizon, target) values to predict."""


class MinMaxEncoding(Encoding):
    """The paper's (section 3.2.1): inputs and targets scaled to [0, 1] on the training span."""

    calendar = (DAY, 7 * DAY)

    def _fit(self, training: Series) -> None:
        self.lowest_input, self.input_range = _extent(self._unscaled(training, np.nan))
        self.lowest, self.range = _extent(training.select(self.targets).values)
        self.before_first = np.nanmedian(training.select(self.sources).values, axis=0)

    def _unscaled(self, series: Series, before_first: Floats | float) -> Floats:
        readings = self._readings(series).filled(before_first)
        return np.hstack([readings, clock(series, *self.periods)]) if self.periods else readings

    def inputs(self, series: Series) -> Floats:
        return (self._unscaled(series, self.before_first) - self.lowest_input) / self.input_range

    def anchor(self, series: Series) -> Floats:
        return np.tile(self.lowest, (len(series), 1))

    def unit(self, errors: Floats) -> Floats:
        return np.broadcast_to(self.range, errors.shape[1:])


class RelativeEncoding(Encoding):
    """Inputs of unit size, and outputs relative to the last reading in units of their mean size."""

    calendar = (DAY,)

    def _fit(self, training: Series) -> None:
        self.of_sources = Scaling.fit(self._readings(training))
        self.of_targets = Scaling.fit(training.select(self.targets))

    def inputs(self, series: Series) -> Floats:
        readings = self.of_sources.features(self._readings(series)).reshape(len(series), -1)
        return np.hstack([readings, clock(series, *self.periods)]) if self.periods else readings

    def anchor(self, series: Series) -> Floats:
        return self.of_targets.last_known(series.select(self.targets))

    def unit(self, errors: Floats) -> Floats:
        size = mean_size(errors)
        return np.where(size > 0, size, self.of_targets.change)


def _extent(values: Floats) -> tuple[Floats, Floats]:
    lowest = np.nanmin(values, axis=0)
    extent = np.nanmax(values, axis=0) - lowest
    return lowest, np.where(extent > 1e-9, extent, 1)
