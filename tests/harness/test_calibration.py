import numpy as np
import pytest

from wqbench import MixtureForecast, SampleForecast, Thresholds
from wqbench.tasks.forecasting import calibration

HORIZONS = (1, 6, 24)


def problem(count, sd, seed=0):
    """Standard normal forecasts of a truth whose spread is `sd`."""
    shape = (count, len(HORIZONS), 1)
    truth = np.random.default_rng(seed).normal(size=shape) * np.reshape(sd, (-1, 1, 1))
    return MixtureForecast.normal(np.zeros(shape), 1.0), truth


def adaptive(forecast, truth, stride=1):
    return calibration.adaptive(forecast, 0.95, truth, stride * np.arange(len(truth)), HORIZONS)


@pytest.mark.parametrize("sd", [0.7, 1, 2, np.repeat([1, 3, 1.5], 1000)])
def test_adaptive_intervals_reach_their_coverage(sd):
    forecast, truth = problem(3000, sd)
    coverage = adaptive(forecast, truth).interval().covers(truth).mean(0)
    np.testing.assert_allclose(coverage, 0.95, atol=0.01)


@pytest.mark.parametrize("stride", [1, 5])
def test_an_error_is_used_exactly_when_its_horizon_has_passed(stride):
    forecast, truth = problem(200, 1e-3)
    corrupted = truth.copy()
    corrupted[100] = 1e6
    before, after = (
        adaptive(forecast, y, stride).interval().upper
        for y in (truth * 1e3, truth * 1e3 + corrupted)
    )
    first_change = (before != after)[..., 0].argmax(0)
    assert first_change.tolist() == [100 + -(-horizon // stride) for horizon in HORIZONS]


def test_intervals_stay_finite_when_every_forecast_misses():
    forecast, truth = problem(3000, 1e12)
    truth[::7] = np.nan
    assert np.isfinite(adaptive(forecast, truth).interval()).all()


@pytest.mark.parametrize("method", calibration.STATIC)
@pytest.mark.parametrize("sd", [0.5, 1.5])
def test_static_methods_recover_the_true_interval(method, sd):
    (forecast, _), (validation, truth) = problem(10, sd), problem(20_000, sd)
    upper = calibration.STATIC[method](forecast, 0.95, validation, truth).interval().upper
    np.testing.assert_allclose(upper, 1.96 * sd, rtol=0.03)


@pytest.mark.parametrize("method", [*calibration.STATIC, "adaptive"])
def test_probabilities_agree_with_the_calibrated_intervals(method):
    forecast, truth = problem(500, 1.5)
    if method == "adaptive":
        calibrated = adaptive(forecast, truth)
    else:
        calibrated = calibration.STATIC[method](forecast, 0.95, forecast, truth)
    lower, upper = calibrated.interval()
    np.testing.assert_allclose(calibrated.probability(Thresholds(upper, np.True_)), 0.025)
    np.testing.assert_allclose(calibrated.probability(Thresholds(lower, np.False_)), 0.025)
    inner = calibrated.latest(0.5).interval()
    above = Thresholds(inner.upper, np.True_)
    np.testing.assert_allclose(calibrated.latest(0.95).probability(above), 0.25)


def test_a_repeated_reading_on_the_threshold_is_no_event_after_stretching():
    forecast = SampleForecast(np.reshape([6.9, *[7.0] * 8, 7.1], (1, 1, 1, 10)))
    stretched = calibration.Calibrated(forecast, 0.95, forecast.interval(0.95), 0.95, scale=3.0)
    for high in (np.True_, np.False_):
        assert stretched.probability(Thresholds(np.array([7.0]), high)) == pytest.approx(0.1)
