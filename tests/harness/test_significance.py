import numpy as np
import pytest
from scipy import signal, stats
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar
from statsmodels.stats.multitest import multipletests

from wqbench.evaluation.significance.outcome import holm
from wqbench.evaluation.significance.paired import corrected_t, mcnemar, wilcoxon
from wqbench.evaluation.significance.serial import diebold_mariano, skill_interval


def autoregressive(rng, correlation, shape):
    """Rows with unit variance, after a burn-in."""
    noise = rng.normal(size=(*shape[:-1], shape[-1] + 200)) * np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise)[..., 200:]


def rejections(correlation, advantage, simulations):
    losses = autoregressive(np.random.default_rng(0), correlation, (simulations, 2, 2000))
    losses[:, 1] += advantage
    return np.mean([next(diebold_mariano(pair, 0.05)).p_value < 0.05 for pair in losses])


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_equal_models_are_seldom_called_different(correlation):
    assert 0.02 < rejections(correlation, advantage=0, simulations=2000) <= 0.10


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_a_clearly_better_model_is_found(correlation):
    assert rejections(correlation, advantage=0.6, simulations=200) > 0.95


def test_the_interval_excludes_zero_exactly_when_the_test_rejects():
    losses = (
        autoregressive(np.random.default_rng(1), 0.5, (12, 400)) + np.linspace(0, 0.5, 12)[:, None]
    )
    results = list(diebold_mariano(losses, 0.05))
    rejected = [found.p_value < 0.05 for found in results]
    assert rejected == [found.ci_low > 0 or found.ci_high < 0 for found in results]
    assert 0 < sum(rejected) < len(results)


def test_identical_models_do_not_differ():
    assert next(diebold_mariano(np.ones((2, 50)), 0.05)) == (0, 0, 0, 1)


def test_the_skill_interval_covers_the_true_skill():
    rng, covered = np.random.default_rng(2), []
    for _ in range(150):
        weather, own, other = np.exp(0.5 * autoregressive(rng, 0.8, (3, 2, 2000))).swapaxes(1, 2)
        low, high = skill_interval(0.7 * weather * own, weather * other, 0.05)
        covered.append(low <= 0.3 <= high)
    assert np.mean(covered) > 0.88


def test_holm_agrees_with_statsmodels():
    p_values = np.random.default_rng(3).random(30) ** 4
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])


def test_the_corrected_t_test_inflates_the_plain_one():
    differences = np.random.default_rng(4).normal(0.3, 1, 15)
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_t(differences, 0, 0.05).p_value == pytest.approx(plain.pvalue)
    inflated = 2 * stats.t.sf(abs(plain.statistic) / np.sqrt(1 + 15 / 4), 14)
    assert corrected_t(differences, 1 / 4, 0.05).p_value == pytest.approx(inflated)


def test_mcnemar_agrees_with_statsmodels():
    differences = np.repeat([1.0, -1.0, 0.0], [21, 9, 70])
    expected = reference_mcnemar([[40, 21], [9, 30]], exact=True).pvalue
    assert mcnemar(differences, 0.05).p_value == pytest.approx(expected)


def test_the_paper_test_brackets_the_mean_improvement():
    differences = np.random.default_rng(5).normal(1, 1, 400)
    found = wilcoxon(differences, 0.05)
    assert found.p_value < 1e-6
    assert found.ci_high - found.ci_low == pytest.approx(2 * 1.96 / 20, rel=0.15)


def test_the_skill_interval_holds_its_level_on_few_origins_and_is_not_given_on_fewer():
    losses = np.random.default_rng(6).normal(10, 1, (1000, 2, 8, 1))
    ends = np.array([skill_interval(own, other, 0.05) for own, other in losses])
    assert np.mean((ends[:, 0] < 0) & (ends[:, 1] > 0)) > 0.93
    assert np.isnan(skill_interval(*losses[0, :, :7], 0.05)).all()
