import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import expon

from networks import fitted, past_of
from wqbench import MixtureForecast, Series
from wqbench_models.neural.segments import Batch
from wqbench_models.neural_baselines.ensemble import LstmEnsemble, gaussians
from wqbench_models.neural_baselines.m2p import M2p, M2pMdn
from wqbench_models.neural_baselines.quantile import LEVELS, LstmQuantileRegression, quantiles

ORIGINS = np.arange(3000, 3499)


def hourly(**columns):
    return Series.from_frame(pd.DataFrame(columns, pd.date_range("2024", periods=3500, freq="h")))


def test_quantiles_never_cross():
    outputs = torch.tensor(np.random.default_rng(0).standard_cauchy((5000, len(LEVELS))))
    assert (quantiles(outputs).diff() >= 0).all()


def test_quantile_regression_finds_the_quantiles_of_skewed_steps():
    data = hourly(level=(np.random.default_rng(0).exponential(size=3500) - 1).cumsum())
    model = fitted(LstmQuantileRegression(), past_of(data.head(3000), horizons=(1,)))
    steps = model.predict(data, ORIGINS).values[:, 0, 0] - data.values[ORIGINS]
    np.testing.assert_allclose(expon.cdf(steps.mean(axis=0) + 1), LEVELS, atol=0.05)


def test_each_member_is_trained_on_its_own_crps():
    rng = np.random.default_rng(0)
    outputs, labels = torch.tensor(rng.normal(size=(30, 2, 3))), rng.normal(size=30)
    members = MixtureForecast.normal(*(values.numpy() for values in gaussians(outputs)))
    loss = LstmEnsemble().loss(outputs, Batch(None, torch.tensor(labels), torch.ones(30)))
    assert loss.item() == pytest.approx(members.crps(labels[:, None]).sum(axis=1).mean())


def test_members_differ_and_together_find_the_noise():
    data = hourly(level=2 * np.random.default_rng(0).normal(size=3500).cumsum())
    model = fitted(LstmEnsemble(members=3), past_of(data.head(3000), horizons=(1,)))
    forecast = model.predict(data, ORIGINS)
    np.testing.assert_allclose(forecast.weights, 1 / 3)
    assert forecast.means.std(axis=-1).mean() > 0.01
    assert forecast.scales.mean() == pytest.approx(2, rel=0.1)


def test_one_m2p_network_forecasts_a_target_from_another():
    leader = np.random.default_rng(0).normal(size=3500).cumsum()
    data, fits = hourly(leader=leader, follower=np.r_[0, leader[:-1]]), {}
    past, truth = past_of(data.head(3000), horizons=(1,)), data.ahead([1])[ORIGINS]
    for kind in (M2p, M2pMdn):
        model = fitted(kind(epochs=15, window=12), past, fits)
        errors = model.predict(data, ORIGINS).crps(truth).mean(axis=(0, 1))
        assert len(model.networks) == 1
        assert errors[1] < 0.3 * errors[0]
