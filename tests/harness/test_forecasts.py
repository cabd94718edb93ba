import numpy as np
import pytest
import scoringrules as sr
from scipy import stats

from wqbench import (
    ClassProbabilities,
    ContractError,
    MixtureForecast,
    PointForecast,
    QuantileForecast,
    SampleForecast,
)

LEVELS = np.array([0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975])


def mixture(rng, cells=6):
    shape = (cells, 3)
    weights = rng.dirichlet(np.ones(3), cells)
    return MixtureForecast(weights, rng.normal(0, 2, shape), np.exp(rng.normal(-0.5, 0.8, shape)))


def quantiles(rng, cells=6):
    return QuantileForecast(LEVELS, np.sort(rng.gamma(2, size=(cells, len(LEVELS)))))


def tied_quantiles(rng, cells=6):
    return QuantileForecast(LEVELS, np.sort(rng.integers(0, 3, (cells, len(LEVELS)))))


def draws(rng, cells=6):
    return SampleForecast(rng.normal(size=(cells, 50)))


def point(rng, cells=6):
    return PointForecast(rng.normal(size=cells))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [mixture, quantiles, tied_quantiles, point])
def test_crps_and_mean_equal_their_integrals(make, seed):
    rng = np.random.default_rng(seed)
    forecast, truth = make(rng), rng.normal(1, 3, 6)
    grid, step = np.linspace(-40, 40, 16_001, retstep=True)
    tiled = type(forecast).from_arrays(
        {
            name: a if name == "levels" else np.broadcast_to(a, (len(grid), *a.shape))
            for name, a in forecast.to_arrays().items()
        }
    )
    cdf = tiled.cdf(grid[:, None] + step / 2)
    integral = ((cdf - (grid[:, None] + step / 2 >= truth)) ** 2).sum(0) * step
    np.testing.assert_allclose(forecast.crps(truth), integral, atol=step)
    np.testing.assert_allclose(forecast.mean(), grid[0] + (1 - cdf).sum(0) * step, atol=step)


def test_crps_agrees_with_scoringrules():
    rng = np.random.default_rng(0)
    truth, mixed, drawn = rng.normal(size=6), mixture(rng), draws(rng)
    expected = sr.crps_mixnorm(truth, mixed.means, mixed.scales, mixed.weights)
    np.testing.assert_allclose(mixed.crps(truth), expected)
    np.testing.assert_allclose(
        drawn.crps(truth), sr.crps_ensemble(truth, drawn.draws, estimator="fair")
    )


@pytest.mark.parametrize("levels", [LEVELS, np.array([0.2, 0.6])])
def test_the_quantiles_of_a_gaussian_give_back_that_gaussian(levels):
    truth = np.array([-9.0, 0.3, 1.0, 12.0])
    forecast = QuantileForecast(levels, np.tile(stats.norm.ppf(levels, 1, 2), (4, 1)))
    np.testing.assert_allclose(forecast.crps(truth), sr.crps_normal(truth, 1, 2))
    np.testing.assert_allclose(forecast.cdf(truth), stats.norm.cdf(truth, 1, 2))


@pytest.mark.parametrize(
    "spread_by",
    [
        lambda sd, n, rng: MixtureForecast.normal(np.zeros(n), sd),
        lambda sd, n, rng: QuantileForecast(LEVELS, np.tile(sd * stats.norm.ppf(LEVELS), (n, 1))),
        lambda sd, n, rng: SampleForecast(rng.normal(0, sd, (n, 8))),
    ],
)
def test_the_true_distribution_beats_narrow_and_wide_ones(spread_by):
    rng = np.random.default_rng(1)
    truth = rng.normal(size=40_000)
    narrow, true, wide = (spread_by(sd, len(truth), rng).crps(truth).mean() for sd in (0.7, 1, 1.4))
    assert true < min(narrow, wide)
    assert true == pytest.approx(1 / np.sqrt(np.pi), rel=0.02)


@pytest.mark.parametrize("make", [mixture, quantiles])
def test_quantile_inverts_cdf_with_a_probability_per_cell(make):
    rng = np.random.default_rng(2)
    forecast, chances = make(rng, 500), rng.uniform(1e-4, 1 - 1e-4, 500)
    np.testing.assert_allclose(forecast.cdf(forecast.quantile(chances)), chances, atol=1e-7)


