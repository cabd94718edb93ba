"""The Pyro models of `gh-mdn` and `gh-mdn-bayes`, used as a Pyro user would."""

import re
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyro
import pytest
import torch
from pyro import poutine
from pyro.distributions import Normal
from pyro.infer import SVI, Predictive, Trace_ELBO
from pyro.infer.autoguide import AutoNormal, init_to_mean, init_to_sample
from scipy.stats import norm

from networks import fitted, past_of
from toys import series
from wqbench_models.gh_mdn.bayes import GhMdnBayes
from wqbench_models.gh_mdn.model import GhMdn
from wqbench_models.gh_mdn.posterior import Posterior
from wqbench_models.neural.segments import Batch, Segments, SegmentShape

DATA, ORIGINS = series(length=500), np.arange(400, 420)
READINGS = torch.tensor(DATA.ahead((1, 3))[ORIGINS])
SMALL = {"baseline_units": 4, "residual_units_1": 4, "residual_units_2": 5, "gate_units": 3}


@pytest.fixture(autouse=True)
def fresh_pyro():
    pyro.set_rng_seed(0)
    yield
    pyro.clear_param_store()


@pytest.fixture(scope="module")
def fit():
    past, fits = past_of(DATA.head(400)), {}
    return lambda kind, **settings: fitted(kind(components=2, **SMALL, **settings), past, fits)


def assert_draws_follow(forecast, draws, tolerance):
    for level in (0.05, 0.3, 0.5, 0.95):
        shares = (draws.numpy() < forecast.quantile(level)).mean(axis=0)
        np.testing.assert_allclose(shares, level, atol=tolerance)


def test_draws_from_gh_mdn_follow_its_forecast(fit):
    model = fit(GhMdn)
    forecast = model.predict(DATA, ORIGINS)
    draws = Predictive(model.pyro_model(DATA, ORIGINS), num_samples=4000, parallel=True)()
    assert_draws_follow(forecast, draws["reading"], tolerance=0.04)
    gate = forecast.diagnostics["event_probability"]
    np.testing.assert_array_equal(draws["event_probability"][0], gate)


def test_conditioning_gh_mdn_gives_the_density_of_its_forecast_and_gaps_add_nothing(fit):
    forecast, model = fit(GhMdn).predict(DATA, ORIGINS), fit(GhMdn).pyro_model(DATA, ORIGINS)
    densities = norm.pdf(READINGS[..., None], forecast.means, forecast.scales)
    expected = np.log((forecast.weights * densities).sum(axis=-1))
    conditioned = poutine.condition(model, data={"reading": READINGS})
    assert poutine.trace(conditioned).get_trace().log_prob_sum() == pytest.approx(expected.sum())

    with_gaps = READINGS.numpy().copy()
    with_gaps[5:] = np.nan
    trace = poutine.trace(model).get_trace(with_gaps)
    assert trace.log_prob_sum() == pytest.approx(expected[:5].sum())


def test_an_autoguide_finds_the_forecast_of_gh_mdn_where_that_is_gaussian():
    gaussian = fitted(GhMdn(components=1, **SMALL), past_of(DATA.head(400), effort=0.2))
    forecast, model = gaussian.predict(DATA, ORIGINS), gaussian.pyro_model(DATA, ORIGINS)
    guide = AutoNormal(model, init_loc_fn=init_to_sample, init_scale=0.5)
    elbo = Trace_ELBO(num_particles=32, vectorize_particles=True, max_plate_nesting=3)
    svi = SVI(model, guide, pyro.optim.ClippedAdam({"lr": 0.2, "lrd": 0.97}), elbo)
    for _ in range(120):
        svi.step()
    found = guide.quantiles([0.16, 0.84])["reading"].detach().numpy()
    np.testing.assert_allclose(forecast.cdf(found[0]), 0.16, atol=0.05)
    np.testing.assert_allclose(forecast.cdf(found[1]), 0.84, atol=0.05)


def test_the_posterior_predictive_follows_the_forecast_of_gh_mdn_bayes(fit):
    bayes = fit(GhMdnBayes)
    model = bayes.pyro_model(DATA, ORIGINS)
    draws = Predictive(model, guide=bayes.pyro_guide, num_samples=4000, parallel=True)()
    assert_draws_follow(bayes.predict(DATA, ORIGINS), draws["reading"], tolerance=0.05)
    one_by_one = Predictive(model, guide=bayes.pyro_guide, num_samples=2)()
    assert one_by_one["reading"].shape == (2, *READINGS.shape)


