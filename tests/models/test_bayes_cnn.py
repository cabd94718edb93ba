from dataclasses import replace

import numpy as np
import pyro
import pytest
import torch
from pyro.distributions import Normal
from torch import nn

from wqbench import Examples
from wqbench_models.bayes_cnn.blocks import Convolution, DynamicFusion, SelfAttention
from wqbench_models.bayes_cnn.classifier import BayesCnnClassifier
from wqbench_models.bayes_cnn.posterior import Posterior, bayesian
from wqbench_models.neural.segments import Segments, SegmentShape
from wqbench_models.neural.training import OneCycle


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def randomised(module):
    for weights in module.buffers():
        weights.normal_()
    return module


def crossed(rows, seed=0):
    """The class depends on the product of two features, and on neither alone."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 4))
    chance = 1 / (1 + np.exp(-3 * features[:, 0] * features[:, 2]))
    labels = (rng.random(rows) < chance) * 1
    return Examples(features=features, labels=labels, classes=("0", "1")), chance


def fitted(examples, **settings):
    model = BayesCnnClassifier(**{"draws": 16} | settings)
    model.fit(examples)
    return model


@pytest.mark.parametrize("kernel", [1, 3, 7])
def test_convolution_matches_torchs(kernel):
    layer, inputs = randomised(Convolution(4, kernel)), torch.randn(2, 5, 4)
    filters = layer.filters.weight.view(4, kernel, 4).mT
    expected = nn.functional.conv1d(inputs.mT, filters, layer.filters.bias, padding="same").mT
    torch.testing.assert_close(layer(inputs), nn.functional.gelu(expected))


def test_attention_matches_torchs():
    layer, inputs = randomised(SelfAttention(6)), torch.randn(2, 5, 6)
    reference = nn.MultiheadAttention(6, 2, batch_first=True)
    weights = {"in_proj_weight": layer.project.weight, "in_proj_bias": layer.project.bias}
    reference.load_state_dict(weights | {"out_proj.weight": torch.eye(6)}, strict=False)
    torch.testing.assert_close(layer(inputs), inputs + reference(inputs, inputs, inputs)[0])


def test_each_branch_gates_the_other():
    fusion = DynamicFusion(2)
    fusion.left = fusion.right = nn.Identity()
    fused = fusion(torch.tensor([3.0, 3.0, 3.0]), torch.tensor([0.0, 50.0, -50.0]))
    open_by_three = 0.952574
    assert fused.tolist() == pytest.approx([1.5, 3 + 50 * open_by_three, -50 * open_by_three])


def test_the_posterior_of_a_slope_matches_the_closed_form():
    class Slope(nn.Module):
        def __init__(self):
            super().__init__()
            self.slope = bayesian(1, prior_sd=0.3)

        def forward(self, inputs):
            return self.slope * inputs[:, 0, 0]

    x, posterior = np.linspace(-1, 1, 30), Posterior(Slope())
    batches = Segments(x[:, None], 2 * x, SegmentShape(0, 1), 30, "cpu")
    posterior.fit(lambda y: Normal(y, 1.0), batches, 1.0, OneCycle(0.05, 600, clip=None), 1.0)
    slopes = posterior.sampler(2000, seed=0)(torch.ones(1, 1, 1))
    precision = x @ x + 1 / 0.3**2
    assert slopes.mean() == pytest.approx(2 * x @ x / precision, rel=0.05)
    assert slopes.std() == pytest.approx(precision**-0.5, rel=0.15)


def test_it_learns_an_interaction_and_is_less_sure_with_less_data():
    test, chance = crossed(500, seed=1)
    many, few = (fitted(crossed(rows)[0], steps=250).predict(test.features) for rows in (1500, 150))
    assert np.abs(many.probabilities[:, 1] - chance).mean() < 0.07
    widths = [np.ptp(prediction.interval(0.95), axis=0).mean() for prediction in (many, few)]
    assert 1.3 * widths[0] < widths[1]


def test_each_variant_has_the_weights_it_should():
    examples = crossed(20)[0]

    def weights(**settings):
        return len(fitted(examples, steps=1, **settings).state()["mean"])

    def branch(*kernels):
        return sum(8 * 8 * kernel + 8 for kernel in kernels)

    full = weights()
    removed = [full - weights(ablation=letter) for letter in "ABCD"]
    assert removed == [branch(1, 3, 5), branch(5, 3, 1), 2 * branch(1, 3, 5), 6 * branch(1)]
    assert (full - weights(layers=2), weights(layers=4) - full) == (2 * branch(5), 2 * branch(7))


def test_draws_are_shared_by_rows_and_survive_restoring():
    examples = replace(crossed(40)[0], classes=("0", "1", "unseen"))
    model, restored = fitted(examples, steps=5), BayesCnnClassifier(draws=16)
    restored.restore(examples, model.state())
    draws = model.predict(examples.features).draws
    assert draws.shape == (40, 3, 16)
    np.testing.assert_allclose(
        restored.predict(examples.features[7:8]).draws[0], draws[7], atol=1e-5
    )
    assert not pyro.get_param_store().keys()


def test_one_feature_is_enough_and_hundreds_are_declined():
    examples = crossed(20)[0]
    narrow = replace(examples, features=examples.features[:, :1])
    assert fitted(narrow, steps=2).predict(narrow.features).shape == (20, 2)
    assert "256" in BayesCnnClassifier().declines(replace(examples, features=np.zeros((20, 300))))
