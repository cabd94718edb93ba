"""A linear autoregression with daily harmonics and GARCH(1, 1) errors."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from wqbench import Arrays, Floats, Forecast, Forecaster, Ints, Past, Series
from wqbench_models.fading import fading_sum
from wqbench_models.quantiles import quantiles, within_bounds

RIDGE = 1.0


@dataclass
class ArGarch(Forecaster):
    """One regression per target and horizon, weighted by the GARCH variance of one-step errors.

    The forecast's shape is that of the past errors in units of their forecast standard deviation.
    """

    lags: PositiveInt = 26
    harmonics: NonNegativeInt = 3

    cost = 1.0

    def fit(self, past: Past) -> None:
        self.targets, self.horizons = past.targets, past.horizons
        fits = [
            self._fit_one(past.trainable.select([target]), past.staleness)
            for target in self.targets
        ]
        self.learned = {name: np.stack([fit[name] for fit in fits]) for name in fits[0]}

    def predict(self, history: Series, origins: Ints) -> Forecast:
        values = [
            self._predict_one(history.select([target]), origins, number)
            for number, target in enumerate(self.targets)
        ]
        return within_bounds(np.stack(values, axis=2), history.select(self.targets))

    def state(self) -> Arrays:
        return self.learned

    def restore(self, past: Past, state: Arrays) -> None:
        self.targets, self.horizons, self.learned = past.targets, past.horizons, state

    def _fit_one(self, series: Series, staleness: int) -> Arrays:
        centre, resolution = float(np.nanmedian(series.values)), series.resolution()[0]
        moves = np.abs(np.diff(series.filled(centre), axis=0))
        unit = moves[moves > 0].mean() if moves.any() else resolution
        design = self._design(series, centre, unit)
        ahead = series.ahead((1, *self.horizons), staleness)[..., 0]
        changes = (ahead - series.filled(centre)) / unit

        # The first weights come from the size of the lagged changes, the second from GARCH.
        rough = 0.1 + np.abs(design[:, : self.lags]).mean(axis=1)
        one_step = _regress(design, changes[:, 0], rough)
        shocks = _shocks(series, design @ one_step, unit)
        # Rounding makes many shocks all but zero, and the likelihood would collapse onto those.
        dither = np.random.default_rng(0).triangular(-1, 0, 1, len(shocks)) * resolution / unit
        garch = _fit_garch((shocks + dither)[~np.isnan(shocks)])
        spread = _spread(shocks, garch, self.horizons)

        columns = zip(changes.T[1:], spread.T, strict=True)
        slopes = np.stack([_regress(design, *column) for column in columns], axis=1)
        shape = quantiles((changes[:, 1:] - design @ slopes) / spread)
        return {
            "scalers": np.array([centre, unit]),
            "one_step": one_step,
            "garch": garch,
            "slopes": slopes,
            "shape": shape,
        }

    def _predict_one(self, series: Series, origins: Ints, number: int) -> Floats:
        fit = {name: values[number] for name, values in self.learned.items()}
        centre, unit = fit["scalers"]
        design = self._design(series, centre, unit)
        shocks = _shocks(series, design @ fit["one_step"], unit)
        spread = _spread(shocks, fit["garch"], self.horizons)[origins]
        changes = (design[origins] @ fit["slopes"])[..., None] + spread[..., None] * fit["shape"]
        return series.filled(centre)[origins, None] + unit * changes

    def _design(self, series: Series, centre: float, unit: float) -> Floats:
        """The last changes, the distance from the recent mean, the harmonics and a constant."""
        readings = pd.Series(series.filled(centre)[:, 0])
        level = (readings - readings.ewm(halflife=7 * series.cycle).mean()) / unit
        changes = np.nan_to_num(np.diff(series.values[:, 0], prepend=np.nan)) / unit
        padded = np.pad(changes, (self.lags - 1, 0))
        lagged = np.lib.stride_tricks.sliding_window_view(padded, self.lags)
        turns = np.outer(np.arange(len(series)), np.arange(1, self.harmonics + 1)) / series.cycle
        waves = np.exp(2j * np.pi * turns)
        return np.column_stack([lagged, level, waves.real, waves.imag, np.ones(len(series))])


def _regress(design: Floats, changes: Floats, spread: Floats) -> Floats:
    """Weighted ridge regression with Huber's weights, so that spikes do not set the slopes."""
    known = ~np.isnan(changes)
    rows, goal = design[known] / spread[known, None], changes[known] / spread[known]
    penalty, slopes = RIDGE * np.eye(rows.shape[1]), np.zeros(rows.shape[1])
    for _ in range(4 if known.any() else 0):
        sizes = np.abs(goal - rows @ slopes)
        limit = 2 * np.median(sizes) + 1e-6
        weighted = rows.T * (limit / np.maximum(sizes, limit))
        slopes = np.linalg.solve(weighted @ rows + penalty, weighted @ goal)
    return slopes


def _shocks(series: Series, expected: Floats, unit: float) -> Floats:
    """The one-step error that each step revealed, NaN at and just after a gap."""
    return np.append(np.nan, np.diff(series.values[:, 0]) / unit - expected[:-1])


def _fit_garch(shocks: Floats) -> Floats:
    """ω, α and β of σ²[t+1] = ω + α shock[t]² + β σ²[t] (Bollerslev, 1986)."""
    from arch import arch_model  # takes a second, which a restored fit can spare

    size = np.abs(shocks).mean() if len(shocks) else 1.0
    if len(shocks) < 30:
        return np.array([size**2, 0, 0])
    with warnings.catch_warnings(action="ignore"):
        model = arch_model(shocks / size, mean="zero", dist="t", rescale=False)
        omega, alpha, beta = model.fit(disp="off", show_warning=False).params.to_numpy()[:3]
    return np.array([max(omega, 1e-3) * size**2, alpha, beta]).clip(0)


def _spread(shocks: Floats, garch: Floats, horizons: tuple[int, ...]) -> Floats:
    """The root of the mean variance up to each horizon, (step, horizon). Gaps stop the clock."""
    omega, alpha, beta = garch
    known = ~np.isnan(shocks)
    variance = fading_sum(omega + alpha * np.append(0, shocks[known]) ** 2, kept=beta)
    decay = min(alpha + beta, 1) ** np.arange(max(horizons))
    counts = np.array(horizons)
    carried, added = (np.cumsum(terms)[counts - 1] for terms in (decay, np.cumsum(decay) - decay))
    return np.sqrt((variance[np.cumsum(known), None] * carried + omega * added) / counts)
