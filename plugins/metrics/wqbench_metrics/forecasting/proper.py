"""Proper scores of the whole distribution (Gneiting and Raftery, 2007)."""

import numpy as np

from wqbench import Floats, ForecastCases, Metric

LEAST_PROBABILITY = 1e-12  # keeps one impossible reading from making the mean infinite


class Crps(Metric):
    def per_case(self, cases: ForecastCases) -> Floats:
        return cases.crps


class LogScore(Metric):
    """-log P(reading ± half the sensor's resolution). A spike on a repeated value cannot win it."""

    needs_distribution = True

    def per_case(self, cases: ForecastCases) -> Floats:
        probability = cases.truth_cdf.upper - cases.truth_cdf.lower
        return -np.log(np.maximum(probability, LEAST_PROBABILITY))


class IntervalScore(Metric):
    """(upper - lower) + 2 / α × the distance by which the reading lies outside."""

    needs_distribution = True

    def per_case(self, cases: ForecastCases) -> Floats:
        lower, upper = cases.interval
        outside = np.abs(cases.truth - cases.truth.clip(lower, upper))
        return upper - lower + 2 / (1 - cases.level) * outside
