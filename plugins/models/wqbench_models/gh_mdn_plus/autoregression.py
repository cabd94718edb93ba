"""The baseline's regressions: robust linear forecasts of the change, refitted as errors mature.

Every forecast, in the training span too, comes from slopes fitted to earlier steps alone. So the
network that corrects it learns from errors as large as those it will meet.
"""

from dataclasses import fields
from typing import Self

import numpy as np
from scipy.signal import lfilter

from wqbench import Arrays, Floats, Ints
from wqbench_models.gh_mdn_plus.regressors import regressors
from wqbench_models.gh_mdn_plus.ridge import OnlineRidge, refit_times
from wqbench_models.gh_mdn_plus.signals import Signals

BAND_STARTS = (2, 9)  # near, middle and far horizons each share one regression's sums
TRIM_AT, TRIM_HALF_LIFE = 5, 500  # a term is cut at this many times its recent size

HEIGHT_PENALTY = 0.02  # light, as excursions give few rows
TYPICAL_LOG_HEIGHT = 3  # centres the power law's terms
CORRECTION_STEPS = 3  # after these, the power law counts half as much against the excursion's mean
HEIGHT_RATIOS = (0.2, 5)  # a reading further than this from the excursion's mean is an outlier


class Autoregression:
    """The regressions of every target, each of which remembers how far it has learned."""

    def __init__(self, regressions: dict[str, OnlineRidge]) -> None:
        self.regressions = regressions

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = {key.rpartition("/")[0] for key in arrays if key.endswith("/slopes")}
        parts = [field.name for field in fields(OnlineRidge)]
        return cls(
            {name: OnlineRidge(*(arrays[f"{name}/{part}"] for part in parts)) for name in names}
        )

    def to_arrays(self) -> Arrays:
        return {
            f"{name}/{part}": values
            for name, regression in self.regressions.items()
            for part, values in vars(regression).items()
        }

    def forecasts(self, signals: Signals, column: int, changes: Floats, horizons: Ints) -> Floats:
        """Of `changes` (step, horizon), by a short and a long memory: (2, step, horizon)."""
        volatility = signals.volatility[:, column, None]
        terms, penalties = regressors(signals, column)
        design = np.ascontiguousarray(_trimmed(terms / volatility.T).T)
        goals = np.where(signals.age[:, column, None] == 0, changes / volatility, np.nan)
        refits = _refits(signals)

        forecasts, bands = [], np.digitize(horizons, BAND_STARTS)
        for band in np.unique(bands):
            in_band = bands == band
            regression = self.regressions.setdefault(
                f"{column}/{band}", OnlineRidge.blank(penalties, horizons[in_band])
            )
            forecasts.append(
                regression.forecasts(design, goals[:, in_band], horizons[in_band].max(), refits)
            )
        return np.concatenate(forecasts, axis=-1) * volatility

    def excursion_height(self, signals: Signals, column: int) -> Floats:
        """How far above its median the target will be next, if its excursion goes on.

        At first the excursion's own mean rests on few readings. It is corrected by a power law
        in every variable's height, as a rating curve ties turbidity to flow.
        """
        target, columns = signals.of_variable(column), [column, *signals.companions(column)]
        length, height = target.excursion_length, target.excursion_height
        in_excursion = signals.in_excursion[:, columns]
        log_heights = np.log1p(np.abs(signals.excursion_height[:, columns])) - TYPICAL_LOG_HEIGHT
        terms = np.hstack([in_excursion, in_excursion * log_heights])
        design = terms * CORRECTION_STEPS / (CORRECTION_STEPS + length[:, None])

        next_height = np.diff(target.deseasonalised, append=np.nan) - target.to_4_day_median
        goes_on = (np.roll(length, -1) > 1) & (height != 0)
        log_ratios = np.log((next_height / np.where(goes_on, height, np.nan)).clip(*HEIGHT_RATIOS))

        penalties = np.full(design.shape[1], HEIGHT_PENALTY)
        regression = self.regressions.setdefault(
            f"{column}/height", OnlineRidge.blank(penalties, horizons=np.array([1]))
        )
        by_memory = regression.forecasts(design, log_ratios[:, None], 1, _refits(signals))
        log_correction = by_memory.mean(axis=0)[:, 0].clip(-1, 1)  # a factor of e at most
        return height * np.exp(log_correction)


def _refits(signals: Signals) -> list[int]:
    times = refit_times(signals.first + len(signals.series), signals.units.training_steps)
    return [max(0, time - signals.first) for time in times]


def _trimmed(terms: Floats) -> Floats:
    """Terms (term, step) with their spikes cut off, so that a spike is not extrapolated."""
    kept = 0.5 ** (1 / TRIM_HALF_LIFE)
    weight_so_far = 1 - kept ** np.arange(1, terms.shape[1] + 1)
    limit = lfilter([1 - kept], [1, -kept], np.abs(terms)) * (TRIM_AT / weight_so_far)
    limit += 1e-3  # lets a term that has always been zero begin to move
    return terms.clip(-limit, limit)
