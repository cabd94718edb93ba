from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wqbench import Past, Series
from wqbench_datasets.river import generator
from wqbench_datasets.river.dataset import SyntheticRiver


def past_of(series, horizons=(1,)):
    return Past(series=series, targets=series.names, horizons=horizons, validation_start=50)


def randomised_pit(dataset, horizon):
    """Readings are rounded, so each is spread evenly over the probability of its rounding bin."""
    series, oracle = dataset.load(), dataset.oracle()
    oracle.fit(past_of(series.head(100), (horizon,)))
    origins = np.arange(0, len(series) - horizon, horizon)
    forecast = oracle.predict(series, origins)
    truth = series.ahead([horizon])[origins]
    half = 0.5 / 10**generator.DECIMALS
    low, high = forecast.cdf(truth - half), forecast.cdf(truth + half)
    return np.random.default_rng(0).uniform(low, high)[:, 0], origins


def test_a_seed_fixes_the_river_and_a_longer_one_continues_it():
    short, long = SyntheticRiver(500, 3).load(), SyntheticRiver(900, 3).load()
    np.testing.assert_array_equal(short.values, long.values[:500])
    assert not np.array_equal(short.values, SyntheticRiver(500, 4).load().values)


@pytest.mark.parametrize("rate", [0, 0.002, 0.05])
def test_the_share_of_stormy_hours_follows_the_rate(rate):
    stormy = generator.simulate(100_000, 0, rate).storm_age > 0
    assert stormy.mean() == pytest.approx(7.5 * rate / (7.5 * rate + 1 - rate), rel=0.15)


def test_it_matches_the_authors_file_in_climate_and_noise(shared):
    theirs = pd.read_csv(shared / "data/hourly/synthetic-paper.csv", index_col=0)
    ours = SyntheticRiver().load().to_frame()
    climate = generator.climate(len(ours))
    quartiles = [(frame - climate).quantile([0.25, 0.5, 0.75]) for frame in (ours, theirs)]
    assert ((quartiles[0] - quartiles[1]).abs() < 0.21 * generator.INNOVATION).all(axis=None)


@pytest.mark.parametrize(("rate", "horizon"), [(0.002, 1), (0.05, 1), (0.05, 6)])
def test_the_oracle_has_a_uniform_pit(rate, horizon):
    pit, _ = randomised_pit(SyntheticRiver(storm_rate=rate), horizon)
    assert min(stats.kstest(column, "uniform").pvalue for column in pit.T) > 0.005


def test_the_oracle_is_calibrated_inside_storms_too():
    pit, origins = randomised_pit(SyntheticRiver(storm_rate=0.05), 1)
    stormy = generator.simulate(17_496, 0, 0.05).storm_age[origins] > 0
    assert max(stats.kstest(column, "uniform").statistic for column in pit[stormy].T) < 0.03


def test_the_oracle_declines_any_other_series():
    dataset = SyntheticRiver(400)
    series, oracle = dataset.load(), dataset.oracle()
    assert oracle.declines(past_of(series.head(300).select(["ph"]))) is None
    assert oracle.declines(past_of(Series.from_frame(series.to_frame(), step="2h")))
    assert oracle.declines(past_of(replace(series, values=series.values + 1)))
