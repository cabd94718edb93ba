"""The baseline's regressions: robust linear forecasts of the change, refitted as errors mature.

Every forecast, in the training span too, comes from slopes fitted to earlier steps alone. So the
network that corrects it learns from errors as large as those it will meet.
"""

from dataclasses import fields
from typing import NamedTuple, Self

import numpy as np

from wqbench import Arrays, Floats, Ints
from wqbench_models.fading import fading_mean
from wqbench_models.gh_mdn_plus import regressors
from wqbench_models.gh_mdn_plus.analogs import Analogs
from wqbench_models.gh_mdn_plus.foresight import known_inputs
from wqbench_models.gh_mdn_plus.prior import SlopePrior
from wqbench_models.gh_mdn_plus.ridge import NO_PRIOR, OnlineRidge, refit_times
from wqbench_models.gh_mdn_plus.signals import Signals

BAND_STARTS = (2, 9)  # near, middle and far horizons each share one regression's sums
TRIM_AT, TRIM_HALF_LIFE = 5, 500  # a term is cut at this many times its recent size
TRIM_KNOWN_AT = 25  # a front or a downpour that is foreseen is no spike

HEIGHT_PENALTY = 0.02  # light, as excursions give few rows
TYPICAL_LOG_HEIGHT = 3  # centres the power law's terms
CORRECTION_STEPS = 3  # after these, the power law counts half as much against the excursion's mean
HEIGHT_RATIOS = (0.2, 5)  # a reading further than this from the excursion's mean is an outlier


class Design(NamedTuple):
    """Terms (step, term) in units of the target's volatility, and each one's ridge penalty."""

    terms: Floats
    penalties: Floats

    @classmethod
    def of(cls, groups: regressors.Groups, target: Signals, trim_at: float = TRIM_AT) -> Self:
        """Each term's spikes are cut off, so that a spike is not extrapolated."""
        pairs = [(penalty, term) for penalty, group in groups for term in group]
        # This array is large, so it has single precision and is changed in place.
        terms = np.array([term for _, term in pairs], np.float32).reshape(-1, len(target.series)).T
        terms /= target.volatility.astype(np.float32)[:, None]
        sizes = np.abs(terms)
        limit = fading_mean(sizes, TRIM_HALF_LIFE)
        limit *= trim_at
        limit += 1e-3  # lets a term that has always been zero begin to move
        np.copysign(np.minimum(sizes, limit, out=limit), terms, out=terms)
        return cls(terms, np.array([penalty for penalty, _ in pairs]))

    def beside(self, other: "Design") -> "Design":
        """Row by row, as the regression reads it."""
        penalties = np.append(self.penalties, other.penalties)
        terms = np.empty((len(self.terms), len(penalties)), np.float32)
        return Design(np.concatenate([self.terms, other.terms], axis=1, out=terms), penalties)


class LinearForecast(NamedTuple):
    """Each is shaped (step, horizon)."""

    by_short_memory: Floats
    by_long_memory: Floats
    from_others: Floats
    """The part of their mean that the other variables account for."""
    by_prior: Floats
    """By other stations' slopes alone, or no change without a prior."""


class Autoregression:
    """The regressions of every target, each of which remembers how far it has learned."""

    def __init__(
        self, regressions: dict[str, OnlineRidge], prior: SlopePrior | None = None
    ) -> None:
        self.regressions, self.prior = regressions, prior

    @classmethod
    def from_arrays(cls, arrays: Arrays, prior: SlopePrior | None) -> Self:
        names = {key.rpartition("/")[0] for key in arrays if key.endswith("/slopes")}
        parts = [field.name for field in fields(OnlineRidge)]
        return cls(
            {name: OnlineRidge(*(arrays[f"{name}/{part}"] for part in parts)) for name in names},
            prior,
        )

    def to_arrays(self) -> Arrays:
        return {
            f"{name}/{part}": values
            for name, regression in self.regressions.items()
            for part, values in vars(regression).items()
        }

    def forecasts(
        self, signals: Signals, column: int, analogs: Analogs, changes: Floats, horizons: Ints
    ) -> LinearForecast:
        """Of `changes` (step, horizon). With a prior, the regressions learn what it misses."""
        target, refits, known = signals.of_variable(column), _refits(signals), known_inputs(signals)
        own = Design.of(regressors.own_terms(target, analogs), target)
        common = own.beside(Design.of(regressors.terms_of_others(signals, column), target))
        own_count, start = len(own.penalties), np.zeros_like(changes)
        if self.prior:
            slopes = self.prior.slopes(signals.series.names[column], horizons)
            start = own.terms @ slopes.astype(own.terms.dtype)
            common.penalties[:own_count] = 0  # its precision takes their place
        goals = goals_of(target, changes) - start

        forecasts, from_others, bands = [], [], np.digitize(horizons, BAND_STARTS)
        for band in np.unique(bands):
            band_horizons = horizons[bands == band]
            foreseen = regressors.terms_known_ahead(known, band_horizons)
            terms, penalties = (
                common.beside(Design.of(foreseen, target, TRIM_KNOWN_AT)) if known else common
            )
            regression = self.regressions.setdefault(
                f"{column}/{band}", OnlineRidge.blank(penalties, band_horizons)
            )
            precision = self.prior.precision(band_horizons) if self.prior else NO_PRIOR
            regression.learn(terms, goals[:, bands == band], band_horizons[-1], refits, precision)
            forecasts.append(regression.forecasts(terms, refits))
            from_others.append(regression.forecasts(terms, refits, own_count).mean(axis=0))

        volatility = target.volatility[:, None]
        short, long = (np.concatenate(forecasts, axis=-1) + start) * volatility
        return LinearForecast(short, long, np.hstack(from_others) * volatility, start * volatility)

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
        refits = _refits(signals)
        regression.learn(design, log_ratios[:, None], 1, refits)
        by_memory = regression.forecasts(design, refits)
        log_correction = by_memory.mean(axis=0)[:, 0].clip(-1, 1)  # a factor of e at most
        return height * np.exp(log_correction)


def _refits(signals: Signals) -> list[int]:
    times = refit_times(signals.first + len(signals.series), signals.units.training_steps)
    return [max(0, time - signals.first) for time in times]


def goals_of(target: Signals, changes: Floats) -> Floats:
    """What the regressions learn: the changes from a fresh reading, in units of the volatility."""
    return np.where(target.age[:, None] == 0, changes / target.volatility[:, None], np.nan)
