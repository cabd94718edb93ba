"""Scores in min-max units, as the GH-MDN paper reports them."""

import numpy as np

from wqbench import Floats, ForecastCases
from wqbench_metrics.forecasting.intervals import CalibratedWidth, Width
from wqbench_metrics.forecasting.proper import Crps


def _scaled(values: Floats, cases: ForecastCases) -> Floats:
    return values / np.where(cases.training_range > 0, cases.training_range, np.nan)


class ScaledCrps(Crps):
    def per_case(self, cases: ForecastCases) -> Floats:
        return _scaled(super().per_case(cases), cases)


class ScaledWidth(Width):
    def per_case(self, cases: ForecastCases) -> Floats:
        return _scaled(super().per_case(cases), cases)


class ScaledCalibratedWidth(CalibratedWidth):
    def per_case(self, cases: ForecastCases) -> Floats:
        return _scaled(super().per_case(cases), cases)
