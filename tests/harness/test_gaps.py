"""Intervals and chances after a sensor has been silent."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wqbench
from toys import Last, lately, pooled, river
from wqbench import MixtureForecast, PointForecast, Series, Thresholds
from wqbench.protocols.schema import load_protocol
from wqbench.tasks.forecasting.folds import Fold
from wqbench.tasks.forecasting.trial import ForecastTrial

STEPS, TRAINING, SD = 9000, 1000, 0.1
METHODS = ["adaptive", "confidence-level", "scale-factor", "none"]


def walk(swing=0.0, steps=STEPS):
    """Two random walks, under a daily cycle."""
    noise = np.random.default_rng(1).normal(0, SD, (steps, 2)).cumsum(0)
    values = noise + swing * np.sin(2 * np.pi * np.arange(steps) / 24)[:, None]
    times = pd.date_range("2024-01-01", periods=steps, freq="h")
    return Series.from_frame(pd.DataFrame(values, times, ["a", "b"]))


def trials(series, method="adaptive", silent=slice(None)):
    """A trial, and the same with gaps of 23 steps in its test span, and none before."""
    rules = load_protocol("standard").changed("forecasting", {"calibration": method})
    spans = Fold.testing(TRAINING, len(series), 0.2)
    whole = ForecastTrial(0, spans, series, series.names, (1,), rules)
    values, steps = series.values.copy(), np.arange(len(series))
    values[(steps >= TRAINING) & (steps % 37 < 23), silent] = np.nan
    return whole, replace(whole, series=replace(series, values=values))


def last_reading(trial, sd=SD):
    return MixtureForecast.normal(trial.series.filled()[trial.origins, None], sd)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("silent", [slice(None), 0])
def test_intervals_hold_through_the_daily_cycle_with_no_gap_to_learn_from(method, silent):
    whole, gappy = trials(walk(swing=1), method, silent)
    tested = slice(-len(whole.test_origins), None)
    interval = gappy.calibrate(last_reading(gappy)).interval()
    held, ages = interval.covers(whole.truth()[tested])[:, 0], gappy.ages()[tested]
    for age in (3, 12, 23):
        assert 0.9 <= held[ages == age].mean() <= 0.99
    widths = (interval.upper - interval.lower)[:, 0]
    assert widths[ages == 11].mean() > widths[ages == 23].mean()


@pytest.mark.parametrize("widens", [False, True])
def test_a_random_walk_gets_its_true_width_whether_or_not_the_model_widens(widens):
    _, gappy = trials(walk(), "none")
    true_sd = SD * np.sqrt(gappy.ages()[:, None] + 1)
    lower, upper = gappy.calibrate(last_reading(gappy, true_sd if widens else SD)).interval()
    assert np.mean((upper - lower) / (2 * 1.96 * true_sd)) == pytest.approx(1, abs=0.08)


def test_chances_agree_with_the_widened_intervals():
    _, gappy = trials(walk(swing=1, steps=1500))
    calibrated = gappy.calibrate(last_reading(gappy))
    lower, upper = calibrated.interval()
    np.testing.assert_allclose(calibrated.probability(Thresholds(upper, np.True_)), 0.025)
    np.testing.assert_allclose(calibrated.probability(Thresholds(lower, np.False_)), 0.025)


def test_a_point_forecast_is_not_certain_after_a_gap():
    _, gappy = trials(walk(steps=1500))
    points = PointForecast(last_reading(gappy).median)
    chance = gappy.calibrate(points).probability(Thresholds(points.values + 0.3, np.True_))[:, 0]
    assert set(chance[gappy.ages() == 0]) == {0}
    assert chance[gappy.ages() == 8].mean() == pytest.approx(0.16, abs=0.05)  # one sd away


def test_the_widening_uses_no_later_reading():
    _, gappy = trials(walk(swing=1, steps=1500))
    values = gappy.series.values.copy()
    values[1301:] *= 50
    changed = replace(gappy, series=replace(gappy.series, values=values))
    before, after = (t.calibrate(last_reading(gappy)).interval().upper for t in (gappy, changed))
    known = gappy.origins <= 1300
    np.testing.assert_array_equal(before[known], after[known])
    assert (before[~known] != after[~known]).any()


def test_a_run_scores_the_widened_intervals_but_the_models_own_crps():
    _, gappy = trials(walk(steps=2400))
    options = {"horizons": 24, "folds": 1, "calibration": "none", "export": True, "jobs": 0}
    results = wqbench.run(Last(0.5), gappy.series, **options)
    name = next(model for model in results.scores["model"] if model != "persistence")
    rows = (
        results.details["predictions"]
        .query("model == @name and target == 'a'")
        .dropna(subset="truth")
    )
    crps = MixtureForecast.normal(rows["median"].to_numpy(), 0.5).crps(rows["truth"].to_numpy())
    assert pooled(results, "crps", name)["value"].iloc[0] == pytest.approx(crps.mean())
    raw, widened = (pooled(results, m, name)["value"] for m in ("picp", "picp_calibrated"))
    assert (widened > raw).all()


@pytest.mark.parametrize("spacing", [1, 4])
def test_a_forecast_widens_for_the_silent_sensor_alone_even_in_a_short_sparse_record(spacing):
    frame = river(length=240)
    frame.loc[np.arange(240) % spacing > 0, "dissolved_oxygen"] = np.nan
    frame.iloc[-12:, 1] = np.nan
    outlook = wqbench.forecast(
        Last(0.01), Series.from_frame(lately(frame)), horizons=1, calibration="none"
    )
    turbidity, oxygen = outlook.table.eval("upper - lower")
    assert outlook.statuses == {"turbidity": "ok", "dissolved_oxygen": "silent"}
    assert turbidity == pytest.approx(0.0392, abs=1e-4)
    assert oxygen > 1
