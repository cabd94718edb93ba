import numpy as np
import pandas as pd
import pytest
import torch
from pyro.distributions import Normal
from scipy.special import softmax
from scipy.stats import norm

from networks import fitted, past_of
from toys import river, series
from wqbench import InputError, Series
from wqbench_models.gh_mdn.architecture import mdn_layer, scale_multiplier
from wqbench_models.gh_mdn.baseline import Lstm, LstmConstantVariance
from wqbench_models.gh_mdn.bayes import GhMdnBayes
from wqbench_models.gh_mdn.end_to_end import GhMdnEndToEnd
from wqbench_models.gh_mdn.gate import Gate
from wqbench_models.gh_mdn.model import GhMdn
from wqbench_models.gh_mdn.residual import HybridMdn, negative_log_likelihood
from wqbench_models.neural.segments import Batch

TRAINING, TEST = 3000, np.arange(3000, 3999)
CELLS = ("turbidity",), (1,)


@pytest.fixture(scope="module")
def storms():
    """Turbidity is 15 times noisier in the hour after conductivity dips."""
    rng = np.random.default_rng(0)
    warned = rng.random(4000) < 0.05
    noise = np.where(np.roll(warned, 1), 15, 1)
    columns = {
        "turbidity": 50 + noise * rng.normal(size=4000),
        "conductivity": 300 - 40 * warned + rng.normal(size=4000),
    }
    data = Series.from_frame(pd.DataFrame(columns, pd.date_range("2024", periods=4000, freq="h")))
    past, fits = past_of(data.head(TRAINING), *CELLS), {}
    return data, warned[TEST], lambda model: fitted(model, past, fits)


def test_the_loss_is_the_negative_log_of_equation_1_over_known_labels():
    rng = np.random.default_rng(0)
    outputs, labels = 1.5 * rng.normal(size=(40, 15)), rng.normal(size=40)
    known = rng.random(40) < 0.7
    logits, means, raw = np.split(outputs, 3, axis=1)
    scales = np.maximum(np.log1p(np.exp(raw)) + 1e-6, 0.3)
    density = (softmax(logits, axis=1) * norm.pdf(labels[:, None], means, scales)).sum(axis=1)
    batch = Batch(None, torch.tensor(labels), torch.tensor(known))
    loss = negative_log_likelihood(mdn_layer(torch.tensor(outputs), min_scale=0.3), batch)
    assert loss.item() == pytest.approx(-np.log(density[known]).mean())


def test_equation_2():
    assert scale_multiplier(torch.tensor([0, 0.25, 1]), multiplier=5).tolist() == [1, 2, 5]


def test_equation_3(storms):
    data, _, fit = storms
    forecast = fit(GhMdn(multiplier=3)).predict(data, TEST)
    hybrid, baseline = fit(HybridMdn()), fit(Lstm()).predict(data, TEST).values[..., None]
    logits, means, scales = (v.numpy() for v in mdn_layer(hybrid.outputs(data, TEST), 1e-3))
    unit, event = hybrid.unit.item(), fit(Gate()).predict(data, TEST).values
    factor = 1 + event * (3 - 1)
    below = norm.cdf(51, baseline + unit * means, factor[..., None] * unit * scales)
    np.testing.assert_allclose(forecast.cdf(51.0), (softmax(logits, axis=-1) * below).sum(-1))
    np.testing.assert_equal(
        forecast.diagnostics, {"event_probability": event, "multiplier": factor}
    )


def test_a_multiplier_of_1_is_exactly_the_hybrid(storms):
    data, _, fit = storms
    ungated, hybrid = (fit(m).predict(data, TEST) for m in (GhMdn(multiplier=1), HybridMdn()))
    for name, values in hybrid.to_arrays().items():
        np.testing.assert_array_equal(ungated.to_arrays()[name], values)


def test_the_gate_learns_to_open_on_a_precursor(storms):
    data, warned, fit = storms
    forecast, hybrid = (fit(model).predict(data, TEST) for model in (GhMdn(), HybridMdn()))
    event = forecast.diagnostics["event_probability"].ravel()
    assert event[warned].mean() > 0.6
    assert event[~warned].mean() < 0.03
    truth = data.values[TEST + 1, :1, None]
    assert forecast.crps(truth)[warned].mean() < 0.95 * hybrid.crps(truth)[warned].mean()


def test_the_end_to_end_gate_learns_it_without_event_labels(storms):
    data, warned, fit = storms
    factor = fit(GhMdnEndToEnd()).predict(data, TEST).diagnostics["multiplier"].ravel()
    assert factor[warned].mean() > 2.5 * factor[~warned].mean()


def test_the_gate_stays_at_its_base_rate_when_the_trigger_says_nothing(storms):
    data, warned, fit = storms
    event = fit(Gate(trigger="turbidity", percentile=90)).predict(data, TEST).values.ravel()
    assert (event[warned].mean(), event[~warned].mean()) == pytest.approx((0.1, 0.1), abs=0.03)


