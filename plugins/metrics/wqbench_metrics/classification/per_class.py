"""Scores that set one class against the rest."""

from abc import abstractmethod

import numpy as np

from wqbench import Bools, ClassCases, Floats, Metric


class PerClassMetric(Metric):
    """Of two classes, the positive one's score. Of more, the mean over classes (macro average)."""

    def per_case(self, cases: ClassCases) -> Floats:
        return cases.forecast.probabilities

    def aggregate(self, values: Floats, truth: Floats) -> float:
        count = values.shape[1]
        classes = [1] if count == 2 else range(count)
        scores = np.array([self.of_class(values[:, k], truth == k) for k in classes])
        defined = scores[~np.isnan(scores)]
        return float(defined.mean()) if len(defined) else np.nan

    @abstractmethod
    def of_class(self, stated: Floats, actual: Bools, /) -> float:
        """Score the class's column of `per_case`. NaN leaves the class out of the mean."""
