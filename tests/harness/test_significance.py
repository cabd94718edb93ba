import numpy as np
import pytest
from scipy import signal, stats
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar
from statsmodels.stats.multitest import multipletests

from wqbench.evaluation.ranking.base import pairs_table, skill_table
from wqbench.evaluation.significance.outcome import false_discovery_rates, holm
from wqbench.evaluation.significance.paired import corrected_t, mcnemar, wilcoxon
from wqbench.evaluation.significance.serial import DieboldMariano, Span
from wqbench.tasks.forecasting.evidence import days_covered


def autoregressive(rng, correlation, shape):
    """Stationary rows with unit variance."""
    shocks = rng.normal(size=shape)
    shocks[..., 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], shocks)


def rejections(differences, span):
    tests = (DieboldMariano({"a": row, "b": 0 * row}, span)("a", "b") for row in differences)
    return np.mean([test.p_value < 0.05 for test in tests])


def excludes_zero(low, high):
    return (low > 0) | (high < 0)


@pytest.mark.parametrize(("memory", "share"), [(0, 0), (0.97, 0.2), (0.995, 0.3)])
@pytest.mark.parametrize(("hours", "stride"), [(2900, 1), (2900, 5), (14_580, 24)])
def test_equal_models_are_seldom_called_different_under_a_slow_drift(hours, stride, memory, share):
    rng, shape = np.random.default_rng(0), (1000, hours // stride)
    drift = autoregressive(rng, memory**stride, shape)
    differences = np.sqrt(share) * drift + np.sqrt(1 - share) * rng.normal(size=shape)
    assert 0.02 < rejections(differences, Span(hours / 24, shape[1])) <= 0.10


def test_overlapping_forecasts_of_monthly_data_do_not_fool_the_test():
    errors = np.random.default_rng(0).normal(size=(1000, 126))
    seven_months = np.lib.stride_tricks.sliding_window_view(errors, 7, axis=1).sum(-1)
    assert rejections(seven_months, Span(120 * 30.4, 120, horizon_days=7 * 30.4)) <= 0.08


def test_a_lead_of_three_standard_errors_is_mostly_found():
    differences = np.random.default_rng(0).normal(3 / np.sqrt(600), 1, (2000, 600))
    assert rejections(differences, Span(600, 600)) >= 0.75


@pytest.mark.parametrize(
    ("days", "covered"),
    [
        (np.arange(96 * 30) / 96, 30),
        (np.arange(0, 2400, 5) / 24, 100),
        (np.arange(40) * 30.0, 1200),
        (np.r_[0:10, 400:410], 26),
        (np.r_[0:28, 100:128, 300:328], 96),
    ],
)
def test_time_is_counted_in_days_without_the_long_gaps(days, covered):
    assert days_covered(days) == pytest.approx(covered)


@pytest.mark.parametrize("span", [Span(59, 5000), Span(400, 19), Span(200, 200, horizon_days=30)])
def test_too_short_a_span_is_not_tested(span):
    found = DieboldMariano({"a": np.arange(200.0), "b": np.zeros(200)}, span)("a", "b")
    assert np.isnan([found.p_value, *found.interval(0.05)]).all()


@pytest.mark.parametrize("seed", range(5))
def test_each_interval_excludes_zero_exactly_when_its_p_value_rejects(seed):
    rows = autoregressive(np.random.default_rng(seed), 0.5, (12, 400))
    losses = {f"m{k}": 1 + row / 10 - k / 120 for k, row in enumerate(rows)}
    compare = DieboldMariano(losses, Span(400, 400))
    pairs = pairs_table(list(losses), "test", compare, 0.05)
    plain, adjusted = pairs["p_value"] < 0.05, pairs["p_adjusted"] < 0.05
    assert 0 < adjusted.sum() < plain.sum() < len(pairs)
    assert excludes_zero(pairs["ci_low"], pairs["ci_high"]).equals(plain)
    assert excludes_zero(pairs["ci_low_adjusted"], pairs["ci_high_adjusted"]).equals(adjusted)
    skill = skill_table(losses, "m0", compare, pairs, 0.05).drop("m0")
    clear = excludes_zero(skill["skill_low"], skill["skill_high"])
    assert clear.tolist() == adjusted[pairs["model_a"] == "m0"].tolist()


def test_identical_models_do_not_differ():
    found = DieboldMariano({"a": np.ones(99), "b": np.ones(99)}, Span(99, 99))("a", "b")
    assert (found.difference, found.p_value, found.interval(0.05)) == (0, 1, (0, 0))


def test_the_interval_covers_the_true_skill():
    rng, covered = np.random.default_rng(2), []
    for _ in range(300):
        weather, own, other = np.exp(0.5 * autoregressive(rng, 0.8, (3, 2000)))
        base = weather * other
        losses = {"own": 0.7 * weather * own / base.mean(), "base": base / base.mean()}
        low, high = DieboldMariano(losses, Span(83, 2000))("base", "own").interval(0.05)
        covered.append(low <= 0.3 <= high)
    assert np.mean(covered) > 0.92


def test_holm_agrees_with_statsmodels_and_skips_tests_that_were_not_made():
    p_values = np.random.default_rng(3).random(30) ** 4
    expected = multipletests(p_values, method="holm")[1]
    np.testing.assert_allclose(holm([np.nan, *p_values]), [np.nan, *expected])


def test_the_corrected_t_test_inflates_the_plain_one():
    differences = np.random.default_rng(4).normal(0.3, 1, 15)
    plain, ours = stats.ttest_1samp(differences, 0), corrected_t(differences, 0)
    assert ours.p_value == pytest.approx(plain.pvalue)
    assert ours.interval(0.05) == pytest.approx(tuple(plain.confidence_interval()))
    inflated = 2 * stats.t.sf(abs(plain.statistic) / np.sqrt(1 + 15 / 4), 14)
    assert corrected_t(differences, 1 / 4).p_value == pytest.approx(inflated)


def test_mcnemar_agrees_with_statsmodels():
    differences = np.repeat([1.0, -1.0, 0.0], [21, 9, 70])
    expected = reference_mcnemar([[40, 21], [9, 30]], exact=True).pvalue
    assert mcnemar(differences).p_value == pytest.approx(expected)


def test_mcnemars_interval_agrees_with_its_test_and_holds_the_difference():
    for worse, better in np.ndindex(16, 16):
        found = mcnemar(np.repeat([1.0, -1.0, 0.0], [worse, better, 30 - worse - better]))
        low, high = found.interval(0.05)
        assert excludes_zero(low, high) == (found.p_value < 0.05)
        assert low < found.difference < high


def test_the_paper_test_brackets_the_mean_improvement():
    found = wilcoxon(np.random.default_rng(5).normal(1, 1, 400))
    assert found.p_value < 1e-6
    assert np.ptp(found.interval(0.05)) == pytest.approx(2 * 1.96 / 20, rel=0.15)


def test_separate_windows_with_a_luck_of_their_own_are_seldom_called_different():
    rng, span = np.random.default_rng(0), Span(84, 402, 1, most_terms=2)
    found = 0
    for _ in range(1000):
        difference = np.repeat(rng.normal(0, 0.5, 3), 134) + rng.normal(size=402)
        found += (
            DieboldMariano({"a": difference, "b": 0 * difference}, span)("a", "b").p_value < 0.05
        )
    assert found <= 80


def test_false_discovery_rates_are_scipys():
    p_values = np.random.default_rng(0).random(20) ** 4
    found = false_discovery_rates([*p_values, np.nan])
    np.testing.assert_allclose(found, [*stats.false_discovery_control(p_values), np.nan])