def test_events_are_the_largest_errors_of_the_training_span():
    errors = np.r_[-np.arange(1.0, 101), 1000, 0, np.nan][:, None, None]
    labels = Gate(percentile=90).labels(errors, np.arange(103)[:, None, None] < 100)
    np.testing.assert_array_equal(labels.ravel(), [0] * 90 + [1] * 10 + [1, 0, np.nan])


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_constant_variance_is_that_of_the_baseline_on_the_validation_span(recipe):
    data = series(length=300)
    model = fitted(LstmConstantVariance(recipe=recipe), past_of(data, horizons=(1,), effort=0.2))
    origins = np.arange(239, 299)
    forecast = model.predict(data, origins)
    errors = data.values[origins + 1] - forecast.mean()[:, 0]
    np.testing.assert_allclose(forecast.scales[0, 0, :, 0], errors.std(axis=0))


def test_the_posterior_narrows_with_data_and_widens_the_forecast(storms):
    data, _, fit = storms
    sure, unsure = fit(GhMdnBayes()), fitted(GhMdnBayes(), past_of(data.head(150), *CELLS))
    # Not every weight narrows: those of a component that is never used keep their prior.
    narrowest = [model.posterior["residual"].stddev.min() for model in (sure, unsure)]
    assert narrowest[1] > 2.5 * narrowest[0]  # √(3000 / 150) = 4.5 under a flat prior

    wide = unsure.predict(data, TEST).interval(0.95)
    unsure.posterior = {name: Normal(q.mean, 1e-9) for name, q in unsure.posterior.items()}
    narrow = unsure.predict(data, TEST).interval(0.95)
    assert (wide.upper - wide.lower).mean() > (narrow.upper - narrow.lower).mean()


def test_the_width_of_the_posterior_is_set_by_the_data_and_not_by_the_steps(storms):
    brief, long = (storms[2](GhMdnBayes(posterior_steps=steps)) for steps in (5, 150))
    for name in brief.posterior:
        ratio = long.posterior[name].stddev / brief.posterior[name].stddev
        assert ratio.median() == pytest.approx(1, abs=0.3)


def test_a_part_gets_only_the_parameters_that_shape_it():
    model = GhMdn(multiplier=2, percentile=90, residual_lr=0.5, baseline_lr=0.1, dropout=0.2)
    shared = {"baseline_lr": 0.1, "dropout": 0.2}
    hybrid, gate = model.builds_on()
    assert (hybrid, gate) == (HybridMdn(residual_lr=0.5, **shared), Gate(percentile=90, **shared))
    assert hybrid.builds_on() == gate.builds_on() == [Lstm(**shared)]


def test_the_papers_recipe_has_the_layers_and_inputs_of_table_2():
    data = series(length=400)
    model = fitted(GhMdn(recipe="paper"), past_of(data, ("turbidity",), (1,), effort=0.01))
    parts = [model.hybrid.upstream[0], model.hybrid, model.gate]

    def lstm(inputs, units):
        return 4 * units * (inputs + units + 1)

    sizes = [sum(p.numel() for p in s.networks.parameters() if p.requires_grad) for s in parts]
    assert sizes == [lstm(5, 64) + 65, lstm(5, 128) + lstm(128, 64) + 65 * 15, lstm(1, 32) + 33]
    assert [part.budget for part in parts] == [(0.001, 40), (0.001, 100), (0.001, 30)]
    assert [part.steps for part in parts] == [[4]] * 3  # 320 - 72 windows, 64 at a time
    inputs = model.hybrid.encodings[0].inputs(data.head(320))
    np.testing.assert_allclose([inputs.min(axis=0), inputs.max(axis=0)], [[0] * 5, [1] * 5])


def test_rainfall_is_read_unless_switched_off():
    frame = river(length=1500)
    frame["rainfall"] = 5.0 * (np.random.default_rng(1).random(1500) < 0.2)
    frame["turbidity"] += frame["rainfall"].shift(1, fill_value=0)
    data, origins = Series.from_frame(frame), np.arange(1200, 1499)
    past = past_of(data.head(1200), ("turbidity",), (1,))
    informed, blind = (
        fitted(Lstm(exogenous=on), past).predict(data, origins).values.ravel()
        - data.values[origins + 1, 0]
        for on in (True, False)
    )
    assert np.abs(informed).mean() < 0.5 * np.abs(blind).mean()


def test_the_trigger_is_conductivity_or_else_the_target(storms):
    data = storms[0]
    assert GhMdn().trigger_of(data, "turbidity") == "conductivity"
    assert GhMdn().trigger_of(series(), "turbidity") == "turbidity"
    assert GhMdn(trigger="Turbidity").trigger_of(data, "conductivity") == "turbidity"


@pytest.mark.parametrize("kind", [GhMdn, GhMdnEndToEnd, GhMdnBayes])
def test_a_mistyped_trigger_fails_before_any_training(storms, kind):
    with pytest.raises(InputError, match="Did you mean 'conductivity'"):
        kind(trigger="conductivty").declines(past_of(storms[0]))
