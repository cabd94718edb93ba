import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

import wqbench
from toys import Last, pooled, river, series
from wqbench import InputError
from wqbench.protocols import built_in
from wqbench.protocols.options import Options
from wqbench.protocols.schema import load_protocol
from wqbench.tasks.making import make_task


def task_for(data, protocol="standard", **options):
    return make_task(data, protocol, Options.checked(options, "Options"))


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize("length", [700, 1001])
def test_folds_are_those_of_time_series_split(protocol, length):
    trials = task_for(series(length=length), protocol).trials
    for trial, (train, test) in zip(
        trials, TimeSeriesSplit(5).split(np.arange(length)), strict=True
    ):
        past = trial.training
        assert len(past.series) == len(train)
        assert past.validation_start == pytest.approx(0.8 * len(train), abs=1)
        assert len(past.trainable) == (past.validation_start if protocol == "paper" else len(train))
        np.testing.assert_array_equal(trial.test_origins, test - 1)


@pytest.mark.parametrize(
    "name", ["st-louis", "apalachicola", "dev-arikaree", "dev-logan", "synthetic-paper"]
)
def test_scored_cells_match_the_reference_counts(shared, name):
    frame = pd.read_csv(shared / f"data/hourly/{name}.csv", index_col=0, parse_dates=True)
    task = task_for(wqbench.Series.from_frame(frame))
    truth = np.concatenate([task.by_cell(trial, trial.truth()) for trial in task.trials])
    reference = pd.read_csv(shared / "data/hourly/reference.csv").query("dataset == @name")
    expected = reference.set_index(["target", "horizon"])["n"].to_dict()
    assert dict(zip(task.cells, (~np.isnan(truth)).sum(0), strict=True)) == expected


def test_a_cell_needs_a_real_truth_and_a_recent_reading():
    frame = river()
    frame.iloc[400:450, 0] = np.nan
    results = wqbench.run(Last, wqbench.Series.from_frame(frame), horizons=1, jobs=0)
    counts = pooled(results, "crps", "Last")["n"]
    assert counts["dissolved_oxygen", 1] == 5 * (700 // 6)
    # Fifty truths are missing, and the first reading after the gap has a stale origin.
    assert counts["turbidity", 1] == counts["dissolved_oxygen", 1] - 51


def test_doubted_readings_are_scored_but_hidden():
    data = series()
    doubted = np.zeros(data.values.shape, bool)
    doubted[650] = True
    trial = task_for(wqbench.Series(**vars(data) | {"doubted": doubted}), horizons=1).trials[-1]
    assert np.isnan(trial.question[0].values[650]).all()
    assert not np.isnan(trial.truth()).any()


def test_a_sensor_installed_late_joins_the_later_folds():
    frame = river()
    frame.iloc[:250, 1] = np.nan
    results = wqbench.run(Last, wqbench.Series.from_frame(frame), horizons=1, jobs=0)
    assert results.ok
    assert set(results.scores.query("target == 'dissolved_oxygen'")["fold"]) == {
        "2",
        "3",
        "4",
        "all",
    }
    assert "dissolved_oxygen is not scored in fold 0, 1" in results.record["notes"][0]


@pytest.mark.parametrize("length", [110, 200, 400, 575])
def test_a_short_series_is_told_what_would_fit(length):
    with pytest.raises(InputError, match="would fit") as refusal:
        task_for(series(length=length))
    folds, horizons = re.search(r"--folds (\d+) --horizons ([\d,]+)", str(refusal.value)).groups()
    assert task_for(series(length=length), folds=folds, horizons=horizons).trials


@pytest.mark.parametrize(
    ("given", "steps"),
    [("1h,1d", (1, 24)), ("6,1,6", (1, 6)), ("1-3,1D", (1, 2, 3, 24)), (2, (2,))],
)
def test_horizons_may_be_steps_durations_or_ranges(given, steps):
    assert task_for(series(), horizons=given).horizons == steps


@pytest.mark.parametrize("given", ["0", "-1", "90min", "soon", "1.5", "99999999999"])
def test_a_bad_horizon_is_explained(given):
    with pytest.raises(InputError, match="whole number of steps of 1h"):
        task_for(series(), horizons=given)


def test_daily_data_gets_daily_horizons():
    frame = river().set_axis(pd.date_range("2020-01-01", periods=700))
    assert task_for(wqbench.Series.from_frame(frame)).horizons == (1, 3, 7)


def test_a_copied_protocol_works_and_an_edited_one_loses_its_name():
    text = built_in()["standard"].read_text()
    Path("copy.yaml").write_text(text)
    Path("edited.yaml").write_text(text.replace("effort: 1.0", "effort: 0.1"))
    assert load_protocol("copy.yaml") == load_protocol("standard")
    assert load_protocol("edited.yaml").name == "standard-edited"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nversion: 1\nforecasting: {fold: 3, horizons: [1]}", "Did you mean 'folds'"),
        ("name: a\nversion: 1\nlevel: 95", "level is not valid"),
        ("forecasting:", "forecasting is not valid: it must hold keys"),
        ("name: [", "not valid YAML"),
        ("", "content is not valid"),
    ],
)
def test_a_bad_protocol_names_its_fault(text, message):
    Path("mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_protocol("mine.yaml")


def test_keys_left_out_are_those_of_the_standard_protocol():
    Path("mine.yaml").write_text("forecasting: {stride: 5}")
    standard = load_protocol("standard").changed("forecasting", {"stride": 5})
    assert load_protocol("mine.yaml") == standard.model_copy(
        update={"name": "mine", "description": ""}
    )
    assert load_protocol("paper").forecasting.daily_horizons is None


def test_a_sensor_that_dies_is_named_in_a_note():
    frame = river()
    frame.iloc[460:, 1] = np.nan
    [note] = task_for(wqbench.Series.from_frame(frame)).notes
    assert note.startswith("dissolved_oxygen is not scored in fold 3, 4")


@pytest.mark.parametrize(
    ("length", "options", "message"),
    [
        (700, {"horizons": "1-10000"}, "10,000 horizons are too many"),
        (700, {"horizons": "1-400"}, r"would fit --folds 1 --horizons 1-151\."),
        (700, {"folds": 10**9}, "less than or equal to 100"),
        (700, {"stride": 10**30}, "less than or equal to 1000000"),
        (700, {"seeds": 1000}, "less than or equal to 100"),
        (30_000, {"horizons": "1-400"}, "larger --stride"),
    ],
)
def test_a_run_that_is_too_large_is_refused(length, options, message):
    with pytest.raises(InputError, match=message):
        task_for(series(length=length), **options)
