from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro.nn import PyroModule, PyroParam
from torch import nn

from toys import series
from wqbench_models.neural.inputs import DAY, Scaling, clock, usual_in_cycle, waves
from wqbench_models.neural.layers import Recurrent, drop
from wqbench_models.neural.likelihood import GaussianMixture, observe
from wqbench_models.neural.segments import Batch, EventfulSegments, Segments, SegmentShape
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


def test_waves_recover_a_daily_and_a_half_daily_cycle():
    angle = 2 * np.pi * np.arange(1000) / 24
    found = waves((3 * np.cos(angle + 1) + np.sin(2 * angle))[:, None], cycle=24)[:, 0]
    parts = [3 * np.cos(angle + 1), 3 * np.sin(angle + 1), np.sin(2 * angle), -np.cos(2 * angle)]
    np.testing.assert_allclose(found[500:], np.transpose(parts)[500:], atol=0.3)


def test_the_usual_value_comes_from_the_same_hour_of_earlier_days():
    values = pd.Series(np.random.default_rng(0).normal(size=100))
    by_hour = values.groupby(values.index % 24)
    expected = by_hour.transform(lambda hour: hour.ewm(halflife=4).mean().shift())
    found = usual_in_cycle(values.to_numpy()[:, None], cycle=24)
    np.testing.assert_allclose(found[24:, 0], expected[24:])


@pytest.mark.parametrize("step", ["1h", "7D"])
def test_cutting_off_the_distant_past_leaves_features_and_segments_as_they_were(step):
    whole, shape = series(length=6000, gaps=0.1), SegmentShape(8, 32)
    values = whole.values.copy()
    values[1000:, 1] = np.nan  # a gap that begins before the cut
    whole, origins = replace(whole, values=values, step=pd.Timedelta(step)), np.array([5500, 5999])
    recent, moved = shape.recent(whole, origins)
    assert len(recent) < 2600
    assert (moved % 32 == origins % 32).all()
    assert (recent.times[moved] == whole.times[origins]).all()
    features = Scaling.fit(whole).features
    np.testing.assert_allclose(features(recent)[-540:], features(whole)[-540:], atol=1e-5)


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


def test_storms_are_drawn_more_often_but_count_no_more():
    labels = np.where((STEPS > 100) & (STEPS <= 104), 50.0, 1.0)
    labels[20:40] = np.nan
    segments = EventfulSegments(STEPS, labels, SegmentShape(2, 4), batch_size=64, device="cpu")
    batches = [batch for _ in range(100) for batch in segments]
    drawn = np.mean([batch.labels[batch.known].mean() for batch in batches])
    assert drawn > 4 * np.nanmean(labels)
    weighed = np.mean([batch.mean(batch.labels) for batch in batches])
    assert weighed == pytest.approx(np.nanmean(labels), rel=0.02)


def test_the_likelihood_is_torchs_and_weighs_each_segment():
    parts = dist.Categorical(logits=torch.randn(4, 3, 5)), dist.Normal(torch.randn(4, 3, 5), 0.7)
    batch = Batch(None, torch.randn(4, 3), torch.rand(4, 3) < 0.7, torch.rand(4))
    each = torch.distributions.MixtureSameFamily(*parts).log_prob(batch.labels)
    loss = negative_elbo(partial(observe, GaussianMixture(*parts)))(batch)
    torch.testing.assert_close(loss, -(each * batch.known).sum(dim=1) @ batch.weights)


@pytest.mark.parametrize("kind", [Segments, EventfulSegments])
def test_no_labels_give_no_batches(kind):
    segments = kind(STEPS, STEPS * np.nan, SegmentShape(4, 16), batch_size=4, device="cpu")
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
        torch.testing.assert_close(alone[0], together[origin], rtol=0, atol=1e-6)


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


def test_training_takes_the_steps_of_torchs_own_optimiser():
    network, inputs = nn.Linear(3, 2), 5 * torch.randn(8, 3)
    twin, schedule = deepcopy(network), OneCycle(0.1, 10, weight_decay=0.1, hold=0.3)
    train(network, lambda batch: network(batch).square().mean(), [inputs], schedule)
    optimiser = torch.optim.AdamW(twin.parameters(), 1, schedule.betas, 1e-7, 0.1)
    for rate, batch in schedule.rates(twin, None, [inputs], effort=1):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        twin(batch).square().mean().backward()
        nn.utils.clip_grad_norm_(twin.parameters(), 1)
        optimiser.step()
    torch.testing.assert_close(network.state_dict(), twin.state_dict())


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
