"""Tests on paired scores of folds or samples."""

import numpy as np
from scipy.special import bdtr, betaincinv

from wqbench.core.arrays import Floats
from wqbench.evaluation.significance.outcome import Difference, student

RESAMPLES = 2000


def corrected_t(differences: Floats, test_over_train: float) -> Difference:
    """The t-test of per-fold differences, widened for shared training rows (Nadeau-Bengio, 2003).

    With `test_over_train` at 0 it is the plain paired t-test.
    """
    count = len(differences)
    variance = differences.var(ddof=1) * (1 / count + test_over_train) if count > 1 else np.nan
    return student(float(differences.mean()), float(np.sqrt(variance)), count - 1)


def mcnemar(differences: Floats) -> Difference:
    """The exact binomial test on the samples that only one of two classifiers gets wrong.

    The difference is the share of such samples times their net lean to one side. Its interval
    multiplies the exact intervals of the two, so it holds zero unless the test rejects.
    """
    worse, better = round(differences.clip(min=0).sum()), round(-differences.clip(max=0).sum())
    disputed = worse + better

    def interval(alpha: float) -> tuple[float, float]:
        lean = 2 * _clopper_pearson(worse, disputed, alpha) - 1
        ends = np.outer(lean, _clopper_pearson(disputed, len(differences), alpha))
        return float(ends.min()), float(ends.max())

    tail = bdtr(min(worse, better), disputed, 0.5) if disputed else 1.0
    return Difference(float(differences.mean()), min(1.0, 2 * float(tail)), interval)


def _clopper_pearson(hits: int, trials: int, alpha: float) -> Floats:
    """The exact interval of a binomial proportion."""
    misses = trials - hits
    low = betaincinv(hits, misses + 1, alpha / 2) if hits else 0.0
    high = betaincinv(hits + 1, misses, 1 - alpha / 2) if misses > 0 else 1.0
    return np.array([low, high])


def wilcoxon(differences: Floats) -> Difference:
    """The signed-rank test with a bootstrap interval. Both take the pairs to be independent."""
    from scipy import stats

    means = np.random.default_rng(0).choice(differences, (RESAMPLES, len(differences))).mean(1)

    def interval(alpha: float) -> tuple[float, float]:
        low, high = np.quantile(means, [alpha / 2, 1 - alpha / 2])
        return float(low), float(high)

    p_value = stats.wilcoxon(differences).pvalue if differences.any() else 1.0
    return Difference(float(differences.mean()), float(p_value), interval)
