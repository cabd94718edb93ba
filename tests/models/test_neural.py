import numpy as np
import pandas as pd
import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro.nn import PyroModule, PyroParam
from torch import nn

from toys import series
from wqbench_models.neural.inputs import DAY, Scaling, clock
from wqbench_models.neural.layers import Recurrent, drop
from wqbench_models.neural.segments import Segments, SegmentShape
from wqbench_models.neural.training import OneCycle, Plateau, negative_elbo, train

STEPS = np.arange(200.0)[:, None]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_features_are_finite_and_use_no_later_reading():
    whole = series(gaps=0.3)
    scaling = Scaling.fit(whole)
    features = scaling.features(whole)
    assert np.isfinite(features).all()
    for cut in (1, 2, 50, 333):
        np.testing.assert_array_equal(scaling.features(whole.head(cut)), features[:cut])


def test_clock_follows_the_hour_and_the_weekday():
    data = series()
    hour = data.times.hour.to_numpy() / 24
    week = (data.times.day_of_week.to_numpy() + hour) / 7
    angles = 2 * np.pi * np.c_[hour, week]
    expected = np.c_[np.sin(angles), np.cos(angles)]
    np.testing.assert_allclose(clock(data, DAY, pd.Timedelta(weeks=1)), expected, atol=1e-9)


@pytest.mark.parametrize(
    "shape", [SegmentShape(9, 1), SegmentShape(4, 16), SegmentShape(0, 7), SegmentShape(30, 300)]
)
def test_a_pass_scores_every_known_label_beside_its_own_input(shape):
    labels = np.where((STEPS > 40) & (STEPS < 120), np.nan, STEPS)
    seen = []
    for batch in Segments(STEPS, labels, shape, batch_size=4, device="cpu"):
        assert batch.known.flatten(1).any(dim=1).all()
        assert (batch.inputs[:, shape.burn_in :] == batch.labels)[batch.known].all()
        seen += batch.labels[batch.known].tolist()
    known = labels[~np.isnan(labels)].tolist()
    assert sorted(seen if shape.scored == 1 else set(seen)) == known


def test_no_labels_give_no_batches():
    segments = Segments(STEPS, STEPS * np.nan, SegmentShape(4, 16), batch_size=4, device="cpu")
    assert not segments
    assert list(segments) == []


def test_an_output_sums_its_own_block_and_burn_in():
    shape, origins = SegmentShape(burn_in=3, scored=10), np.array([10, 19, 57, 199])
    outputs = shape.run(lambda x: x.cumsum(dim=1)[:, 3:], STEPS, origins, "cpu")
    assert outputs[:, 0].tolist() == [sum(range(t // 10 * 10 - 3, t + 1)) for t in origins]


def test_an_output_does_not_depend_on_the_other_origins():
    network = Recurrent(2, [32, 16], dropout=0.3, burn_in=8, bfloat16=True).eval()
    inputs, shape = np.random.default_rng(0).normal(size=(3000, 2)), SegmentShape(8, 16)
    together = shape.run(network, inputs, np.arange(3000), "cpu")
    for origin in (0, 17, 2999):
        alone = shape.run(network, inputs[: origin + 1], np.array([origin]), "cpu")
        assert torch.equal(alone[0], together[origin])


def test_dropout_drops_its_share_and_keeps_the_mean():
    draws = torch.stack([drop(torch.ones(5, 8), 0.3) for _ in range(2000)])
    np.testing.assert_allclose((draws == 0).float().mean(dim=0), 0.3, atol=0.05)
    assert draws.mean() == pytest.approx(1, abs=0.02)


def test_the_penalty_covers_input_weights_only():
    network = Recurrent(3, [4], dropout=0, burn_in=0, bfloat16=False)
    for parameter in network.parameters():
        nn.init.constant_(parameter, 2)
    assert network.penalty() == 3 * 16 * 2**2


def test_one_cycle_finds_least_squares_and_effort_scales_its_steps():
    x = torch.randn(200, 2)
    y = x @ torch.tensor([[1.5], [-0.5]]) + 0.1 * torch.randn(200, 1)
    network = nn.Linear(2, 1, bias=False)
    steps = train(network, lambda b: (network(b) - y).square().mean(), [x], OneCycle(0.1, 100), 2)
    assert steps == 200
    np.testing.assert_allclose(network.weight.detach().T, torch.linalg.lstsq(x, y)[0], atol=1e-3)


def test_a_factor_multiplies_the_rate_of_what_it_names():
    network = nn.Linear(1, 1)
    nn.init.zeros_(network.weight), nn.init.zeros_(network.bias)
    train(network, network, [torch.ones(1)], OneCycle(0.1, 5), rate_factors={"bias": 3})
    assert network.bias.item() == pytest.approx(3 * network.weight.item(), rel=1e-4)


def test_plateau_stops_early_and_keeps_the_best_weights():
    network = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(network.weight)

    def loss(batch):
        return (network.weight - batch[0]).abs().sum()

    towards_ten, best_at_three = [(torch.tensor([10.0]),)], [(torch.tensor([0.3]),)]
    steps = train(network, loss, towards_ten, Plateau(0.1, 80, best_at_three))
    assert steps == 3 + 8
    assert network.weight.item() == pytest.approx(0.3, abs=1e-4)


def test_the_elbo_finds_a_conjugate_posterior_and_leaves_no_global_parameters():
    data = torch.tensor([1.0, 2.0, 3.0])
    posterior = PyroModule()
    posterior.mean, posterior.log_scale = PyroParam(torch.zeros(1)), PyroParam(torch.zeros(1))

    def model(batch):
        centre = pyro.sample("centre", dist.Normal(torch.zeros(200), 1).to_event())
        pyro.sample("data", dist.Normal(centre, 1).expand([3, 200]).to_event(), obs=batch[:, None])

    def guide(batch):
        normal = dist.Normal(posterior.mean, posterior.log_scale.exp())
        pyro.sample("centre", normal.expand([200]).to_event())

    train(posterior, negative_elbo(model, guide), [data], OneCycle(0.1, 150))
    mean, log_scale = (parameter.item() for parameter in posterior.parameters())
    assert (mean, np.exp(log_scale)) == pytest.approx((6 / 4, 4**-0.5), abs=0.03)
    assert not list(pyro.get_param_store())
