"""Scores of the probabilities themselves."""

import numpy as np

from wqbench import Bools, ClassCases, Floats, Metric
from wqbench_metrics.classification.per_class import PerClassMetric

BINS = 10


def _of_true_class(cases: ClassCases) -> Floats:
    return cases.forecast.probabilities[np.arange(len(cases.truth)), cases.truth]


class LogLoss(Metric):
    """-ln p(true class). A probability of 0 counts as 2.2e-16, as in scikit-learn."""

    def per_case(self, cases: ClassCases) -> Floats:
        return -np.log(_of_true_class(cases).clip(np.finfo(float).eps, 1))


class Brier(Metric):
    """The sum over classes of (p - outcome)² (Brier, 1950), halved for two classes as is usual."""

    def per_case(self, cases: ClassCases) -> Floats:
        count = cases.forecast.shape[1]
        errors = cases.forecast.probabilities - np.equal.outer(cases.truth, range(count))
        return np.square(errors).sum(1) / (2 if count == 2 else 1)


class RocAuc(PerClassMetric):
    """The chance that a member of the class is rated above a non-member. A tie counts half."""

    better = "higher"

    def of_class(self, stated: Floats, actual: Bools) -> float:
        members, others = stated[actual], np.sort(stated[~actual])
        if not (len(members) and len(others)):
            return np.nan
        beaten = others.searchsorted(members, "left") + others.searchsorted(members, "right")
        return float(beaten.mean() / (2 * len(others)))


class CalibrationError(PerClassMetric):
    """|mean probability - observed frequency| in ten equal bins, weighted by their samples."""

    def of_class(self, stated: Floats, actual: Bools) -> float:
        bins = np.linspace(0, 1, BINS + 1)[1:-1].searchsorted(stated)
        return float(np.abs(np.bincount(bins, stated - actual)).sum() / len(stated))
