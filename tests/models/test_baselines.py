"""The baselines, against series whose right forecast is known."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.signal import lfilter
from scipy.stats import gamma, norm

from networks import fitted, past_of
from toys import river, series
from wqbench import MixtureForecast, Series
from wqbench_models.baselines.ar_garch import ArGarch
from wqbench_models.baselines.boosting import LEVELS, MANY_ROWS, SMOOTHED, Boosting
from wqbench_models.baselines.climatology import Climatology
from wqbench_models.baselines.naive import Persistence, SeasonalNaive
from wqbench_models.baselines.pinball import Pinball


def hourly(values, name="reading"):
    times = pd.date_range("2022", periods=len(values), freq="h")
    return Series.from_frame(pd.DataFrame({name: values}, times))


def test_persistence_of_a_random_walk_widens_with_the_root_of_the_horizon():
    walk = hourly(np.random.default_rng(0).normal(size=40_000).cumsum())
    forecast = fitted(Persistence(), past_of(walk, horizons=(1, 9))).predict(walk, np.array([50]))
    expected = norm.ppf(0.9) * np.array([1, 3])
    np.testing.assert_allclose(forecast.quantile(0.9).ravel() - walk.values[50], expected, 0.05)


def test_the_median_of_persistence_is_the_last_reading_despite_a_trend_and_a_gap():
    data = hourly(np.where(np.arange(200) % 50 > 45, np.nan, np.arange(200.0)))
    forecast = fitted(Persistence(), past_of(data.head(100))).predict(data, np.array([120, 148]))
    np.testing.assert_equal(forecast.median[..., 0], [[120, 120], [145, 145]])


def test_persistence_scores_zero_on_a_stuck_sensor():
    data = hourly(np.full(100, 7.0))
    assert not fitted(Persistence(), past_of(data)).predict(data, np.array([99])).crps(7.0).any()


def test_seasonal_naive_repeats_the_latest_known_reading_of_that_hour():
    data = hourly(np.where(np.arange(200) == 127, np.nan, np.arange(200.0)))
    model = fitted(SeasonalNaive(), past_of(data.head(100), horizons=(1, 2, 24, 25)))
    assert model.predict(data, np.array([150])).median.ravel().tolist() == [103, 128, 150, 103]


def test_climatology_knows_the_hour_and_the_season():
    times = pd.date_range("2022", periods=24 * 550, freq="h")
    data = hourly(times.hour + 100.0 * (times.month > 4))
    model = fitted(Climatology(), past_of(data.head(24 * 365), horizons=(1, 6)))
    origins = times.get_indexer(pd.to_datetime(["2023-02-10 03:00", "2023-06-20 20:00"]))
    np.testing.assert_equal(model.predict(data, origins).median[..., 0], [[4, 9], [121, 102]])


@pytest.mark.parametrize(("model", "allowed"), [(ArGarch(), 1.03), (Boosting(), 1.12)])
def test_a_daily_cycle_with_garch_errors_is_forecast_almost_as_well_as_possible(model, allowed):
    draws, variance = np.random.default_rng(0).normal(size=5001), np.ones(5001)
    for t in range(5000):
        variance[t + 1] = 0.03 + (0.15 * draws[t] ** 2 + 0.82) * variance[t]
    noise = lfilter([1], [1, -0.7], draws * np.sqrt(variance))
    cycle = 4 * np.sin(2 * np.pi * np.arange(5001) / 24)
    data, at = hourly(cycle + noise), np.arange(4000, 5000)
    forecast = fitted(model, past_of(data.head(4000), horizons=(1,))).predict(data, at)

    truth = data.values[at + 1, 0]
    best = MixtureForecast.normal(cycle[at + 1] + 0.7 * noise[at], np.sqrt(variance[at + 1]))
    assert forecast.crps(truth[:, None, None]).mean() < allowed * best.crps(truth).mean()
    assert 0.86 < forecast.interval(0.9).covers(truth[:, None, None]).mean() < 0.93
    width = (forecast.quantile(0.9) - forecast.quantile(0.1)).ravel()
    assert np.corrcoef(width, best.scales.ravel())[0, 1] > 0.6


def test_the_smoothed_loss_finds_the_quantiles_of_a_skewed_label():
    rng = np.random.default_rng(0)
    wild = rng.integers(2, size=(20_000, 1))
    labels = (1 + 9 * wild[:, 0]) * rng.gamma(4, size=len(wild))
    loss = Pinball(labels, np.ones(len(labels)), LEVELS)
    trees = xgboost.train(SMOOTHED, xgboost.QuantileDMatrix(wild), 30, obj=loss)
    found = loss.start + trees.inplace_predict(np.array([[0], [1]]))
    np.testing.assert_allclose(gamma(4).cdf(found / [[1], [10]]), [LEVELS] * 2, atol=0.02)


@pytest.mark.parametrize("length", [300, MANY_ROWS + 100])
def test_boosting_is_restored_whole_and_stays_with_a_stuck_sensor(length):
    frame = river(length).assign(turbidity=7.0)
    data, origins = Series.from_frame(frame), np.arange(200, 300)
    past, restored = past_of(data, horizons=(1,)), Boosting(trees=5)
    model = fitted(Boosting(trees=5), past)
    restored.restore(past, model.state())
    forecast = model.predict(data, origins)
    np.testing.assert_array_equal(restored.predict(data, origins).values, forecast.values)
    np.testing.assert_allclose(forecast.values[:, :, 0], 7)


def test_forecasts_stay_within_physical_bounds():
    data = hourly(np.abs(np.random.default_rng(0).normal(size=300)), "ph")
    forecast = fitted(Persistence(), past_of(data)).predict(data, np.arange(300))
    assert forecast.quantile(0.01).min() == 0


def test_a_horizon_that_no_label_reaches_still_gets_a_forecast():
    data = series(length=40)
    for model in (Persistence(), ArGarch(), Boosting(trees=2)):
        forecast = fitted(model, past_of(data, horizons=(1, 48))).predict(data, np.array([39]))
        np.testing.assert_allclose(forecast.median[0, 1], data.values[39])


def test_garch_keeps_its_memory_on_a_sensor_that_seldom_moves():
    data = hourly(np.random.default_rng(0).normal(0, 0.005, 4000).cumsum().round(1))
    model = fitted(ArGarch(), past_of(data))
    omega, alpha, beta = model.state()["garch"][0]
    assert omega > 1e-4
    assert alpha < 0.5 < beta