def test_given_its_trained_weights_gh_mdn_bayes_is_gh_mdn_and_each_layer_matters(fit):
    bayes, plain = fit(GhMdnBayes), fit(GhMdn).pyro_model(DATA, ORIGINS)
    trained = {f"{name}_weights": prior.mean for name, prior in bayes.prior.items()}

    def log_likelihood(model):
        site = poutine.trace(model).get_trace(READINGS).nodes["reading"]
        return site["fn"].log_prob(site["value"]).numpy()

    model, expected = bayes.pyro_model(DATA, ORIGINS), log_likelihood(plain)
    given = log_likelihood(poutine.condition(model, data=trained))
    np.testing.assert_allclose(given, expected, atol=1e-4)
    for site, weights in trained.items():
        moved = log_likelihood(poutine.condition(model, data=trained | {site: weights + 1}))
        assert np.abs(moved - expected).mean() > 0.01


def test_an_autoguide_learns_of_a_shift_in_the_readings(fit):
    bayes = fit(GhMdnBayes)
    model, before = bayes.pyro_model(DATA, ORIGINS), bayes.predict(DATA, ORIGINS).median
    shifted = before + 0.3
    conditioned = poutine.condition(model, data={"reading": torch.tensor(shifted)})
    guide = AutoNormal(conditioned, init_loc_fn=init_to_mean)
    svi = SVI(conditioned, guide, pyro.optim.Adam({"lr": 0.03}), Trace_ELBO())
    for _ in range(80):
        svi.step()
    after = Predictive(model, guide=guide, num_samples=500, parallel=True)()["reading"]
    assert (after.median(dim=0).values.numpy() - before).mean() == pytest.approx(0.3, abs=0.05)


def test_the_training_loss_and_its_gradient_are_on_average_those_of_pyros_elbo(fit):
    bayes, draws, copies = copy(fit(GhMdnBayes)), 4000, 400
    features = torch.cat(list(bayes._features(DATA, ORIGINS).values()), dim=-1)[:, 0].numpy()
    labels = (READINGS.numpy() - bayes.baseline.offset(DATA, ORIGINS)) / bayes.hybrid.unit
    labels[::4, 0, 1] = np.nan
    readings = np.where(np.isnan(labels), np.nan, READINGS)
    rows = Segments(features, labels, SegmentShape(0, 1), len(ORIGINS), "cpu")
    prior = {name: Normal(p.mean.float(), p.stddev.float()) for name, p in bayes.prior.items()}
    likelihood = replace(bayes.likelihood, baseline_unit=bayes.likelihood.baseline_unit.float())
    posterior = Posterior(prior, likelihood, rows)
    for parameter in posterior.parameters():
        torch.nn.init.normal_(parameter, std=0.3)

    def gradient(loss):
        slopes = torch.autograd.grad(loss, list(posterior.parameters()))
        return torch.cat([slope.flatten() for slope in slopes])

    (batch,) = rows  # many copies of it in one batch average the noise away
    repeated = (torch.cat([part] * copies) for part in (batch.inputs, batch.labels, batch.known))
    ours = posterior.negative_elbo(Batch(*repeated))
    bayes.posterior = {
        name: Normal(q.mean.double(), q.stddev.double()) for name, q in posterior.weights().items()
    }
    elbo = Trace_ELBO(num_particles=draws, vectorize_particles=True, max_plate_nesting=3)
    pyros = elbo.differentiable_loss(bayes.pyro_model(DATA, ORIGINS), bayes.pyro_guide, readings)
    change_of_units = (np.isfinite(labels) * np.log(bayes.hybrid.unit)).sum()
    assert ours.item() + change_of_units == pytest.approx(pyros.item(), abs=1)
    expected = gradient(pyros)
    assert (gradient(ours) - expected).norm() < 0.08 * expected.norm()


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs/gh-mdn.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["draws"].shape == (200, 100, 2, 1)
    assert np.isfinite(names["losses"]).all()
