import subprocess
import sys
import threading
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import MultiTaskLasso, Ridge
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wqbench

HOUR = pd.Timedelta(hours=1)


@dataclass
class Wrapped(wqbench.SklearnForecaster):
    regressor: object

    def estimator(self, past):
        return self.regressor


class Linear(wqbench.SklearnForecaster):
    def estimator(self, past):
        return Ridge()


def river(steps, noise=1.0):
    """A daily cycle, plus an autoregression whose innovations have that standard deviation."""
    shocks = noise * np.random.default_rng(1).normal(size=steps)
    return 5 * np.sin(2 * np.pi * np.arange(steps) / 24) + lfilter([1], [1, -0.9], shocks)


def series_of(values, name="level", step=HOUR):
    variables = (wqbench.Variable.named(name),)
    return wqbench.Series(values[:, None], variables, pd.Timestamp("2024-01-01"), step)


def backtest(model, series, start, horizons=(1, 6), **settings):
    """The forecasts from `start` on, and their truth."""
    past = wqbench.Past(
        series=series.head(start),
        targets=series.names,
        horizons=horizons,
        validation_start=start * 4 // 5,
    )
    model.fit(replace(past, **settings))
    origins = np.arange(start, len(series) - max(horizons))
    return model.predict(series, origins), series.ahead(horizons)[origins]


def test_a_ridge_comes_close_to_the_best_possible_forecast():
    forecast, truth = backtest(Linear(), series_of(river(6000)), 3000)
    deviations = np.sqrt((1 - 0.81 ** np.array([1, 6])) / (1 - 0.81))
    best = deviations / np.sqrt(np.pi)  # the expected CRPS of a true Gaussian
    assert_allclose(forecast.crps(truth).mean(axis=(0, 2)), best, rtol=0.08)


@pytest.mark.parametrize("shrink", [True, False])
@pytest.mark.parametrize("regressor", [KNeighborsRegressor(1), ExtraTreesRegressor(3)], ids=str)
def test_a_regressor_without_training_error_gets_honest_intervals(regressor, shrink):
    model = Wrapped(regressor)
    model.shrink = shrink
    forecast, truth = backtest(model, series_of(river(5000)), 2100)
    assert_allclose(forecast.interval(0.95).covers(truth).mean(axis=0), 0.95, atol=0.025)


def test_shrinking_rescues_an_overfitted_regressor():
    walk = series_of(np.random.default_rng(0).normal(size=1500).cumsum())
    scores = {}
    for shrink in (True, False):
        model = Wrapped(KNeighborsRegressor(1))
        model.shrink = shrink
        forecast, truth = backtest(model, walk, 700, (1,))
        scores[shrink] = forecast.crps(truth).mean() * np.sqrt(np.pi)
    assert scores[True] < 1.1 < 1.3 < scores[False]


def test_intervals_follow_a_volatility_that_training_never_saw():
    shocks = np.repeat([1, 1, 1, 10], 1000) * np.random.default_rng(0).normal(size=4000)
    series = series_of(shocks.cumsum())
    forecast, truth = backtest(Linear(), series, 2000, (1,))
    interval = forecast.interval(0.95)
    width = interval.upper - interval.lower
    assert_allclose(width[1200:].mean() / width[:1000].mean(), 10, rtol=0.2)
    assert_allclose(interval.covers(truth)[1200:].mean(), 0.95, atol=0.025)


def test_intervals_follow_the_noise_and_not_the_size_of_a_regular_cycle():
    series = series_of(river(4000, noise=np.repeat([1, 1, 1, 10], 1000)))
    forecast, truth = backtest(Linear(), series, 2000, (1,))
    assert forecast.interval(0.95).covers(truth)[1100:].mean() > 0.8


def test_intervals_widen_in_a_gap():
    values = np.random.default_rng(0).normal(size=1200).cumsum()
    values[1101:1116] = np.nan
    lower, upper = backtest(Linear(), series_of(values), 1100, (1,))[0].interval(0.95)
    assert_allclose((upper - lower)[15] / (upper - lower)[0], 4)


