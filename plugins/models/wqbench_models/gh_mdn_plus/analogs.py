"""The earlier days and tides that most resemble the present, and what followed them."""

import numpy as np

from wqbench import Floats, Ints
from wqbench_models.fading import fading_mean
from wqbench_models.gh_mdn_plus.signals import Signals
from wqbench_models.gh_mdn_plus.waves import LUNAR_TIDE, steps_per_hour

DAYS, TIDES = 15, 30  # how many of each are compared: a whole cycle of springs and neaps
SHORT_MEMORY, LONG_MEMORY = 8, 100  # half-lives of the comparison, in steps
LONG_SHARE = 0.5
SWING_WEIGHT = 0.3  # of a difference in height, against 1 for a difference in slope
SHARPNESS = 10  # an analog that is 7% further away counts half as much
CLOSEST = 12


class Analogs:
    """`lags` are the steps back to each candidate, and `weights` (lag, step) sum to 1."""

    def __init__(self, target: Signals) -> None:
        self.cycle, self.lags = target.cycle, _candidate_lags(target)
        changes = target.without_spikes(target.change)
        self.path, self.swing = np.cumsum(changes), target.swing

        def mismatch(values: Floats) -> Floats:
            values = values.astype(np.float32)
            return np.abs(values - np.stack(self._earlier(values)))

        mismatches = (mismatch(changes) + SWING_WEIGHT * mismatch(self.swing)).T
        distances = fading_mean(mismatches, SHORT_MEMORY).T + 0.01
        distances += LONG_SHARE * fading_mean(mismatches, LONG_MEMORY).T
        distances[self.lags[:, None] > np.arange(len(changes))] = 1e9  # before the record began
        self.distance = distances.min(axis=0)
        closeness = (self.distance / distances).clip(0.1) ** SHARPNESS
        self.weights = closeness / closeness.sum(axis=0)

    def mean(self, values: Floats, ahead: int = 0) -> Floats:
        """At each step, the mean of `values` that many steps, a day at most, after its analogs."""
        total = np.zeros(len(values))
        for weights, earlier in zip(self.weights, self._earlier(values, ahead), strict=True):
            total += weights * earlier
        return total

    def closest(self, origins: Ints) -> tuple[Ints, Floats]:
        """The lags and weights of the few that matter most, each shaped (analog, origin)."""
        weights = self.weights.T[origins]
        chosen = weights.argsort()[:, -CLOSEST:]
        weights = np.take_along_axis(weights, chosen, axis=1).T
        return self.lags[chosen.T], weights / weights.sum(axis=0)

    def _earlier(self, values: Floats, ahead: int = 0) -> list[Floats]:
        margin = self.lags[-1] + self.cycle
        padded = np.concatenate([np.full(margin, values[0]), values])
        return [padded[start : start + len(values)] for start in margin - self.lags + ahead]


def _candidate_lags(target: Signals) -> Ints:
    """Whole days and whole tides. None is under a day, so a day of what followed it is known."""
    days = target.cycle * np.arange(1, DAYS + 1)
    tides = np.rint(LUNAR_TIDE * steps_per_hour(target) * np.arange(1, TIDES + 1)).astype(int)
    return np.union1d(days, tides[tides >= target.cycle])
