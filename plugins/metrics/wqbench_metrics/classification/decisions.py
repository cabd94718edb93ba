"""Scores of the call: the most probable class, or the first of several that tie."""

from abc import abstractmethod

import numpy as np

from wqbench import Bools, ClassCases, Floats, Ints, Metric
from wqbench_metrics.classification.per_class import PerClassMetric


def _calls(cases: ClassCases) -> Ints:
    return cases.forecast.probabilities.argmax(1)


class Accuracy(Metric):
    """(TP + TN) / all (Guo, equation 15)."""

    better = "higher"

    def per_case(self, cases: ClassCases) -> Floats:
        return (_calls(cases) == cases.truth).astype(float)


class UnsafeCalledSafe(Metric):
    """Of the samples that are not in the safe class, the share called safe."""

    def per_case(self, cases: ClassCases) -> Floats:
        if cases.safe is None:
            return np.full(len(cases.truth), np.nan)
        return np.where(cases.truth == cases.safe, np.nan, _calls(cases) == cases.safe)


class HitRate(PerClassMetric):
    """A class's true positives over some count. It is 0 where that count is."""

    better = "higher"

    def per_case(self, cases: ClassCases) -> Floats:
        return np.equal.outer(_calls(cases), range(cases.forecast.shape[1])).astype(float)

    def of_class(self, stated: Floats, actual: Bools) -> float:
        if not (stated.any() or actual.any()):
            return np.nan
        total = self.total(float(stated.sum()), float(actual.sum()))
        return float(stated[actual].sum() / total) if total else 0.0

    @abstractmethod
    def total(self, called: float, actual: float, /) -> float:
        """The denominator, given how many samples were called the class and how many are in it."""


class Precision(HitRate):
    """TP / (TP + FP) (Guo, equation 16)."""

    def total(self, called: float, actual: float) -> float:
        return called


class Recall(HitRate):
    """TP / (TP + FN) (Guo, equation 17)."""

    def total(self, called: float, actual: float) -> float:
        return actual


class F1(HitRate):
    """2 TP / (2 TP + FP + FN): the harmonic mean of precision and recall (Guo, equation 18)."""

    def total(self, called: float, actual: float) -> float:
        return (called + actual) / 2
