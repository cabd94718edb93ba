"""Scores of extremes.

Those restricted to observed storms reward a model that always cries storm (Lerch et al., 2017),
so they are diagnostics. The first two are proper.
"""

import numpy as np

from wqbench import Floats, Forecast, ForecastCases, Metric
from wqbench_metrics.forecasting.intervals import Coverage

DISTANCES = 2.0 ** np.arange(-7, 10)  # from the threshold, in widths of the interval
NEGLIGIBLE = 1e-7  # a tail probability whose square adds nothing


class TailCrps(Metric):
    """The CRPS integral taken only beyond the event threshold (Gneiting and Ranjan, 2011).

    With the reading y moved to the threshold t unless it is an event, that is
    CRPS(y) - CRPS(t) + the integral of the squared tail probability beyond t.
    """

    def per_case(self, cases: ForecastCases) -> Floats:
        # All but the last term are the same for equal forecasts, and are slow to work out.
        distinct, places = cases.forecast.distinct()
        width = np.maximum(cases.interval.upper - cases.interval.lower, cases.resolution / 10)
        median_is_event = cases.events.crossed(cases.forecast.median)
        # Only the side without the median is integrated numerically. The two sum to CRPS(t).
        outward = np.where(cases.events.high != median_is_event, width, -width)[distinct]
        forecast = cases.forecast.cells(distinct)
        threshold = np.broadcast_to(cases.events.value, distinct.shape)[distinct]
        at_threshold = forecast.crps(threshold)[places]
        thin_side = _squared_tail(forecast, threshold, outward)[places]
        beyond = np.where(median_is_event, at_threshold - thin_side, thin_side)
        return beyond + np.where(cases.events.crossed(cases.truth), cases.crps - at_threshold, 0)


def _squared_tail(forecast: Forecast, threshold: Floats, outward: Floats) -> Floats:
    """The trapezoid rule in the log of the distance, which spans narrow and wide tails alike.

    `outward` is the unit of distance, and is negative for the tail below the threshold.
    """
    total, cells = np.zeros(len(threshold)), np.arange(len(threshold))
    if not forecast.is_distribution:
        return total
    width, weights = np.abs(outward), DISTANCES * np.log(2)
    weights[0] *= 2  # it stands for all the smaller distances too
    for distance, weight in zip(DISTANCES, weights, strict=True):
        below = forecast.cdf(threshold + outward * distance)
        tail = np.where(outward > 0, 1 - below, below)
        total[cells] += weight * tail**2
        left = tail > NEGLIGIBLE
        if not left.any():
            break
        if left.mean() < 0.5:  # leaving cells out costs more than one cdf
            forecast, cells = forecast.cells(left), cells[left]
            threshold, outward = threshold[left], outward[left]
    return total * width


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
