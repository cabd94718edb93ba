"""Scores of a single value: the median for absolute error, and the mean for the rest."""

import math

import numpy as np

from wqbench import Floats, ForecastCases, Metric


class Mae(Metric):
    def per_case(self, cases: ForecastCases) -> Floats:
        return np.abs(cases.forecast.median - cases.truth)


class Bias(Metric):
    better = None

    def per_case(self, cases: ForecastCases) -> Floats:
        return cases.forecast.mean() - cases.truth


class Rmse(Metric):
    def per_case(self, cases: ForecastCases) -> Floats:
        return (cases.forecast.mean() - cases.truth) ** 2

    def aggregate(self, values: Floats, truth: Floats) -> float:
        return float(np.sqrt(values.mean()))


class Nse(Rmse):
    """1 - mean squared error / variance of the readings (Nash and Sutcliffe, 1970)."""

    better = "higher"

    def aggregate(self, values: Floats, truth: Floats) -> float:
        return float(1 - values.mean() / truth.var()) if np.ptp(truth) else np.nan


class Kge(Metric):
    """1 - distance of (correlation, ratio of sds, ratio of means) from 1 (Gupta et al., 2009)."""

    better = "higher"

    def per_case(self, cases: ForecastCases) -> Floats:
        return cases.forecast.mean()

    def aggregate(self, values: Floats, truth: Floats) -> float:
        if not (np.ptp(truth) and truth.mean()):
            return np.nan
        covariance = np.mean((values - values.mean()) * (truth - truth.mean()))
        spread, true_spread = values.std(), truth.std()
        correlation = covariance / (spread * true_spread) if np.ptp(values) else 0
        ratios = spread / true_spread, values.mean() / truth.mean()
        return 1 - math.dist((correlation, *ratios), (1, 1, 1))
