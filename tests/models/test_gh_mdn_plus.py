"""gh-mdn-plus and its parts, against closed forms, simulations and other libraries."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from scipy.signal import lfilter
from scipy.stats import norm

from networks import fitted, past_of
from toys import series
from wqbench import MixtureForecast, Series
from wqbench_models.baselines.naive import Persistence
from wqbench_models.gh_mdn_plus.analogs import Analogs
from wqbench_models.gh_mdn_plus.autoregression import Autoregression
from wqbench_models.gh_mdn_plus.filters import recent, recent_at_phase, trailing_median
from wqbench_models.gh_mdn_plus.mixture import RoundedMixture
from wqbench_models.gh_mdn_plus.model import GhMdnPlus
from wqbench_models.gh_mdn_plus.ridge import OnlineRidge, refit_times
from wqbench_models.gh_mdn_plus.rounding import as_readings, sensor_grid
from wqbench_models.gh_mdn_plus.screening import Screen
from wqbench_models.gh_mdn_plus.signals import Signals, Units

STEPS, TRAINED = 4000, 3000
ORIGINS = np.arange(TRAINED - 1, STEPS - 6)


def random_mixture(grid, cells=50):
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.ones(4), cells)
    means, scales = rng.normal(size=(cells, 4)), rng.lognormal(-0.7, 0.5, (cells, 4))
    parts = (weights.T, means.T, scales.T, np.full(cells, grid), rng.normal(size=cells))
    return RoundedMixture(*map(torch.tensor, parts)), MixtureForecast(weights, means, scales)


def test_the_mixtures_crps_and_quantiles_agree_with_the_harness():
    mixture, reference = random_mixture(grid=0.0)
    truth = np.linspace(-3, 3, 50)
    np.testing.assert_allclose(mixture.crps(torch.tensor(truth)), reference.crps(truth), 1e-6)
    levels = np.array([0.001, 0.025, 0.3, 0.5, 0.9, 0.999])
    reached = [reference.cdf(each) for each in mixture.quantiles(torch.tensor(levels)).numpy().T]
    assert np.abs(norm.ppf(reached) - norm.ppf(levels)[:, None]).max() < 0.12


def test_far_quantiles_do_not_move_with_the_rounding_of_the_weights():
    weights, scales = torch.tensor([[0.99], [0.01]]), torch.tensor([[1.0], [100.0]])
    means, zero, levels = torch.zeros(2, 1), torch.zeros(1), torch.tensor([0.997, 0.999])
    exact, rounded = (
        RoundedMixture(weights * total, means, scales, zero, zero).quantiles(levels)
        for total in (1, 1 - 2e-7)
    )
    np.testing.assert_allclose(rounded, exact, rtol=2e-6)


def test_rounded_scores_agree_with_the_mixtures_own_draws():
    torch.manual_seed(0)
    mixture, _ = random_mixture(grid=1.5)
    truth, (draws, others) = mixture.sample(), mixture.sample(torch.Size([2, 50_000]))
    simulated = (draws - truth).abs().mean(0) - (draws - others).abs().mean(0) / 2
    np.testing.assert_allclose(mixture.crps(truth), simulated, atol=0.05)
    frequency = (draws == truth).double().mean(0)
    np.testing.assert_allclose(mixture.log_prob(truth).exp(), frequency, atol=0.015)


@pytest.mark.parametrize("window", [2, 5, 24, 97])
def test_the_filters_agree_with_pandas(window):
    table = pd.DataFrame(np.random.default_rng(window).normal(size=(200, 2)))
    medians = table.rolling(window).quantile(0.5, interpolation="higher")[window:]
    np.testing.assert_allclose(trailing_median(table.to_numpy(), window)[window:], medians)
    by_phase = table.groupby(table.index % window).transform(lambda x: x.ewm(halflife=3).mean())
    np.testing.assert_allclose(recent_at_phase(table.to_numpy(), window, 3), by_phase)


@pytest.mark.parametrize("half_life", [1.5, 200])
def test_a_mean_skips_gaps_as_pandas_does(half_life):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((300, 4)) < [0, 0.1, 0.9, 1], np.nan, rng.normal(size=(300, 4)))
    expected = pd.DataFrame(values).ewm(halflife=half_life, ignore_na=True).mean().fillna(0)
    np.testing.assert_allclose(recent(values, half_life), expected, atol=1e-12)


def test_analogs_foresee_a_cycle_that_alternates_between_two_shapes():
    shapes = np.random.default_rng(0).normal(size=48)
    times = pd.date_range("2024", periods=960, freq="h")
    data = Series.from_frame(pd.DataFrame({"x": np.tile(shapes, 20)}, times))
    analogs = Analogs(Signals(data, Units.of(data), 0).of_variable(0))
    foreseen = analogs.mean(analogs.path, ahead=6) - analogs.mean(analogs.path)
    np.testing.assert_allclose(
        foreseen[500:-6], (analogs.path[6:] - analogs.path[:-6])[500:], atol=0.01
    )


def test_the_grid_follows_a_sensor_that_drops_a_decimal_at_high_readings():
    rng = np.random.default_rng(0)
    low, high = rng.uniform(1, 9, 100).round(1), rng.uniform(10, 90, 100).round()
    grid = sensor_grid(np.concatenate([low, [np.nan], high, rng.normal(size=100)]))
    np.testing.assert_allclose(grid[[5, 99, 100, 200, 300]], [0, 0.1, 0.1, 1, 0], atol=1e-5)


@pytest.mark.parametrize("size", [1e-8, 2e-6, 1])
def test_quantiles_of_unrounded_readings_stay_as_they_are_in_any_unit(size):
    readings = size * np.random.default_rng(0).normal(size=200)
    series = Series.from_frame(pd.DataFrame({"x": readings}, pd.date_range("2024", periods=200)))
    quantiles = size * np.linspace(-2, 2, 9).reshape(1, 1, 1, -1)
    moved = as_readings(quantiles, series, np.array([199]))
    np.testing.assert_allclose(moved, quantiles, atol=size / 1000)


def test_the_regression_ignores_spikes_and_can_carry_on_where_it_stopped():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(3000, 3))
    goals = design @ [[1.0], [-2.0], [0.0]] + 0.1 * rng.standard_cauchy((3000, 1))
    whole, resumed = (OnlineRidge.blank(np.ones(3), np.array([4])) for _ in range(2))
    refits = refit_times(3000, 2000)
    whole.learn(design, goals, 4, refits)
    np.testing.assert_allclose(whole.slopes[-1, :, :, 0], [[1, -2, 0]] * 2, atol=0.08)
    resumed.learn(design[:2000], goals[:2000], 4, refit_times(2000, 2000))
    resumed.learn(design, goals, 4, refits)
    np.testing.assert_equal(resumed.forecasts(design, refits), whole.forecasts(design, refits))


def test_a_spike_among_the_first_rows_leaves_the_regression_robust():
    design = np.random.default_rng(0).normal(size=(1000, 2))
    goals = design @ [[1.0], [-2.0]]
    goals[10::170] = 1e6
    regression = OnlineRidge.blank(np.ones(2), np.array([1]))
    regression.learn(design, goals, 1, refit_times(1000, 1000))
    np.testing.assert_allclose(regression.slopes[-1, :, :, 0], [[1, -2]] * 2, atol=0.3)


@pytest.fixture(scope="module")
def estuary():
    """A tide, a coarse pH sensor, and turbidity that turns wild an hour after a warning."""
    rng, hours = np.random.default_rng(0), np.arange(STEPS)
    tide = 3 * np.sin(2 * np.pi * hours / 12.42) + 2 * np.sin(2 * np.pi * hours / 25.82)
    warning = rng.random(STEPS) < 0.04
    columns = {
        "conductivity": 500 + tide + 0.3 * rng.normal(size=STEPS),
        "ph": (7.5 + lfilter([0.02], [1, -0.99], rng.normal(size=STEPS))).round(1),
        "turbidity": 50 + rng.normal(size=STEPS) * np.where(np.roll(warning, 1), 10, 0.5),
        "rainfall": 5.0 * warning,
    }
    data = Series.from_frame(pd.DataFrame(columns, pd.date_range("2024", periods=STEPS, freq="h")))
    past = past_of(data.head(TRAINED), data.names[:3], (1, 6))
    torch.manual_seed(0)
    model = fitted(GhMdnPlus(), past)
    return data, past, model, model.predict(data, ORIGINS), data.ahead((1, 6))[ORIGINS, :, :3]


def test_a_tide_is_forecast_down_to_its_noise(estuary):
    *_, forecast, truth = estuary
    assert (forecast.crps(truth)[..., 0].mean(0) < 1.15 * 0.3 / np.sqrt(np.pi)).all()
    assert 0.92 < forecast.interval(0.95).covers(truth)[..., 0].mean() < 0.98


def test_a_coarse_sensor_is_forecast_on_its_grid_and_better_than_by_persistence(estuary):
    data, past, _, forecast, truth = estuary
    values = forecast.values[:, :, 1]
    np.testing.assert_allclose(values, values.round(1), atol=1e-9)
    persistence = fitted(Persistence(), past).predict(data, ORIGINS)
    assert forecast.crps(truth)[:, 0, 1].mean() < persistence.crps(truth)[:, 0, 1].mean()


def test_the_gate_learns_its_trigger_from_another_variable(estuary):
    data, _, _, forecast, _ = estuary
    warned = data.values[ORIGINS, 3] > 0
    gate, multiplier = (forecast.diagnostics[name] for name in ("event_probability", "multiplier"))
    assert gate.shape == multiplier.shape == forecast.shape
    assert (multiplier >= 1).all()
    assert gate[warned, 0, 2].mean() > 2 * gate[~warned, 0, 2].mean()
    width = (forecast.quantile(0.9) - forecast.quantile(0.1))[:, 0, 2]
    assert np.median(width[warned]) > 3 * np.median(width[~warned])


def test_the_network_is_a_pyro_model_of_the_observed_errors(estuary):
    _, past, _, _, _ = estuary
    with pyro.poutine.trace() as tracer:
        GhMdnPlus(max_steps=1).fit(past)
    assert tracer.trace.nodes["error"]["is_observed"]


def test_the_manual_lists_the_features_that_the_network_reads(estuary):
    data, _, model, _, _ = estuary
    examples = model.examples(data.head(2), np.array([0]), np.array([[0]]), Autoregression({}))
    manual = (Path(__file__).parents[2] / "docs" / "gh-mdn-plus.md").read_text(encoding="utf-8")
    table = manual.partition("| About | Features |")[2].partition("\n\n")[0]
    read = {name for names in examples.feature_names.values() for name in names}
    assert set(re.findall(r"`(\w+)`", table)) == read


def test_a_long_history_is_cut_short_without_changing_the_forecast(estuary):
    data, _, model, forecast, truth = estuary
    from_the_start = model.predict(data, np.append(0, ORIGINS))
    difference = np.abs(from_the_start.median[1:] - forecast.median).mean(0)
    assert (difference < 0.05 * forecast.crps(truth).mean(0)).all()
    alone = model.predict(data.head(ORIGINS[500] + 1), ORIGINS[500:501])
    # Single precision can tip the odd quantile over to the sensor's next digit.
    assert np.isclose(alone.values[0], forecast.values[500], 1e-4).mean() > 0.97


@pytest.fixture(scope="module")
def floods():
    """Floods of six hours. Flow is steady in each, and turbidity scatters about its power."""
    rng, hours = np.random.default_rng(0), np.arange(STEPS)
    sizes = rng.uniform(1, 4, STEPS).take(hours // 100) * (hours % 100 >= 94)
    heights = 60 * sizes**1.5
    columns = {
        "turbidity": 5 + heights * rng.lognormal(0, 0.4, STEPS) + 0.3 * rng.normal(size=STEPS),
        "flow": 20 + 50 * sizes + rng.normal(size=STEPS),
    }
    data = Series.from_frame(pd.DataFrame(columns, pd.date_range("2024", periods=STEPS, freq="h")))
    return Signals(data, Units.of(data), 0), heights


def test_another_variable_tells_how_high_an_excursion_will_go(floods):
    signals, heights = floods
    first_hours = np.arange(1594, STEPS, 100)
    guesses = (Autoregression({}).excursion_height(signals, 0), signals.excursion_height[:, 0])
    helped, alone = (
        np.abs(np.log(guess[first_hours] * signals.units.change[0] / heights[first_hours])).mean()
        for guess in guesses
    )
    assert helped < 0.7 * alone


def test_volatility_forgets_an_excursion_once_it_has_ended(floods):
    volatility = floods[0].volatility[:, 0].reshape(-1, 100)[5:]
    before, during, after = np.median(volatility[:, [90, 98, 2]], axis=0)
    assert during > 10 * before
    assert after < 1.3 * before


def forecast_with(step, column, usual_changes):
    """From the end of a river with two long gaps, after adding to one of its readings."""
    river = series(length=400)
    values = river.values.copy()
    values[100:130] = values[320:350] = np.nan
    values[step, column] += usual_changes * np.median(np.abs(np.diff(river.values[:, column])))
    data = replace(river, values=values)
    torch.manual_seed(0)
    model = fitted(GhMdnPlus(max_steps=3), past_of(data.head(300), ("turbidity",), (1, 24)))
    return model.predict(data, np.arange(350, 400)).values


@pytest.mark.parametrize(
    ("step", "column", "usual_changes"),
    [
        pytest.param(0, 0, 1e6, id="first"),
        pytest.param(0, 0, -1e3, id="first and less wild"),
        pytest.param(0, 1, 1e6, id="first of an input"),
        pytest.param(slice(3), 0, 1e6, id="first three"),
        pytest.param(5, 0, -1e6, id="sixth"),
        pytest.param(130, 0, 1e6, id="after a gap in training"),
        pytest.param(350, 0, 1e4, id="after a later gap"),
        pytest.param(280, 0, 1e6, id="amid the record"),
    ],
)
def test_a_wild_reading_has_no_more_effect_than_a_missing_one(step, column, usual_changes):
    wild, missing = (forecast_with(step, column, added) for added in (usual_changes, np.nan))
    np.testing.assert_equal(wild, missing)


def test_floods_pass_the_screen_and_so_does_a_new_level_once_it_has_lasted(floods):
    data = floods[0].series
    screen = Screen.of(data.head(90))  # which has seen no flood
    np.testing.assert_equal(screen.apply(data).values, data.values)
    shifted = replace(data, values=data.values + 1e7 * (np.arange(STEPS) >= 1000)[:, None])
    hidden = np.isnan(screen.apply(shifted).values).any(axis=1)
    assert np.flatnonzero(hidden).tolist() == [1000, 1001, 1002]


def test_a_fill_value_is_hidden_however_long_it_lasts():
    data = series(length=300)
    filled = np.isin(np.arange(300), range(200, 230))
    values = np.where(filled[:, None], 9.97e36, data.values)
    screened = Screen.of(data.head(150)).apply(replace(data, values=values))
    np.testing.assert_equal(screened.values, np.where(filled[:, None], np.nan, data.values))


@pytest.mark.parametrize("usual", [np.full(48, 7.0), np.sin(np.arange(48))])
def test_a_wild_reading_cannot_set_the_standard_of_a_short_or_stuck_record(usual):
    data = series(length=48).select(["turbidity"])
    data = replace(data, values=np.where(np.arange(48) == 1, 1e6, usual)[:, None])
    assert np.flatnonzero(np.isnan(Screen.of(data).apply(data).values)).tolist() == [1]
