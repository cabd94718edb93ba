"""gh-mdn-pretrained, its weights and how they are made; and inputs known ahead, in both models."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter

from networks import fitted, past_of
from toys import series
from wqbench import InputError, Series
from wqbench.fingerprint.keys import digest
from wqbench_models.baselines.naive import Persistence
from wqbench_models.gh_mdn_plus.autoregression import Autoregression
from wqbench_models.gh_mdn_plus.baseline import Baseline
from wqbench_models.gh_mdn_plus.features import Cells
from wqbench_models.gh_mdn_plus.model import GhMdnPlus
from wqbench_models.gh_mdn_plus.prior import SlopePrior
from wqbench_models.gh_mdn_plus.ridge import OnlineRidge
from wqbench_models.gh_mdn_plus.shapes import horizon_shapes, target_shapes
from wqbench_models.gh_mdn_plus.signals import Signals, Units
from wqbench_models.gh_mdn_pretrained.model import GhMdnPretrained
from wqbench_models.gh_mdn_pretrained.pretraining.corpus import records
from wqbench_models.gh_mdn_pretrained.pretraining.muon import Muon
from wqbench_models.gh_mdn_pretrained.pretraining.run import Budget, pretrain
from wqbench_models.gh_mdn_pretrained.weights import SHIPPED, Weights


def hourly(**columns):
    frame = pd.DataFrame(columns)
    return Series.from_frame(frame.set_axis(pd.date_range("2024", periods=len(frame), freq="h")))


def mean_crps(model, data, trained, horizons, targets=None):
    """By horizon, from every origin after the training span."""
    past = past_of(data.head(trained), targets, horizons)
    origins = np.arange(trained - 1, len(data) - max(horizons))
    torch.manual_seed(0)
    forecast = fitted(model, past).predict(data, origins)
    return forecast.crps(data.select(past.targets).ahead(horizons)[origins]).mean(axis=(0, 2))


def test_three_days_of_an_unknown_variable_are_enough_to_forecast_its_cycle():
    hours, rng = np.arange(150), np.random.default_rng(0)
    data = hourly(fdom=40 + 3 * np.sin(2 * np.pi * hours / 24) + 0.2 * rng.normal(size=150))
    ours, naive = (mean_crps(kind(), data, 72, (3, 11)) for kind in (GhMdnPretrained, Persistence))
    assert (ours < 0.3 * naive).all()


def test_a_random_walk_is_forecast_nearly_as_well_as_is_possible_at_any_horizon():
    walks = np.random.default_rng(0).normal(size=(4, 1200)).cumsum(axis=1)
    data, horizons = hourly(**dict(zip("abcd", walks, strict=True))), (1, 4, 17, 60)
    best = np.sqrt(np.array(horizons) / np.pi)
    assert (
        mean_crps(GhMdnPretrained(), data, 400, horizons) < [1.08, 1.12, 1.25, 1.4] * best
    ).all()


@pytest.mark.parametrize("step", ["15min", "1D"])
def test_it_declines_other_steps(step):
    data = series(length=100)
    assert GhMdnPretrained().declines(past_of(data)) is None
    assert "hourly" in GhMdnPretrained().declines(past_of(replace(data, step=pd.Timedelta(step))))


def test_the_weights_are_small_and_other_weights_give_another_key(tmp_path):
    assert SHIPPED.stat().st_size < 2e6
    weights, path = Weights.read(SHIPPED), tmp_path / "weights.npz"
    weights.write(path)
    key = digest(GhMdnPretrained(weights=path))
    assert digest(GhMdnPretrained(weights=path)) == key
    weights.network["head.bias"][0] += 1
    weights.write(path)
    assert digest(GhMdnPretrained(weights=path)) != key


@pytest.mark.parametrize("fault", ["empty", "text", "cut short", "pickle", "other shape", "nan"])
def test_a_file_that_holds_no_usable_weights_is_refused_before_any_fit(tmp_path, fault):
    weights, path = Weights.read(SHIPPED), tmp_path / "weights.npz"
    match fault:
        case "empty":
            path.touch()
        case "text":
            path.write_text("time,ph\n")
        case "cut short":
            path.write_bytes(SHIPPED.read_bytes()[:100_000])
        case "pickle":
            np.savez(path, means=np.array([{}]))
        case "other shape":
            weights.network["head.bias"] = weights.network["head.bias"][1:]
            weights.write(path)
        case "nan":
            weights.network["head.bias"][0] = np.nan
            weights.write(path)
    with pytest.raises(InputError, match="does not hold weights"):
        GhMdnPretrained(weights=path)


def test_pretraining_is_seeded_and_makes_weights_that_the_model_can_use(tmp_path, monkeypatch):
    monkeypatch.setattr("wqbench_models.gh_mdn_pretrained.pretraining.corpus.MATURE_STEPS", 1000)
    stations, budget = [series(length=1000)], Budget(prior_records=2, records=1, steps=2)
    first, second = (pretrain(stations, budget, seed=1) for _ in range(2))
    np.testing.assert_equal(first, second)
    first.write(tmp_path / "weights.npz")
    model = GhMdnPretrained(weights=tmp_path / "weights.npz")
    assert np.isfinite(mean_crps(model, series(length=200), 150, (1,))).all()


def test_muon_takes_the_steps_of_pytorchs():
    torch.manual_seed(0)
    ours = torch.nn.ModuleDict({"hidden": torch.nn.Linear(6, 9), "head": torch.nn.Linear(9, 1)})
    theirs, start, inputs = deepcopy(ours.hidden), ours.hidden.weight.clone(), torch.randn(40, 6)
    muon = Muon(ours, weight_decay=0.1)
    reference = torch.optim.Muon([theirs.weight], lr=0.05, adjust_lr_fn="match_rms_adamw")
    for goals in torch.randn(3, 40, 9):
        muon.step((inputs @ ours.hidden.weight.T - goals).square().sum(), rate=0.05, clip=None)
        reference.zero_grad()
        (inputs @ theirs.weight.T - goals).square().sum().backward()
        reference.step()
    # PyTorch's is only as exact as bfloat16.
    assert (ours.hidden.weight - theirs.weight).norm() < 0.03 * (theirs.weight - start).norm()


def test_signed_shapes_turn_over_with_the_series_and_the_others_stay():
    hours, rng = np.arange(500), np.random.default_rng(0)
    readings = 3 * np.sin(2 * np.pi * hours / 24) + rng.normal(size=500).cumsum()
    origins, horizons = np.arange(400, 500), np.array([1, 7, 30])

    def shapes(values):
        data = hourly(fdom=values)
        baseline = Baseline(Signals(data, Units.of(data), 0), 0, horizons, Autoregression({}), 24)
        cells = Cells(baseline, origins, np.tile(horizons, (len(origins), 1)))
        return target_shapes(cells), horizon_shapes(cells)

    for upright, upside_down in zip(shapes(readings), shapes(-readings), strict=True):
        for name, values in upright.signed.items():
            assert np.corrcoef(values.ravel(), upside_down.signed[name].ravel())[0, 1] < -0.9, name
        for name, values in upright.unsigned.items():
            assert np.corrcoef(values.ravel(), upside_down.unsigned[name].ravel())[0, 1] > 0.9, name


def test_the_corpus_has_unnamed_targets_foreseen_weather_and_far_horizons():
    drawn = list(records([series(length=1000)], seed=0, numbers=range(25)))
    variables = [variable for record in drawn for variable in record.signals.series.variables]
    assert any(variable.name.startswith("unnamed") for variable in variables)
    assert {variable.role for variable in variables if variable.lead} == {"input"}
    assert len({record.horizons[-1] for record in drawn}) > 5


def test_a_horizon_beyond_the_priors_takes_the_slopes_of_its_time_of_day():
    prior = SlopePrior(np.tile(np.arange(1, 49), (3, 1, 1)), np.zeros((5, 1, 1)))
    assert prior.slopes("ph", np.array([1, 48, 49, 72, 174])).tolist() == [[1, 48, 25, 48, 30]]


def test_a_prior_gives_the_slopes_of_a_bayesian_regression():
    rng = np.random.default_rng(0)
    design, goals = rng.normal(size=(20, 3)), rng.uniform(0.99, 1.01, (20, 1))
    precision = np.array([[9.0, 2.0], [2.0, 4.0]])
    regression = OnlineRidge.blank(np.zeros(3), np.array([1]))
    regression.learn(design, goals, 1, [0, 20, 40], precision)
    expected = np.linalg.solve(design.T @ design + np.pad(precision, (0, 1)), design.T @ goals)
    np.testing.assert_allclose(regression.slopes[-1], [expected] * 2, atol=0.005)


@pytest.fixture(scope="module")
def pond():
    """Water that follows the air, which nothing in the past foretells."""
    rng = np.random.default_rng(0)
    air = lfilter([1], [1, -0.97], rng.normal(size=1500))
    water = 15 + lfilter([0.06], [1, -0.94], air) + 0.02 * rng.normal(size=1500)
    return hourly(temperature=water, air_temperature=air)


@pytest.mark.parametrize("kind", [GhMdnPretrained, GhMdnPlus])
def test_the_air_known_ahead_foretells_the_water_up_to_the_lead_and_past_it(pond, kind):
    known, blind = (
        mean_crps(kind(max_steps=10), data, 1000, (6, 24, 30), ("temperature",))
        for data in (pond.with_lead("air_temperature", 24), pond)
    )
    assert (known < 0.5 * blind).all()


@pytest.mark.parametrize("kind", [GhMdnPretrained, GhMdnPlus])
def test_a_value_at_the_lead_counts_and_one_beyond_it_changes_nothing(pond, kind):
    origin, lead, pond = 400, 12, pond.head(500)
    past = past_of(pond.with_lead("air_temperature", lead).head(300), ("temperature",), (12, 24))
    model = fitted(kind(max_steps=2), past)

    def forecast(warmer_from):
        values = pond.values.copy()
        values[warmer_from:, 1] += 10
        history = replace(pond, values=values).with_lead("air_temperature", lead)
        return model.predict(history, np.array([origin, origin + 50])).values[0]

    unchanged = forecast(len(pond))
    np.testing.assert_equal(forecast(origin + lead + 1), unchanged)
    assert (forecast(origin + lead) != unchanged).any()
