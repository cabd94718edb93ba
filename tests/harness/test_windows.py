"""Protocols that use a part of a record: `suite`, `cold-start` and users' own."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import wqbench
from toys import Last, river
from wqbench import InputError
from wqbench.protocols.options import Options
from wqbench.protocols.schema import load_protocol
from wqbench.tasks.forecasting.evidence import days_covered
from wqbench.tasks.forecasting.outlook.plan import plan_outlook
from wqbench.tasks.forecasting.windows import WindowSize, window_starts
from wqbench.tasks.making import make_task

DAY, YEAR = 24, 24 * 365
TRAINING, WINDOW = 14 * DAY, 42 * DAY


def task_for(frame, protocol="cold-start", step=None, **options):
    data = wqbench.Series.from_frame(frame, step=step)
    return make_task(data, protocol, Options.checked(options, "Options"))


def starts(frame, **options):
    return [frame.index.get_loc(trial.series.start) for trial in task_for(frame, **options).trials]


def own_protocol(keys):
    Path("mine.yaml").write_text(f"forecasting: {{{keys}}}")
    return "mine.yaml"


@dataclass
class Spy(Last):
    """Notes what it is shown. Its forecasts depend on every reading that it was fitted to."""

    shown: ClassVar[list] = []

    def fit(self, past):
        super().fit(past)
        Spy.shown.append(("fit", past.series))

    def centre(self, history, origins):
        Spy.shown.append(("predict", history))
        return (super().centre(history, origins) + self.usual) / 2


def spied_run(frame, protocol):
    Spy.shown.clear()
    data = wqbench.Series.from_frame(frame)
    return wqbench.run(Spy, data, protocol=protocol, horizons=1, jobs=0, fresh=True)


def test_a_model_sees_its_window_alone_and_nothing_outside_changes_a_score():
    frame = river(YEAR)
    results = spied_run(frame, "cold-start")
    windows = pd.DataFrame(results.record["dataset"]["windows"]).set_index("fold")
    first, tested, last = (pd.to_datetime(windows[key]) for key in ("first", "test_start", "last"))
    assert set(tested - first) == {pd.Timedelta(days=14)}
    assert set(last - tested) == {pd.Timedelta(days=28, hours=-1)}
    assert {shown.start for _, shown in Spy.shown} == set(first)
    assert {len(shown) for call, shown in Spy.shown if call == "fit"} == {TRAINING}
    assert max(len(shown) for _, shown in Spy.shown) < WINDOW
    assert f"{first[1]:%Y-%m-%d} to {last[1]:%Y-%m-%d} (fold 1)" in results.record["notes"][0]

    other = 3 * river(YEAR, seed=1)
    for start, end in zip(first, last, strict=True):
        other.loc[start:end] = frame.loc[start:end]
    pd.testing.assert_frame_equal(spied_run(other, "cold-start").scores, results.scores)


def test_nothing_before_the_last_steps_is_seen_or_changes_a_score():
    frame, protocol = river(1000), own_protocol("last_steps: 400, folds: 2")
    results = spied_run(frame, protocol)
    assert {shown.start for _, shown in Spy.shown} == {frame.index[600]}
    facts = results.record["dataset"]
    assert (facts["steps"], facts["first"]) == (400, frame.index[600].isoformat())
    assert "last 400 of the record's 1,000 steps" in results.record["notes"][0]
    pd.testing.assert_frame_equal(spied_run(frame[600:], protocol).scores, results.scores)


@pytest.mark.parametrize(("length", "used"), [(20_000, 17_544), (3000, 3000)])
def test_suite_is_standard_on_the_end_of_the_record(length, used):
    frame = river(length)
    suite, standard = (
        task_for(frame, "suite"),
        task_for(frame[-used:], "standard", folds=2, stride=5),
    )
    assert suite.facts() == standard.facts()
    assert len(suite.notes) == (length > used)
    for ours, theirs in zip(suite.trials, standard.trials, strict=True):
        np.testing.assert_array_equal(ours.truth(), theirs.truth())


def test_a_sensor_that_died_before_the_last_steps_is_named():
    frame, protocol = river(1000), own_protocol("last_steps: 400, folds: 2")
    frame.iloc[500:, 1] = np.nan
    results = spied_run(frame, protocol)
    results.save("run")
    assert "dissolved_oxygen is not scored in fold 0, 1" in results.record["notes"][1]
    with pytest.raises(InputError, match=r"uses the last 400 .* No fold has a target"):
        task_for(frame, protocol, targets="dissolved_oxygen")


def test_windows_are_spread_evenly_over_a_whole_record():
    places = np.array(starts(river(YEAR))) / (YEAR - WINDOW)
    np.testing.assert_allclose(places, [1 / 6, 1 / 2, 5 / 6], atol=0.001)


@pytest.mark.parametrize("fault", [np.nan, 7.0])
@pytest.mark.parametrize("sensors", [[0], [0, 1]])
def test_windows_avoid_gaps_and_stuck_sensors(fault, sensors):
    frame = river(YEAR)
    frame.iloc[3800:4800, sensors] = fault
    found = starts(frame)
    assert len(found) == 3
    assert all(min(start + WINDOW, 4800) - max(start, 3800) < DAY for start in found)


def test_a_sensor_that_ran_for_one_season_does_not_bunch_the_windows():
    frame = river(3 * YEAR).assign(ph=river(3 * YEAR, seed=1)["turbidity"])
    frame.iloc[: -4 * WINDOW, 2] = np.nan
    assert np.diff(starts(frame)).min() > YEAR / 2


def test_neither_inputs_nor_the_size_of_readings_move_the_windows():
    frame = river(YEAR, gaps=0.1)
    other = river(YEAR, seed=1).where(frame.notna())
    other["flow"] = river(YEAR, seed=2, gaps=0.6)["turbidity"]
    assert starts(other) == starts(frame)


@pytest.mark.parametrize("seed", range(20))
def test_as_many_windows_are_found_as_a_full_search_finds(seed):
    frame = river(45, seed, gaps=0.3)[["turbidity"]]
    targets, size = wqbench.Series.from_frame(frame, step="1h"), WindowSize(4, 4)
    read = ~np.isnan(targets.values[:, 0])
    good = [k for k in range(len(read) - 7) if read[k : k + 8].reshape(2, 4).sum(1).min() >= 3]
    apart = [c for n in (1, 2, 3) for c in combinations(good, n) if (np.diff(c) >= 8).all()]
    found = tuple(window_starts(targets, size, 3))
    assert found in apart
    assert len(found) == len(apart[-1])


@pytest.mark.parametrize(("length", "count"), [(WINDOW, 1), (3 * WINDOW - 1, 2), (3 * WINDOW, 3)])
def test_a_short_record_has_fewer_windows_and_says_so(length, count):
    task = task_for(river(length))
    assert len(task.trials) == count
    assert any(f"only {count} of the 3" in note for note in task.notes) == (count < 3)


@pytest.mark.parametrize(
    ("frame", "step", "message"),
    [
        (river(WINDOW - 1), None, "1,007 steps, and a window of 14d .* 28d .* needs 1,008"),
        (river(3000, gaps=0.5), "1h", "no window in which a target is read at 75%"),
        (river(3000) * 0 + 5, None, "not stuck"),
        (river(3000), "1d", "1d is too coarse .* finer --step"),
        (river(3000), "6h", "6h is too coarse .* shorter --horizons"),
    ],
)
def test_a_record_without_a_window_is_refused(frame, step, message):
    with pytest.raises(InputError, match=message):
        task_for(frame, step=step)


@pytest.mark.parametrize("step", ["15min", "1h", "2h"])
def test_windows_are_durations_and_cover_their_scored_days_alone(step):
    frame = river(20_000)
    task = task_for(frame.set_axis(pd.date_range("2024", periods=20_000, freq=step)), step=step)
    assert days_covered(task.evidence().days) == pytest.approx(3 * 28, abs=0.5)
    for trial in task.trials:
        assert len(trial.training.series) * pd.Timedelta(step) == pd.Timedelta(days=14)
        issued = trial.series.times_at(trial.test_origins)
        assert len(set(issued.time)) == trial.series.cycle


def test_folds_counts_windows_and_only_fold_picks_one():
    frame = river(YEAR)
    assert len(starts(frame, folds=5)) == 5
    assert starts(frame, only_fold=1) == starts(frame)[1:2]
    with pytest.raises(InputError, match="no fold 2"):
        task_for(frame[: 2 * WINDOW], only_fold=2)


def test_figures_show_each_window_at_its_own_time():
    frame = river(YEAR)
    first = np.array(starts(frame))
    peaks = first + np.array([500, 700, WINDOW - 2])
    frame.iloc[[*peaks, 5, first[0] + 5], 0] = [40, 30, 20, 90, 80]  # the last two are not scored
    results = wqbench.run(Last, wqbench.Series.from_frame(frame), protocol="cold-start", jobs=0)
    results.save("run")

    def table(name):
        return results.details[name].assign(time=lambda rows: pd.to_datetime(rows["time"]))

    assert list(table("test_starts")["time"]) == list(frame.index[first + TRAINING])
    readings = table("event_readings").query("target == 'turbidity'")
    assert list(readings.query("peak")["time"]) == list(frame.index[peaks])
    assert readings["time"].max() == frame.index[first[-1] + WINDOW - 1]
    forecasts = table("event_forecasts").query("target == 'turbidity' and model == 'Last'")
    assert set(forecasts["event"]) == {1, 2, 3}
    issued = forecasts["time"] - pd.to_timedelta(forecasts["horizon"].astype(int), "h")
    np.testing.assert_allclose(forecasts["median"], frame["turbidity"][issued], rtol=1e-5)


@pytest.mark.parametrize(
    ("protocol", "length", "until", "first", "fitted"),
    [
        ("cold-start", 3000, None, 3000 - WINDOW, TRAINING),
        ("cold-start", 3000, 2500, 2500 - TRAINING, TRAINING),
        ("cold-start", 500, None, 0, TRAINING),
        ("cold-start", 240, None, 0, 200),
        ("suite", 20_000, None, 20_000 - 17_544, 16_544),
        ("suite", 20_000, 19_000, 19_000 - 17_544, 17_544),
    ],
)
def test_a_forecast_sees_what_the_protocol_allows(protocol, length, until, first, fitted):
    frame = river(length)
    data, fit_until = wqbench.Series.from_frame(frame), until and frame.index[until - 1]
    plan = plan_outlook(data, load_protocol(protocol), Options(), fit_until)
    [trial] = plan.trials
    assert trial.question[0].start == trial.training.series.start == frame.index[first]
    assert (len(trial.training.series), plan.origin) == (fitted, frame.index[-1])


def test_a_cold_start_forecast_is_that_of_the_last_window_alone():
    frame = river(2000)
    whole, cut = (
        wqbench.forecast(Spy, wqbench.Series.from_frame(part), protocol="cold-start", jobs=0)
        for part in (frame, frame[-WINDOW:])
    )
    pd.testing.assert_frame_equal(whole.table, cut.table)
    assert whole.notes == cut.notes


def test_a_protocol_file_can_set_its_own_windows():
    keys = "window_training: 1w, window_test: 48h, folds: 4, last_steps: 1000"
    frame = river(3000)
    trials = task_for(frame, own_protocol(keys)).trials
    assert [(trial.spans.test_start, len(trial.series)) for trial in trials] == [(168, 216)] * 4
    assert trials[0].series.start >= frame.index[2000]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("window_training: 14d", "both window_training and window_test"),
        ("window_training: 14, window_test: 28d", "window_training is not valid: .* its unit"),
        ("window_training: 14d, window_test: 0d", "window_test is not valid"),
        ("last_steps: 0", "last_steps is not valid"),
    ],
)
def test_bad_keys_are_explained(keys, message):
    with pytest.raises(InputError, match=message):
        load_protocol(own_protocol(keys))
