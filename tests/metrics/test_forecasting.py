import numpy as np
import pytest
import scoringrules as sr
from scipy import stats
from sklearn import metrics as sk

from wqbench import ForecastCases, MixtureForecast, PointForecast, QuantileForecast, Thresholds
from wqbench.plugins.discovery import discover

RNG = np.random.default_rng(0)
MEAN = RNG.normal(10, 2, (300, 1, 1))
TRUTH = MEAN + RNG.normal(0.2, 1, MEAN.shape)
NORMAL = MixtureForecast.normal(MEAN, 1.0)


def cases(forecast=NORMAL, truth=TRUTH, high=True, threshold=12.0, resolution=0.1):
    return ForecastCases(
        truth=truth,
        forecast=forecast,
        level=0.9,
        interval=forecast.interval(0.9),
        calibrated_interval=forecast.interval(0.99),
        resolution=np.array([resolution]),
        training_range=np.array([4.0]),
        events=Thresholds(np.array([threshold]), np.array([high])),
        storm=truth > 12,
    )


def metric(name):
    return discover().find("metric", name, "forecasting").load()()


def score(name, given):
    values = metric(name).per_case(given)
    counted = ~np.isnan(values)
    return metric(name).aggregate(values[counted], given.truth[counted])


def independent_scores():
    y, mean, z = TRUTH.ravel(), MEAN.ravel(), stats.norm.ppf(0.95)
    crps, inside = sr.crps_normal(y, mean, 1), np.abs(y - mean) <= z
    ratios = [stats.pearsonr(y, mean)[0], mean.std() / y.std(), mean.mean() / y.mean()]
    return {
        "crps": crps.mean(),
        "mae": sk.mean_absolute_error(y, mean),
        "rmse": sk.root_mean_squared_error(y, mean),
        "bias": mean.mean() - y.mean(),
        "nse": sk.r2_score(y, mean),
        "kge": 1 - np.sqrt(sum((ratio - 1) ** 2 for ratio in ratios)),
        "picp": inside.mean(),
        "mpiw": 2 * z,
        "picp_calibrated": np.mean(np.abs(y - mean) <= stats.norm.ppf(0.995)),
        "mpiw_calibrated": 2 * stats.norm.ppf(0.995),
        "interval_score": sr.interval_score(y, mean - z, mean + z, 0.1).mean(),
        "log_score": -np.mean(stats.norm.logpdf(y, mean) + np.log(0.1)),
        "brier": sk.brier_score_loss(y > 12, stats.norm.sf(12, mean)),
        "picp_storm": inside[y > 12].mean(),
        "picp_calm": inside[y <= 12].mean(),
        "crps_storm": crps[y > 12].mean(),
        "crps_minmax": crps.mean() / 4,
        "mpiw_minmax": z / 2,
        "mpiw_calibrated_minmax": stats.norm.ppf(0.995) / 2,
    }


@pytest.mark.parametrize(("name", "expected"), independent_scores().items())
def test_a_metric_agrees_with_an_independent_calculation(name, expected):
    assert score(name, cases()) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("high", [True, False])
@pytest.mark.parametrize(
    "forecast",
    [
        MixtureForecast([0.97, 0.03], MEAN[:30, ..., None] + np.array([0, 20]), [0.5, 15]),
        QuantileForecast([0.1, 0.5, 0.9], MEAN[:30, ..., None] + np.array([-1, 0, 3])),
        PointForecast(MEAN[:30]),
    ],
)
def test_tail_crps_equals_its_integral(forecast, high):
    step, truth = 0.02, TRUTH[:30]
    beyond = 11 + (1 if high else -1) * np.arange(step / 2, 90, step)
    expected = (
        sum((forecast.cdf(np.full(truth.shape, x)) - (truth <= x)) ** 2 for x in beyond) * step
    )
    found = metric("twcrps").per_case(cases(forecast, truth, high, threshold=11))
    np.testing.assert_allclose(found, expected, rtol=0.02, atol=step)
    assert found.mean() == pytest.approx(expected.mean(), rel=0.005, abs=0.002)


def test_a_spike_cannot_win_the_log_score_on_rounded_readings():
    truth = np.round(np.random.default_rng(1).normal(7, 0.035, (5000, 1, 1)), 1)
    centre = np.full(truth.shape, 7.0)
    honest = MixtureForecast.normal(centre, 0.035)
    spike = MixtureForecast([0.86, 0.14], centre[..., None], [1e-9, 0.3])
    assert score("log_score", cases(honest, truth)) < score("log_score", cases(spike, truth))


def test_a_reading_on_the_threshold_is_no_event():
    for high in (True, False):
        exact = cases(PointForecast(np.full((1, 1, 1), 12.0)), np.full((1, 1, 1), 12.0), high)
        assert score("brier", exact) == 0