def test_sample_quantiles_match_numpy():
    forecast = draws(np.random.default_rng(3))
    for chance in (0.025, 0.5, 0.9):
        expected = np.quantile(forecast.draws, chance, axis=-1, method="inverted_cdf")
        np.testing.assert_array_equal(forecast.quantile(chance), expected)


def test_samples_follow_the_cdf():
    rng = np.random.default_rng(4)
    forecast = mixture(rng, 400)
    chances = [forecast.cdf(column) for column in forecast.sample(5, rng).T]
    assert stats.kstest(np.ravel(chances), "uniform").pvalue > 0.01


def test_a_mixture_of_far_apart_spikes_has_finite_quantiles():
    forecast = MixtureForecast([[0.5, 0.5]], [[1e9, 2e9]], [[1e-12, 1e-12]])
    assert 1e9 <= forecast.quantile(0.5)[0] <= 2e9
    np.testing.assert_allclose(forecast.interval(0.95), [[1e9], [2e9]])


def test_an_interval_includes_its_ends_despite_rounding():
    assert PointForecast([7.6 + 0.1]).interval(0.95).covers(np.array([7.7])).all()


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: PointForecast([1, np.nan]), r"NaN or infinity, first at \(1,\)"),
        (lambda: MixtureForecast([0.5, 0.2], [0, 0], [1, 1]), "sum to 1"),
        (lambda: MixtureForecast([1], [0], [0]), "scales must be positive"),
        (lambda: QuantileForecast([0.1, 0.9], [[2, 1]]), "cross"),
        (lambda: QuantileForecast([0, 0.5], [[1, 2]]), "strictly between"),
        (lambda: SampleForecast([[1]]), "two or more"),
        (lambda: ClassProbabilities([[0.5, 0.6]]), "summing to 1"),
    ],
)
def test_a_malformed_forecast_says_what_to_change(make, advice):
    with pytest.raises(ContractError, match=advice):
        make()


def test_class_intervals_are_mean_and_sd_within_zero_and_one():
    positive = np.array([[0.4, 0.6], [0.8, 1.0]])
    lower, upper = ClassProbabilities.from_draws(np.stack([1 - positive, positive], 1)).interval(
        0.95
    )
    np.testing.assert_allclose(lower[:, 1], [0.304, 0.704], atol=1e-4)
    np.testing.assert_allclose(upper[:, 1], [0.696, 1], atol=1e-4)


def test_distinct_cells_stand_for_equal_ones_of_their_own_target():
    rng = np.random.default_rng(0)
    values = rng.integers(3, size=(200, 2, 2, 1)) + np.array([-1.0, 0, 1])
    values[0, 0, 0] = [0, 1e-30, 1]  # its checksum is that of the next
    values[1, 0, 0] = [0, 2e-30, 1]
    forecast = QuantileForecast(np.array([0.1, 0.5, 0.9]), values)
    marked, places = forecast.distinct()
    np.testing.assert_array_equal(forecast.cells(marked).values[places], values)
    assert not set(places[..., 0].flat) & set(places[..., 1].flat)
    assert marked.sum() < 20


def test_mixture_quantiles_hold_for_spikes_far_modes_and_large_readings():
    rng = np.random.default_rng(0)
    shape = (500, 1, 2, 4)
    means = rng.normal(0, 10, shape) * 10 ** rng.uniform(-3, 1, shape) + [[0], [50_000]]
    scales = 10 ** rng.uniform(-4, 2, shape)
    forecast = MixtureForecast(rng.dirichlet([0.3] * 4, shape[:-1]), means, scales)
    for level in (0.001, 0.3, 0.5, 0.975):
        np.testing.assert_allclose(forecast.cdf(forecast.quantile(level)), level, atol=1e-7)


def test_a_mixture_with_the_smallest_floor_on_its_scales_has_a_median():
    floor = np.finfo(float).tiny
    forecast = MixtureForecast(np.array([[0.6, 0.4]]), np.array([[80.0, 90.0]]), [[floor, 1.0]])
    np.testing.assert_allclose(forecast.median, 80)
