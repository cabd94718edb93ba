"""Corrections that bring any model's intervals to their nominal coverage."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.cases import Thresholds
from wqbench.core.forecasts.base import Forecast, Interval
from wqbench.tasks.forecasting.gaps import AfterGaps

LEARNING_RATE = 0.05
SCALE_LIMITS = (0.05, 200.0)  # finite, and yet wide enough for a fouled turbidity sensor
LEVEL_LIMITS = (0.05, 0.9999)


@dataclass(frozen=True, eq=False)
class Calibrated:
    """A forecast stretched about its median by `scale`, with `raw_level` counting as `level`.

    In a gap, each quantile then lies at least as far out as that of `gaps`, so a model that allows
    for gaps itself is left alone. Intervals and probabilities follow from the same changes, so
    they agree.
    """

    forecast: Forecast
    level: float
    raw_interval: Interval
    raw_level: Floats | float
    scale: Floats | float = 1.0
    gaps: AfterGaps | None = None

    def interval(self) -> Interval:
        median = self.forecast.median
        lower, upper = (median + self.scale * (end - median) for end in self.raw_interval)
        if self.gaps:
            cells, record = self.gaps.cells, self.gaps.forecast.interval(self.level)
            lower[cells] = np.minimum(lower[cells], record.lower)
            upper[cells] = np.maximum(upper[cells], record.upper)
        return Interval(lower, upper)

    def latest(self, level: float) -> "Calibrated":
        """The last origin's forecast, for this or a lower level."""
        count = self.forecast.shape[0]
        forecast = self.forecast.rows(np.arange(count) == count - 1)
        raw_level = self.raw_level * (level / self.level)
        scale = np.broadcast_to(self.scale, self.forecast.shape)[-1:]
        gaps = self.gaps and self.gaps.latest()
        return Calibrated(forecast, level, forecast.interval(raw_level), raw_level, scale, gaps)

    def probability(self, thresholds: Thresholds) -> Floats:
        chance = self._stretched_probability(thresholds)
        if self.gaps:
            cells = self.gaps.cells
            in_gaps = Thresholds(
                np.broadcast_to(thresholds.value, cells.shape)[cells],
                np.broadcast_to(thresholds.high, cells.shape)[cells],
            )
            record, model = in_gaps.probability(self.gaps.forecast), chance[cells]
            # The heavier of the two tails, which ends at the model's median.
            chance[cells] = np.where(
                thresholds.crossed(self.forecast.median)[cells],
                np.minimum(model, np.maximum(record, 0.5)),
                np.maximum(model, np.minimum(record, 0.5)),
            )
        return chance

    def _stretched_probability(self, thresholds: Thresholds) -> Floats:
        median, value = self.forecast.median, thresholds.value
        shifted = np.where(self.scale == 1, value, median + (value - median) / self.scale)
        raw = thresholds._replace(value=shifted).probability(self.forecast)
        # The central probability that reaches `value`, rescaled inside and outside the interval.
        central = np.abs(2 * raw - 1)
        inside = central * self.level / self.raw_level
        outside = 1 - (1 - central) * (1 - self.level) / (1 - self.raw_level)
        return 0.5 + np.sign(raw - 0.5) * np.where(central <= self.raw_level, inside, outside) / 2


def adaptive(
    forecast: Forecast, level: float, truth: Floats, origins: Ints, horizons: Sequence[int]
) -> Calibrated:
    """Adaptive conformal intervals (Gibbs and Candès, 2021), tracking the log of a scale factor.

    Each miss widens later intervals and each hit narrows them, once its horizon has passed.
    """
    raw = forecast.interval(level)
    with np.errstate(divide="ignore"):
        needed = np.log(_scale_needed(forecast, raw, truth))
    # The slack keeps a reading on the interval's end from counting as a miss.
    needed = np.moveaxis(needed - 1e-9, 0, -1).copy()
    scale = np.empty(needed.shape)
    for h, horizon in enumerate(horizons):
        matured = np.searchsorted(origins + horizon, origins, side="right")
        counts = matured.tolist()
        for target, cell in enumerate(needed[h]):
            scale[h, target] = _track(cell.tolist(), counts, 1 - level)[matured]
    return Calibrated(forecast, level, raw, level, np.exp(np.moveaxis(scale, -1, 0), order="C"))


def _track(needed: list[float], matured: list[int], miss_rate: float) -> Floats:
    """The log scale once 0, 1, 2... origins have matured. Origin k used that after `matured[k]`."""
    lowest, highest = map(log, SCALE_LIMITS)
    after_miss, after_hit = LEARNING_RATE * (1 - miss_rate), LEARNING_RATE * -miss_rate
    current, path = 0.0, [0.0]
    for need, known in zip(needed, matured, strict=True):
        if need <= path[known]:
            current += after_hit
            current = lowest if current < lowest else current
        elif need > path[known]:  # NaN is neither
            current += after_miss
            current = highest if current > highest else current
        path.append(current)
    return np.fromiter(path, float, len(path))


def confidence_level(
    forecast: Forecast, level: float, validation: Forecast, truth: Floats
) -> Calibrated:
    """Ehmimed et al., 4.2: use the nominal level that reached the coverage on validation."""
    known = np.nan_to_num(truth)
    above, below = 1 - validation.cdf(known), validation.cdf(np.nextafter(known, -np.inf))
    needed = np.where(np.isnan(truth), np.nan, 2 * np.maximum(above, below) - 1)
    raw_level = _enough(needed, level, otherwise=level).clip(*LEVEL_LIMITS)
    return Calibrated(forecast, level, forecast.interval(raw_level), raw_level)


def scale_factor(
    forecast: Forecast, level: float, validation: Forecast, truth: Floats
) -> Calibrated:
    """Ehmimed et al., 4.2: widen by the factor that reached the coverage on validation."""
    needed = _scale_needed(validation, validation.interval(level), truth)
    scale = _enough(needed, level, otherwise=1.0).clip(*SCALE_LIMITS)
    return Calibrated(forecast, level, forecast.interval(level), level, scale)


def uncalibrated(forecast: Forecast, level: float) -> Calibrated:
    return Calibrated(forecast, level, forecast.interval(level), level)


STATIC = {"confidence-level": confidence_level, "scale-factor": scale_factor}


def _scale_needed(forecast: Forecast, interval: Interval, truth: Floats) -> Floats:
    """The stretch about the median at which the interval would just hold the truth."""
    error = truth - forecast.median
    room = np.where(error > 0, interval.upper, interval.lower) - forecast.median
    return np.where(np.abs(error) < 1e-9, 0, np.abs(error) / np.maximum(np.abs(room), 1e-30))


def _enough(needed: Floats, level: float, otherwise: float) -> Floats:
    """The least value that serves `level` of each horizon's and target's cases."""
    needed = np.where(np.isnan(needed).all(0), otherwise, needed)
    return np.nanquantile(needed, level, axis=0, method="inverted_cdf")