def test_quantiles_stay_within_bounds():
    forecast, _ = backtest(Linear(), series_of(river(800).clip(0), "rainfall"), 500)
    assert forecast.values.min() == 0


class Homemade:
    """It has no `get_params`, and cannot be copied."""

    def fit(self, features, labels):
        self.lock, self.slopes = threading.Lock(), np.linalg.lstsq(features, labels)[0]

    def predict(self, features):
        return features @ self.slopes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make",
    [
        lambda: HistGradientBoostingRegressor(max_iter=5, learning_rate=0.5, max_bins=16),
        lambda: make_pipeline(StandardScaler(copy=False), MultiTaskLasso(0.05)),
        lambda: MultiOutputRegressor(Ridge()),
        Homemade,
    ],
)
def test_any_regressor_learns_from_a_record_with_gaps(make):
    class Model(wqbench.SklearnForecaster):
        def estimator(self, past):
            return make()

    values = river(900)
    values[np.random.default_rng(0).random(900) < 0.1] = values[:30] = np.nan
    series = series_of(values)
    forecast, truth = backtest(Model(), series, 600, (6,))
    of_persistence = np.nanmean(np.abs(series.filled()[600:-6, None] - truth))
    assert np.nanmean(np.abs(forecast.median - truth)) < 0.6 * of_persistence


def test_the_validation_span_is_used_only_where_allowed():
    values, medians = river(600), {}
    for allowed in (True, False):
        for shift in (0, 3):
            changed = values + shift * np.where(np.arange(600) >= 400, np.arange(600) % 2, 0)
            model = Linear()
            backtest(model, series_of(changed), 500, train_on_validation=allowed)
            medians[allowed, shift] = model.predict(series_of(values), np.arange(500, 600)).values
    assert_array_equal(medians[False, 0], medians[False, 3])
    assert not np.allclose(medians[True, 0], medians[True, 3])


def test_randomness_follows_the_seed():
    model = Wrapped(make_pipeline(StandardScaler(), ExtraTreesRegressor(2, max_depth=3)))
    first, again, other = (
        backtest(model, series_of(river(300)), 200, (6,), seed=seed)[0].values for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_a_long_record_is_thinned():
    sizes = []

    class Counting(Ridge):
        def fit(self, features, labels):
            sizes.append(len(labels))
            return super().fit(features, labels)

    model = Wrapped(Counting())
    model.most_examples = 100
    backtest(model, series_of(river(600)), 500, (1,))
    assert max(sizes) == 100


@pytest.mark.parametrize("steps", [10, 24])
def test_too_few_examples_leave_the_regressor_out(steps):
    forecast, _ = backtest(Wrapped(KNeighborsRegressor(50)), series_of(river(60)), steps)
    lower, upper = forecast.interval(0.95)
    assert (lower < upper).all()


def test_daily_data_has_a_weekly_cycle():
    values = np.tile([0, 0, 0, 0, 0, 10, 10], 60) + np.random.default_rng(0).normal(size=420)
    forecast, truth = backtest(Linear(), series_of(values, step=24 * HOUR), 300, (1, 3, 7))
    assert np.abs(forecast.median - truth).mean() < 1.2


def test_a_class_in_place_of_a_regressor_is_named():
    with pytest.raises(wqbench.ContractError, match=r"such as Ridge\(\)"):
        backtest(Wrapped(Ridge), series_of(river(300)), 200)


def test_it_passes_every_check():
    wqbench.check(Linear, in_process=True)


@pytest.mark.parametrize("protocol", ["suite", "cold-start"])
def test_a_ridge_beats_persistence_on_a_real_river(shared, protocol):
    station = shared / "data/hourly/dev-arikaree.csv"
    results = wqbench.run(Linear, station, protocol=protocol, jobs=0)
    assert results.leaderboard.set_index("model")["skill"]["Linear"] > 0


def test_the_base_classes_import_no_learning_library():
    code = (
        "import sys; from wqbench import SklearnForecaster, WindowForecaster; "
        "assert not {'sklearn', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
