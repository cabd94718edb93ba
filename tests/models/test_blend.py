"""The online blend, with members whose quality is known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import wqbench
from networks import past_of
from toys import river
from wqbench import MixtureForecast, Series
from wqbench_models.gh_mdn_plus.blend import MEMBERS, Blend

HORIZONS = (1, 6)
ORIGINS = np.arange(99, 1500)


@dataclass
class Fixed:
    mean: float

    def predict(self, history, origins):
        return MixtureForecast.normal(np.full((len(origins), 2, 1), self.mean), 1.0)


@pytest.fixture
def noise():
    times = pd.date_range("2024", periods=1500, freq="h")
    return Series.from_frame(pd.DataFrame({"x": np.random.default_rng(0).normal(size=1500)}, times))


def blend_of(data, *means):
    """None is a member that declined."""
    model, members = Blend(), tuple(None if mean is None else Fixed(mean) for mean in means)
    model.fit(past_of(data.head(100), horizons=HORIZONS, upstream=members))
    return model


@pytest.mark.parametrize(
    "means", [(0, 2, 2, 2), (2, 0, 2, 2), (2, 2, 0, 2), (-0.8, 1.2, 3, 3), (None, 0, 2, 2)]
)
def test_it_finds_the_member_or_the_mixture_that_is_right(noise, means):
    forecast = blend_of(noise, *means).predict(noise, ORIGINS)
    np.testing.assert_allclose(forecast.median[-1], 0, atol=0.2)
    np.testing.assert_allclose(forecast.quantile(0.84)[-1] - forecast.median[-1], 1, atol=0.02)
    np.testing.assert_allclose(sum(forecast.diagnostics.values()), 1)


@pytest.mark.parametrize("stride", [1, 5])
def test_a_reading_moves_no_weight_until_the_moment_it_is_known(noise, stride):
    model, origins = blend_of(noise, 0, 1, 1, 2), ORIGINS[::stride]
    for row, horizon in enumerate(HORIZONS):
        moment = origins[100] + horizon
        changed = replace(noise, values=noise.values + 9 * (np.arange(1500) == moment)[:, None])
        before, after = (model.predict(data, origins).values for data in (noise, changed))
        moved = (before != after)[:, row].any(axis=(1, 2))
        assert origins[moved][0] == origins[origins >= moment][0]


def test_it_starts_afresh_at_each_call(noise):
    model = blend_of(noise, 2, 2, 0, 2)
    first = model.predict(noise, ORIGINS).median[0]
    np.testing.assert_allclose(model.predict(noise, ORIGINS[-1:]).median[0], first, atol=1e-5)


def test_it_runs_in_the_harness_and_passes_the_audit_with_its_members():
    models = ["blend", *MEMBERS]
    results = wqbench.run(models, river(gaps=0.05), folds=2, horizons=HORIZONS, jobs=0)
    crps = (
        results.scores.query("metric == 'crps' and fold == 'all'").groupby("model")["value"].sum()
    )
    assert set(crps.index) == {*models, "persistence"}
    assert crps["blend"] < 1.03 * crps[list(MEMBERS)].min()


def test_it_is_ranked_on_daily_data_which_its_pretrained_member_declines():
    frame = river(length=160)
    frame.index = pd.date_range("2024", periods=len(frame), freq="D")
    models = ["blend", "gh-mdn-pretrained"]
    results = wqbench.run(models, frame, protocol="quick", folds=1, horizons=[1], jobs=0)
    status = results.leaderboard.set_index("model")["status"]
    assert status[models].tolist() == ["ranked", "declined"]
