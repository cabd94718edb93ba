from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from wqbench import MixtureForecast, Past, Series, Variable
from wqbench_models.bayes_cnn.forecaster import (
    BayesCnnForecaster,
    observation_noise,
    pooled_over_draws,
)

HORIZONS = (1, 6)
NOISE = 0.2


def river(steps, step="1h"):
    """Two daily cycles under independent noise."""
    cycle = np.sin(np.arange(steps) * np.pi / 12)[:, None]
    values = [10, 8] + cycle + NOISE * np.random.default_rng(0).normal(size=(steps, 2))
    variables = (Variable.named("turbidity"), Variable.named("ph"))
    return Series(values, variables, pd.Timestamp("2024-01-01"), pd.Timedelta(step))


def edited(series, where, value):
    values = series.values.copy()
    values[where] = value
    return replace(series, values=values)


def past_of(series, steps, **settings):
    head, start = series.head(steps), steps * 4 // 5
    return Past(
        series=head, targets=head.names, horizons=HORIZONS, validation_start=start, **settings
    )


def fitted(past, steps):
    torch.manual_seed(0)
    model = BayesCnnForecaster(steps=steps, draws=4, channels=4, hidden=16, window=12)
    model.fit(past)
    return model


@pytest.fixture(scope="module")
def model():
    return fitted(past_of(river(1500), 1200), 250)


def test_it_nears_the_best_possible_score_with_honest_intervals(model):
    series, origins = river(1500), np.arange(1200, 1490)
    forecast, truth = model.predict(series, origins), series.ahead(HORIZONS)[origins]
    assert forecast.crps(truth).mean() < 1.2 * NOISE / np.sqrt(np.pi)
    assert 0.9 < forecast.interval(0.95).covers(truth).mean() < 0.995


def test_a_forecast_ignores_later_readings(model):
    series, origins = river(1500), np.arange(1200, 1300)
    honest, corrupted = (
        model.predict(history, origins).means[:51]
        for history in (series, edited(series, slice(1251, None), 900))
    )
    np.testing.assert_array_equal(honest, corrupted)


def test_it_follows_a_level_far_beyond_training(model):
    series = river(1500)
    series = edited(series, np.s_[1250:, 0], series.values[1250:, 0] + 3000)
    forecast = model.predict(series, np.arange(1450, 1500))
    np.testing.assert_allclose(forecast.median[..., 0], 3010, atol=5)
    np.testing.assert_allclose(forecast.median[..., 1], 8, atol=3)


@pytest.mark.parametrize(
    "series",
    [
        edited(edited(river(400), np.s_[:200, 0], np.nan), np.s_[230:370], np.nan),
        edited(river(400), np.s_[:, 1], 7.5),
        river(130),
        river(130, "1D"),
    ],
    ids=["gaps", "constant sensor", "short", "daily"],
)
def test_awkward_series_score_no_worse_than_the_last_reading(series):
    origins = np.arange(len(series) - 30, len(series) - 6)
    forecast = fitted(past_of(series, origins[0]), 60).predict(series, origins)
    truth = series.ahead(HORIZONS)[origins]
    naive = np.abs(truth - series.values[origins, None]).mean((0, 1))
    assert (forecast.crps(truth).mean((0, 1)) < naive + 0.01).all()


def test_the_validation_span_is_not_trained_on_when_the_protocol_forbids():
    series = river(200)
    first, second = (
        fitted(past_of(given, 200, train_on_validation=False), 3).predict(series, np.array([199]))
        for given in (series, edited(series, slice(160, None), 500))
    )
    np.testing.assert_array_equal(first.means, second.means)


def test_a_restored_model_forecasts_the_same(model):
    series, origins, restored = river(1500), np.arange(1200, 1210), replace(model)
    restored.restore(past_of(series, 1200), model.state())
    np.testing.assert_array_equal(*(m.predict(series, origins).scales for m in (model, restored)))


def test_it_declines_a_series_without_a_training_pair():
    past = past_of(river(100), 100)
    assert BayesCnnForecaster().declines(past) is None
    assert "horizon" in BayesCnnForecaster().declines(replace(past, horizons=(100,)))


def test_pooling_keeps_the_mean_and_variance_of_all_draws():
    torch.manual_seed(0)
    noise = observation_noise(torch.randn(5, 8, 3, 3, dtype=torch.float64))
    pooled = MixtureForecast(*pooled_over_draws(noise))
    second_moment = (pooled.weights * (pooled.means**2 + pooled.scales**2)).sum(-1)
    np.testing.assert_allclose(pooled.mean(), noise.mean.mean(1))
    np.testing.assert_allclose(second_moment, (noise.variance + noise.mean**2).mean(1))
