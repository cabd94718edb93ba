import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import wqbench
from wqbench import MixtureForecast, PointForecast, QuantileForecast, SampleForecast

nan = np.nan


def series_of(*columns):
    variables = tuple(wqbench.Variable(f"v{k}") for k in range(len(columns)))
    start, step = pd.Timestamp("2024-01-01"), pd.Timedelta(hours=1)
    return wqbench.Series(np.column_stack(columns), variables, start, step)


def past_of(series, validation_start):
    return wqbench.Past(
        series=series, targets=("v0",), horizons=(1, 2), validation_start=validation_start
    )


@dataclass
class Answering(wqbench.WindowForecaster):
    answer: object = lambda windows: PointForecast(windows.filled[:, -1:])
    window: int = 3
    batch_size: int = 256

    def fit(self, past):
        pass

    def forecast(self, windows):
        return self.answer(windows)


def test_windows_at_the_start_in_a_gap_and_before_a_first_reading():
    series = series_of([1, 2, nan, nan, nan, 6, 7, 8], [nan, nan, nan, 10, 20, 60, nan, nan])
    windows, labels = Answering().training_windows(past_of(series, 6))[:]
    # Origins 2 and 7 have no label within two steps.
    assert_array_equal(windows.times, series.times[[0, 3, 4, 5, 6]])
    assert_array_equal(labels[..., 0], [[2, nan], [nan, 6], [6, 7], [7, 8], [8, nan]])
    assert_array_equal(windows.values[:3, :, 0], [[nan, nan, 1], [2, nan, nan], [nan] * 3])
    assert_array_equal(windows.filled[:3, :, 0], [[1, 1, 1], [2, 2, 2], [2, 2, 2]])
    assert_array_equal(windows.filled[:3, :, 1], [[20, 20, 20], [10, 10, 10], [10, 10, 20]])
    assert_array_equal(windows.age[:3], [[0, np.inf], [2, 0], [3, 0]])


def test_a_window_is_the_same_whatever_follows_its_origin():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((2, 40)) < 0.5, nan, rng.normal(size=(2, 40)))
    values[1, :9] = nan
    series = series_of(*values)
    model = Answering(lambda w: PointForecast(np.hstack([w.filled, np.isnan(w.values)])), 7)
    together = model.predict(series, np.arange(40)).values
    for origin in range(40):
        alone = model.predict(series.head(origin + 1), np.array([origin]))
        assert_array_equal(alone.values[0], together[origin])


def test_training_stops_where_the_protocol_says():
    past, model = past_of(series_of(np.arange(20.0)), 15), Answering()
    assert np.nanmax(model.training_windows(past).labels) == 19
    assert np.nanmax(model.training_windows(replace(past, train_on_validation=False)).labels) == 14
    before, within = model.split_windows(past)
    assert (np.nanmax(before.labels), np.nanmin(within.labels)) == (14, 15)


def test_shuffled_batches_give_each_window_once_with_its_own_labels():
    training = Answering().training_windows(past_of(series_of(np.arange(20.0)), 15))
    batches = list(training.batches(4, np.random.default_rng(0)))
    last = np.concatenate([windows.values[:, -1, 0] for windows, _ in batches])
    assert sorted(last) == list(range(19)) != list(last)
    assert_array_equal(np.concatenate([labels[:, 0, 0] for _, labels in batches]), last + 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda last: PointForecast(last, diagnostics={"level": last[:, 0, 0]}),
        lambda last: MixtureForecast.normal(last, 1.0),
        lambda last: QuantileForecast([0.1, 0.9], last[..., None] + [-1, 1]),
        lambda last: SampleForecast(last[..., None] + [-1, 0, 1]),
    ],
)
def test_batches_of_any_type_are_joined(make):
    series = series_of(np.arange(11.0))
    model = Answering(lambda windows: make(windows.filled[:, -1:]), batch_size=2)
    joined, whole = model.predict(series, np.arange(11)), make(series.values[:, None])
    assert type(joined) is type(whole)
    np.testing.assert_equal(joined.to_arrays(), whole.to_arrays())


def test_memory_does_not_grow_with_windows_times_origins():
    series = series_of(np.arange(20_000.0))
    tracemalloc.start()
    Answering(window=1000).predict(series, np.arange(20_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 1000 * 8 / 10


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Answering(window=0), "`window` must be a whole number"),
        (Answering(lambda w: w.filled), "must return a forecast"),
        (Answering(lambda w: PointForecast(w.filled[:1])), "Given 5 windows"),
        (Answering(lambda w: PointForecast(w.filled[:, : len(w)]), batch_size=3), "every batch"),
    ],
)
def test_mistakes_are_named(model, message):
    with pytest.raises(wqbench.ContractError, match=message):
        model.predict(series_of(np.arange(5.0)), np.arange(5))


def test_the_audit_fails_a_model_that_mixes_the_windows_of_a_batch():
    class Alone(wqbench.WindowForecaster):
        def fit(self, past):
            self.columns = past.series.positions(past.targets)

        def forecast(self, windows):
            return PointForecast(windows.filled[:, -1:, self.columns])

    class Mixing(Alone):
        def forecast(self, windows):
            last = super().forecast(windows).values
            return PointForecast(0.9 * last + 0.1 * last.mean(axis=0))

    results = wqbench.run([Alone, Mixing], "synthetic[length=300]", folds=1, horizons=[1], jobs=0)
    status = results.leaderboard.set_index("model")["status"]
    assert (status["Alone"], status["Mixing"]) == ("ranked", "audit")
