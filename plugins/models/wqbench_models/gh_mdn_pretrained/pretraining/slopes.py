"""The prior of the baseline's slopes, by empirical Bayes.

Its mean is one regression over all records. Its covariance is that of the slopes of single
windows about that mean, found by expectation maximisation.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wqbench import Floats
from wqbench_models.gh_mdn_plus.analogs import Analogs
from wqbench_models.gh_mdn_plus.autoregression import Design, goals_of
from wqbench_models.gh_mdn_plus.prior import (
    FAMILIES,
    KEY_HORIZONS,
    LONGEST_HORIZON,
    SlopePrior,
    nearest_key,
)
from wqbench_models.gh_mdn_plus.regressors import own_terms
from wqbench_models.gh_mdn_pretrained.pretraining.corpus import STALENESS, Record

HORIZONS = np.arange(1, LONGEST_HORIZON + 1)
WINDOW, FEWEST_ROWS = 700, 400
FIRST_ROW = 96  # before it the daily profiles have hardly formed
WINDOWS_PER_TARGET = 2
ROWS_PER_INDEPENDENT_ERROR = (1.3, 3, 5, 9, 14)  # at each key horizon, as errors overlap
ROUNDS = 6
FAMILY_PENALTY = 5  # in windows: how firmly a family's mean is held to that of all


class Window(NamedTuple):
    """The sums of one regression, in units of its error's variance."""

    family: int
    key: int
    gram: Floats
    cross: Floats
    """(term, horizon)"""


def learn_prior(records: Iterable[Record]) -> SlopePrior:
    windows = [window for record in records for window in _windows(record)]
    keys = np.array([nearest_key(horizon) for horizon in HORIZONS.tolist()])
    means, precisions = [], []
    for key, horizon in enumerate(KEY_HORIZONS):
        families, _, grams, crosses = map(
            np.array, zip(*(window for window in windows if window.key == key), strict=True)
        )
        mean = _pooled_slopes(families, grams, crosses)
        rows = ROWS_PER_INDEPENDENT_ERROR[key]
        covariance = _covariance(
            grams / rows, crosses[..., horizon - 1] / rows, mean[families, :, horizon - 1]
        )
        means.append(mean[..., keys == key])
        precisions.append(rows * np.linalg.inv(covariance))
    return SlopePrior(np.concatenate(means, axis=-1), np.array(precisions))


def _windows(record: Record) -> Iterator[Window]:
    signals = record.signals
    starts = range(FIRST_ROW, len(signals.series) - WINDOW, WINDOW)[-WINDOWS_PER_TARGET:]
    for column in record.origins:
        target = signals.of_variable(column)
        family = FAMILIES.get(signals.series.names[column], 0)
        terms = Design.of(own_terms(target, Analogs(target)), target).terms.astype(float)
        goals = goals_of(target, signals.changes_ahead(column, HORIZONS, STALENESS))
        for start in starts:
            rows = start + np.flatnonzero(np.isfinite(goals[start : start + WINDOW]).all(axis=1))
            if len(rows) >= FEWEST_ROWS:
                for key, horizon in enumerate(KEY_HORIZONS):
                    yield Window(family, key, *_robust_sums(terms[rows], goals[rows], horizon - 1))


def _robust_sums(terms: Floats, goals: Floats, column: int) -> tuple[Floats, Floats]:
    """With Huber's weights, from the misses in one column of the goals."""
    misses = np.abs(goals[:, column])
    for _ in range(2):
        weights = 1 / np.maximum(misses / (misses.mean() + 1e-3), 1)
        weighted = terms.T * weights
        gram = weighted @ terms
        penalty = np.diag(0.03 * gram.diagonal() + 1e-3)
        slopes = np.linalg.solve(gram + penalty, weighted @ goals[:, column])
        misses = np.abs(goals[:, column] - terms @ slopes)
    variance = np.average(misses**2, weights=weights) + 0.01
    return gram / variance, weighted @ goals / variance


def _pooled_slopes(families: Floats, grams: Floats, crosses: Floats) -> Floats:
    """(family, term, horizon). No window counts for more than the median one."""
    sizes = np.einsum("wii->w", grams)
    weights = np.minimum(1, np.median(sizes) / sizes)
    penalty = np.diag(weights @ np.einsum("wii->wi", grams) / len(grams))

    def regression(weights: Floats, penalty: Floats, start: Floats) -> Floats:
        gram, cross = np.tensordot(weights, grams, 1), np.tensordot(weights, crosses, 1)
        return np.linalg.solve(gram + penalty, cross + penalty @ start)

    of_all = regression(weights, penalty, np.zeros_like(crosses[0]))
    return np.array(
        [
            regression(weights * (families == family), FAMILY_PENALTY * penalty, of_all)
            for family in range(max(FAMILIES.values()) + 1)
        ]
    )


def _covariance(grams: Floats, crosses: Floats, means: Floats) -> Floats:
    """Of the windows' true slopes about their `means`. It starts at a tenth of a window's worth."""
    covariance = np.diag(10 / np.median(np.einsum("wii->wi", grams), axis=0))
    unexplained = crosses - np.matvec(grams, means)
    for _ in range(ROUNDS):
        uncertainties = np.linalg.inv(grams + np.linalg.inv(covariance))
        departures = np.matvec(uncertainties, unexplained)
        covariance = departures.T @ departures / len(grams) + uncertainties.mean(axis=0)
    return covariance
