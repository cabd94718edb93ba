"""`--within`: a window's extreme as a target, its chance, and the spells that it warns of."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wqbench
from toys import Last, pooled, river, samples, series
from wqbench.cli.run import show_leaderboard
from wqbench.protocols.options import Options
from wqbench.reports.alerts import alert_answers
from wqbench.results.run_writing import write_run
from wqbench.tasks.forecasting.alert_scores import COUNTS
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.extremes import Extreme, agreeing, with_extremes
from wqbench.tasks.making import make_task

OXYGEN, LOWEST = "dissolved_oxygen", "dissolved_oxygen_min_24h"
ALERT = {"below": "dissolved_oxygen=7"}


def task(data=None, protocol="quick", **options):
    data = series() if data is None else data
    return make_task(data, protocol, Options.checked(ALERT | options, "Options"))


def run(models=Last, data=None, **options):
    data = series() if data is None else data
    return wqbench.run(models, data, protocol="quick", jobs=0, **ALERT | options)


def cases_of(trial, model):
    model.fit(trial.training)
    return trial.cases(trial.predict(model, 0).prediction)


def hourly(values):
    times = pd.date_range("2024-01-01", periods=len(values), freq="h")
    return wqbench.Series.from_frame(pd.DataFrame({OXYGEN: values}, times))


def test_the_truth_is_the_extreme_after_the_origin_if_the_window_is_well_read():
    data = series(gaps=0.2)
    trial = task(data, above="turbidity=11", within="24h,6").trials[0]
    for name, column, steps, extreme in [
        (LOWEST, 1, 24, np.nanmin),
        ("turbidity_max_6h", 0, 6, np.nanmax),
    ]:
        windows = [data.values[t + 1 : t + 1 + steps, column] for t in trial.origins]
        expected = [extreme(w) if np.mean(~np.isnan(w)) >= 0.75 else np.nan for w in windows]
        assert 0 < np.isnan(expected).mean() < 1
        truth = trial.truth()[..., trial.targets.index(name)]
        own = np.array(trial.horizons) == steps
        np.testing.assert_array_equal(truth[:, own][:, 0], expected)
        assert np.isnan(truth[:, ~own]).all()


def test_the_column_holds_nothing_later_nor_doubted_and_is_as_fresh_as_its_source():
    data, extremes = series(gaps=0.3), [Extreme(OXYGEN, "below", 24, "24h")]
    whole = with_extremes(data, extremes)
    for steps in (5, 100, 333):
        cut = with_extremes(data.head(steps), extremes)
        np.testing.assert_array_equal(cut.values, whole.values[:steps])
    np.testing.assert_array_equal(whole.age()[:, 2], data.age()[:, 1])

    spike = np.arange(100) == 50
    doubted = replace(hourly(np.where(spike, 1.0, 8.0)), doubted=spike[:, None])
    assert np.nanmin(with_extremes(doubted, extremes).for_models().values) == 8
    assert np.nanmin(extremes[0].observed(doubted)) == 1


def test_a_cold_start_window_sees_nothing_before_it_and_lies_where_it_would():
    data = hourly(np.arange(4000) / 100)
    trials = task(data, "cold-start", within="24h").trials
    assert [t.series.start for t in trials] == [
        t.series.start for t in task(data, "cold-start").trials
    ]
    assert all(t.series.values[:, 1].min() == t.series.values[0, 0] for t in trials)


def test_a_minimum_that_rests_for_days_is_not_a_stuck_sensor():
    values = river(1500)[OXYGEN].to_numpy().copy()
    values[::45] = 3 - np.arange(0, 1500, 45) // 180 / 10
    assert task(hourly(values), within="48h").evidence().left_out == []


def test_other_targets_are_scored_as_without_a_window():
    plain, windowed = run(), run(within="24h,48h", export=True)
    made = windowed.scores["target"].str.contains("_min_")
    pd.testing.assert_frame_equal(windowed.scores[~made].reset_index(drop=True), plain.scores)

    cells = set(pooled(plain, "crps", "Last").index) | {(LOWEST, 24), (f"{OXYGEN}_min_48h", 48)}
    assert set(pooled(windowed, "crps", "Last").index) == cells
    for table in [*windowed.details.values(), windowed.comparisons]:
        if {"target", "horizon"} <= set(table):
            listed = zip(table["target"], table["horizon"], strict=True)
            assert set(listed) <= cells | {("all", "all")}

    rows = (
        windowed.details["predictions"]
        .query("model == 'Last' and target == @LOWEST")
        .dropna(subset="truth")
    )
    brier = np.mean((rows["p_below_7"] - (rows["truth"] < 7)) ** 2)
    assert pooled(windowed, "brier_below_7", "Last")["value"][LOWEST, 24] == pytest.approx(brier)


@pytest.mark.parametrize(
    ("step", "within", "cells"),
    [
        ("1h", "1d,24h,6", [("min_6h", 6), ("min_24h", 24)]),
        ("3h", "24h,2d", [("min_24h", 8), ("min_2d", 16)]),
        ("1d", [3, "24h"], [("min_24h", 1), ("min_3d", 3)]),
    ],
)
def test_windows_are_given_in_hours_days_or_steps(step, within, cells):
    data = replace(series(), step=pd.Timedelta(step.replace("d", "D")))
    backtest = task(data, within=within)
    assert backtest.cells[-2:] == [(f"{OXYGEN}_{n}", h) for n, h in cells]
    assert any("misses shorter dips" in note for note in backtest.notes) == (step != "1h")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": "24h", "below": []}, "needs a threshold.*--below"),
        ({"within": "90min"}, "'90min' is not a whole number of steps of 1h.*--within 3h"),
        ({"within": "soon"}, "'soon' is not a whole number"),
        ({"within": 0}, "'0' is not a whole number"),
        ({"within": "30d"}, "30d is too long.*test span of 233.*--within 93h or less"),
    ],
)
def test_a_bad_window_gets_a_remedy(options, message):
    with pytest.raises(wqbench.InputError, match=message):
        task(**options)


def test_a_window_is_refused_for_a_table_and_where_its_name_is_taken():
    with pytest.raises(wqbench.InputError, match="--within do not apply"):
        wqbench.run("majority", samples(), label="kind", within="24h", jobs=0)
    with pytest.raises(wqbench.InputError, match=f"already has a variable '{LOWEST}'"):
        task(wqbench.Series.from_frame(river().assign(**{LOWEST: 1.0})), within="24h")


def test_agreement_raises_a_window_to_what_lies_in_it_and_invents_no_chance():
    steps = {1: np.array([0.1, np.nan, 0.9]), 30: np.array([0.6, 0.1, 0.1])}
    agreed = agreeing(steps, {24: np.array([0.05, 0.4, np.nan]), 48: np.array([0.2, 0.3, 0.5])})
    np.testing.assert_array_equal(agreed[24], [0.1, 0.4, np.nan])
    np.testing.assert_array_equal(agreed[48], [0.6, 0.4, 0.9])


@pytest.mark.parametrize("seed", range(6))
def test_the_chances_of_any_forecast_agree(seed):
    rng = np.random.default_rng(seed)
    method = ["adaptive", "none", "scale-factor"][seed % 3]
    data, within = series(seed=seed, gaps=0.05), rng.choice(40, 3, replace=False) + 1
    trial = task(
        data, above="dissolved_oxygen=9", within=within.tolist(), calibration=method
    ).trials[0]
    centre = rng.normal(8, 1, (len(trial.origins), len(trial.horizons), len(trial.targets)))
    forecasts = [
        wqbench.PointForecast(centre),
        wqbench.MixtureForecast.normal(centre, rng.uniform(0.1, 2, centre.shape)),
        wqbench.SampleForecast(centre[..., None] + rng.normal(size=(*centre.shape, 9))),
    ]
    for cases in map(trial.cases, forecasts):
        for side, lax, strict in [("below", 7.5, 7), ("above", 8.5, 9)]:
            alert = Alert(OXYGEN, side, strict)
            chances, laxer = cases.chances(alert), cases.chances(replace(alert, limit=lax))
            shorter = 0
            for extreme in alert.windows(trial.extremes):
                last, column = (
                    trial.horizons.index(extreme.steps),
                    trial.targets.index(extreme.name),
                )
                window = chances[:, last, column]
                assert (window >= chances[:, : last + 1, trial.targets.index(OXYGEN)].max(1)).all()
                assert ((shorter <= window) & (window <= laxer[:, last, column] + 1e-12)).all()
                assert (window <= 1).all()
                shorter = window


@dataclass
class WhiteNoise(wqbench.Forecaster):
    """Right about independent readings around 8, but for an `error` in their lowest of 24."""

    error: float = 0.0

    def fit(self, past):
        self.horizons = past.horizons

    def predict(self, history, origins):
        levels = np.linspace(0.01, 0.99, 15)
        lowest = stats.norm.ppf(1 - (1 - levels) ** (1 / 24), 8) + self.error
        values = np.tile(
            [stats.norm.ppf(levels, 8), lowest], (len(origins), len(self.horizons), 1, 1)
        )
        return wqbench.QuantileForecast(levels, values)


@pytest.mark.parametrize("error", [0, 0.3])
def test_the_chance_nears_the_true_one_where_no_single_step_is_likely(error):
    data = hourly(np.random.default_rng(1).normal(8, 1, 24_000))
    trial = task(data, within="24h", folds=1, stride=5).trials[0]
    chances = cases_of(trial, WhiteNoise(error)).chances(Alert(OXYGEN, "below", 6))
    assert chances[-500:, -1, 1].mean() == pytest.approx(1 - stats.norm.sf(-2) ** 24, abs=0.06)


class Jumpy(WhiteNoise):
    """Expects the last reading to carry over in part, which it does not."""

    def predict(self, history, origins):
        forecast = super().predict(history, origins)
        carried = 0.3 * (history.values[origins, 0] - 8)
        return replace(forecast, values=forecast.values + carried[:, None, None, None])


def test_the_chance_falls_back_on_the_usual_one_where_a_model_knows_no_better():
    data = hourly(np.random.default_rng(1).normal(8, 1, 24_000))
    trial = task(data, within="24h", folds=1, stride=5).trials[0]
    chances = cases_of(trial, Jumpy()).chances(Alert(OXYGEN, "below", 6))[-500:, -1, 1]
    assert np.abs(chances - (1 - stats.norm.sf(-2) ** 24)).mean() < 0.1


def test_a_chance_uses_no_reading_after_its_origin():
    frame, alert = river(), Alert(OXYGEN, "below", 7)
    changed = frame.copy()
    changed.iloc[400:] -= 1
    trials = [task(wqbench.Series.from_frame(f), within="24h").trials[0] for f in (frame, changed)]
    one, other = (cases_of(trial, Last()).chances(alert)[:, -1, -1] for trial in trials)
    before = trials[0].origins < 400
    np.testing.assert_array_equal(one[before], other[before])
    assert (one[~before] != other[~before]).all()


@pytest.mark.parametrize(
    ("past", "warnings", "expected"),
    [
        (range(300, 310), [], (0, 1, 0)),
        (range(300, 310), [276], (1, 0, 0)),  # the first reading is its window's last
        (range(300, 310), [275], (0, 1, 0)),  # an hour early: neither in time nor false
        (range(300, 310), range(300, 334), (0, 1, 0)),  # only once it had begun
        (range(300, 310), range(280, 305), (1, 0, 0)),
        ([300, 324, 348], [299], (1, 0, 0)),  # nightly dips are one spell
        ([300, 325, 400], [299], (1, 2, 0)),
        ([], [*range(310, 320), 340, 400], (0, 0, 2)),
        ([300, 400], range(700), (2, 0, 3)),  # always warning: before, between and after
        (range(230, 240), [], (0, 0, 0)),  # begun before the first forecast
        ([470], [460], (1, 0, 0)),  # the second fold starts at 467
        ([], range(460, 480), (0, 0, 1)),
    ],
)
def test_spells_are_counted_as_by_hand(past, warnings, expected):
    backtest = task(hourly(np.where(np.isin(np.arange(700), past), 4.0, 8.0)), within="24h")
    folds = [cases_of(trial, Scripted(tuple(warnings))) for trial in backtest.trials]
    truth = np.concatenate([cases.truth[:, -1, -1] for cases in folds])
    for count, by_hand in zip(COUNTS, expected, strict=True):
        metric = backtest.extra_metrics()[f"{count}_below_7"]
        marks = np.concatenate([metric.per_case(cases)[:, -1, -1] for cases in folds])
        assert metric.aggregate(marks[~np.isnan(truth)], truth) == by_hand


@dataclass
class Scripted(wqbench.Forecaster):
    """Warns from these steps, and from no other."""

    warnings: tuple[int, ...] = (290, 350, 460)

    def fit(self, past):
        self.shape = len(past.horizons), len(past.targets)

    def predict(self, history, origins):
        values = np.where(np.isin(origins, self.warnings), 1.0, 9.0)
        return wqbench.PointForecast(values[:, None, None] * np.ones(self.shape))


def with_spells(*starts):
    values = river()[OXYGEN].clip(lower=7).to_numpy().copy()
    for start in starts:
        values[start : start + 8] = 4
    return hourly(values)


def test_a_point_forecasters_spells_reach_the_terminal_and_the_files(capsys):
    results = run(Scripted, with_spells(300, 470, 600), within="24h", out="out")
    saved = pd.read_csv("out/details/alerts.csv").set_index("model").loc["Scripted"]
    assert saved[["hits", "misses", "false_alarms"]].tolist() == [2, 1, 1]
    # Each spell lies in 31 windows. Two of those 93 had a warning, and one other did.
    assert saved["brier"] == pytest.approx(92 / saved["forecasts"])
    assert saved[["said_100", "came_true_100"]].tolist() == pytest.approx([3, 2 / 3])

    show_leaderboard(results)
    (answer,) = alert_answers(wqbench.Results.load("out"))
    assert answer.heading == "dissolved_oxygen below 7 mg/L within 24h"
    assert "of 3 spells in advance" in answer.remark
    assert answer.remark in capsys.readouterr().out


def test_stations_are_pooled_and_one_may_lack_the_variable():
    stations = {
        "a": with_spells(300, 600),
        "b": with_spells(470),
        "c": series().select(["turbidity"]),
    }
    for name, data in stations.items():
        data.to_frame().to_csv(f"{name}.csv")
    results = run(Scripted, [f"{name}.csv" for name in stations], within="24h")
    assert results.ok
    row = results.details["alerts"].set_index("model").loc["Scripted"]
    assert row[["stations", "hits", "misses", "false_alarms"]].tolist() == [2, 2, 1, 4]
    each = row["forecasts"] / 2
    by_frequency = sum(events * (1 - events / each) for events in (62, 31))
    assert row["brier_skill"] == pytest.approx(1 - (91 + 4) / by_frequency)
    assert "windows tested at 2 stations" in alert_answers(results)[0].remark


def test_a_threshold_that_is_never_passed_earns_no_praise():
    (answer,) = alert_answers(run(within="24h", below="dissolved_oxygen=1"))
    assert "cannot tell how well a model warns" in answer.remark
    assert "best" not in answer.remark


@pytest.mark.parametrize(("stored", "own"), [("24h", "24h"), (None, "24h"), ("24h", None)])
def test_against_ranks_on_the_windows_that_both_runs_have(stored, own):
    write_run(run(within=stored), Path("stored"))
    results = run("persistence", within=own, against="stored")
    together = run(within=stored and own)
    skills = [each.leaderboard.set_index("model")["skill"]["Last"] for each in (results, together)]
    assert skills[0] == pytest.approx(skills[1])
    if own:
        assert ("Last" in set(results.details["alerts"]["model"])) == bool(stored)


def test_the_oracle_declines():
    results = run("oracle", "synthetic[length=700]", within="24h")
    assert results.leaderboard.set_index("model")["status"]["oracle"] == "declined"
    assert results.ok
