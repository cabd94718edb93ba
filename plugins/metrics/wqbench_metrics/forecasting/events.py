"""Scores of extremes.

Those restricted to observed storms reward a model that always cries storm (Lerch et al., 2017),
so they are diagnostics. The first two are proper.
"""

import numpy as np

from wqbench import Floats, ForecastCases, Metric
from wqbench_metrics.forecasting.intervals import Coverage

DISTANCES = 2.0 ** np.arange(-7, 10)  # from the threshold, in widths of the interval
NEGLIGIBLE = 1e-7  # a tail probability whose square adds nothing


class TailCrps(Metric):
    """The CRPS integral taken only beyond the event threshold (Gneiting and Ranjan, 2011).

    With the reading y moved to the threshold t unless it is an event, that is
    CRPS(y) - CRPS(t) + the integral of the squared tail probability beyond t.
    """

    def per_case(self, cases: ForecastCases) -> Floats:
        forecast, threshold = cases.forecast, np.broadcast_to(cases.events.value, cases.truth.shape)
        at_threshold = forecast.crps(threshold)
        median_is_event = cases.events.crossed(forecast.median)
        # Only the side without the median is integrated numerically. The two sum to CRPS(t).
        thin_side = _squared_tail(cases, upward=cases.events.high != median_is_event)
        beyond = np.where(median_is_event, at_threshold - thin_side, thin_side)
        return beyond + np.where(cases.events.crossed(cases.truth), cases.crps - at_threshold, 0)


def _squared_tail(cases: ForecastCases, upward: Floats) -> Floats:
    """The trapezoid rule in the log of the distance, which spans narrow and wide tails alike."""
    if not cases.forecast.is_distribution:
        return np.zeros(cases.truth.shape)
    width = np.maximum(cases.interval.upper - cases.interval.lower, cases.resolution / 10)
    direction = np.where(upward, width, -width)
    weights = DISTANCES * np.log(2)
    weights[0] *= 2  # it stands for all the smaller distances too
    total = np.zeros(width.size)
    forecast, cells = cases.forecast, np.arange(width.size).reshape(width.shape)
    threshold = np.broadcast_to(cases.events.value, width.shape).copy()
    for distance, weight in zip(DISTANCES, weights, strict=True):
        below = forecast.cdf(threshold + direction * distance)
        tail = np.where(upward, 1 - below, below)
        total[cells] += weight * tail**2
        left = tail > NEGLIGIBLE
        if not left.any():
            break
        if left.mean() < 0.75:  # leaving cells out costs about as much as one cdf
            forecast, cells = forecast.cells(left), cells[left]
            threshold, direction, upward = threshold[left], direction[left], upward[left]
    return total.reshape(width.shape) * width


class Brier(Metric):
    def per_case(self, cases: ForecastCases) -> Floats:
        return (cases.events.probability(cases.forecast) - cases.events.crossed(cases.truth)) ** 2


class StormCoverage(Coverage):
    def per_case(self, cases: ForecastCases) -> Floats:
        return np.where(cases.storm, super().per_case(cases), np.nan)


class CalmCoverage(Coverage):
    def per_case(self, cases: ForecastCases) -> Floats:
        return np.where(cases.storm, np.nan, super().per_case(cases))


class StormCrps(Metric):
    better = None

    def per_case(self, cases: ForecastCases) -> Floats:
        return np.where(cases.storm, cases.crps, np.nan)
