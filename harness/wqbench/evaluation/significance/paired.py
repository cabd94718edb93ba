"""Tests on paired scores of folds or samples."""

import numpy as np
from scipy.special import bdtr

from wqbench.core.arrays import Floats
from wqbench.evaluation.significance.outcome import Difference, student
from wqbench.evaluation.significance.serial import RESAMPLES


def corrected_t(differences: Floats, test_over_train: float, alpha: float) -> Difference:
    """The t-test of per-fold differences, widened for shared training rows (Nadeau-Bengio, 2003).

    With `test_over_train` at 0 it is the plain paired t-test.
    """
    count = len(differences)
    variance = differences.var(ddof=1) * (1 / count + test_over_train) if count > 1 else np.nan
    return student(float(differences.mean()), float(np.sqrt(variance)), count - 1, alpha)


def mcnemar(differences: Floats, alpha: float) -> Difference:
    """The exact binomial test on the samples that only one of two classifiers gets wrong."""
    worse, better = round(differences.clip(min=0).sum()), round(-differences.clip(max=0).sum())
    tail = bdtr(min(worse, better), worse + better, 0.5) if worse + better else 1.0
    return corrected_t(differences, 0, alpha)._replace(p_value=min(1.0, 2 * float(tail)))


def wilcoxon(differences: Floats, alpha: float) -> Difference:
    """The signed-rank test with a bootstrap interval. Both take the pairs to be independent."""
    from scipy import stats

    means = np.random.default_rng(0).choice(differences, (RESAMPLES, len(differences))).mean(1)
    low, high = np.quantile(means, [alpha / 2, 1 - alpha / 2])
    p_value = stats.wilcoxon(differences).pvalue if differences.any() else 1.0
    return Difference(float(differences.mean()), float(low), float(high), float(p_value))
