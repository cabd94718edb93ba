"""The chance of passing a threshold at any time in a window, for `run` and `forecast` alike.

A model says two things about it: the chance that the window's extreme passes, and the chance at
the likeliest step inside. The second is sharper where readings drift, and far too low where they
spike. So the two are blended, in the proportion that has served this model and variable so far:

    log-odds = own + weight * (likeliest step's - own) + shift

The weight and shift do not depend on the threshold. That lets quiet months teach them too, and
keeps a stricter threshold from being likelier than a laxer one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.special import expit, logit

from wqbench.core.arrays import Floats, Ints
from wqbench.core.cases import Thresholds
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.calibration import Calibrated
from wqbench.tasks.forecasting.extremes import Extreme, agreeing

FIRST_BLEND = (0.5, 0.0)
"""The weight and the shift, until a window has ended."""
FIRST_BLEND_PRECISION = 4.0
"""How firmly it is held. A window that has ended typically adds a few tenths."""
SUREST = 1e-4
"""No chance counts as nearer than this to 0 or 1, or one certainty would overrule the other."""


@dataclass(frozen=True, eq=False)
class WindowChances:
    """Chances are shaped (origin, horizon, target), and each of `blends` (origin, 2).

    An extreme without a blend keeps the model's own chance, raised only to agree with the others.
    """

    extremes: tuple[Extreme, ...]
    horizons: tuple[int, ...]
    targets: tuple[str, ...]
    blends: Mapping[Extreme, Floats] = field(default_factory=dict)

    def practice(self, calibrated: Calibrated) -> Floats:
        """Thresholds at the middle and both ends of each window's interval, with their log-odds.

        It is shaped (origin, extreme, threshold, 3): the threshold, and then `_log_odds`.
        """
        values = (calibrated.forecast.median, *calibrated.raw_interval)
        practice = np.empty((calibrated.forecast.shape[0], len(self.extremes), len(values), 3))
        for (e, extreme), (v, value) in product(enumerate(self.extremes), enumerate(values)):
            limit = value[self._cell(extreme)]
            high = np.full(len(self.targets), extreme.side == "above")
            chances = calibrated.probability(Thresholds(limit[:, None, None], high))
            practice[:, e, v] = np.column_stack([limit, self._log_odds(chances, extreme)])
        return practice

    def learned(self, practice: Floats, origins: Ints, truth: Floats) -> Self:
        """With the blend at each origin, from the windows that had ended by then."""
        blends = {}
        for extreme, own in zip(self.extremes, practice.swapaxes(0, 1), strict=True):
            reached, limits = truth[self._cell(extreme)][:, None], own[..., 0]
            passed = reached > limits if extreme.side == "above" else reached < limits
            outcomes = np.where(np.isnan(reached), np.nan, passed)
            blends[extreme] = _track(own[..., 1:], outcomes, origins, extreme.steps)
        return replace(self, blends=blends)

    def corrected(self, chances: Floats, alert: Alert) -> Floats:
        """The chances of the alert's `thresholds`, with its windows' blended and in agreement.

        They may be those of the last origins only.
        """
        windows = alert.windows(self.extremes)
        if not windows:
            return chances
        steps = chances[..., self.targets.index(alert.target)]
        by_step = dict(zip(self.horizons, steps.T, strict=True))
        agreed = agreeing(by_step, {each.steps: self._blended(chances, each) for each in windows})
        corrected = chances.copy()
        for extreme in windows:
            corrected[self._cell(extreme)] = agreed[extreme.steps]
        return corrected

    def _blended(self, chances: Floats, extreme: Extreme) -> Floats:
        if extreme not in self.blends:
            return chances[self._cell(extreme)]
        own, likeliest = self._log_odds(chances, extreme).T
        weight, shift = self.blends[extreme][-len(chances) :].T
        return expit(own + weight * (likeliest - own) + shift)

    def _log_odds(self, chances: Floats, extreme: Extreme) -> Floats:
        """Of the window's own chance and of its likeliest step's, shaped (origin, 2)."""
        inside = np.array(self.horizons) <= extreme.steps
        likeliest = chances[:, inside, self.targets.index(extreme.source)].max(1)
        both = np.column_stack([chances[self._cell(extreme)], likeliest])
        return logit(both.clip(SUREST, 1 - SUREST))

    def _cell(self, extreme: Extreme) -> tuple[slice, int, int]:
        return slice(None), self.horizons.index(extreme.steps), self.targets.index(extreme.name)


def _track(log_odds: Floats, outcomes: Floats, origins: Ints, steps: int) -> Floats:
    """Online logistic regression: a Newton step each time a window's length has gone by.

    `log_odds` is shaped (origin, threshold, 2), and `outcomes` (origin, threshold).
    """
    own, likeliest = log_odds[..., 0], log_odds[..., 1]
    predictors = np.stack([likeliest - own, np.ones_like(own)], axis=-1)
    blend, precision = np.array(FIRST_BLEND), FIRST_BLEND_PRECISION * np.eye(2)
    blends, seen = np.empty((len(origins), 2)), 0
    for part in np.split(np.arange(len(origins)), np.flatnonzero(np.diff(origins // steps)) + 1):
        ended = int(np.searchsorted(origins, origins[part[0]] - steps, side="right"))
        new, seen = slice(seen, ended), ended
        if (known := ~np.isnan(outcomes[new])).any():
            x, happened = predictors[new][known], outcomes[new][known]
            chance = expit(own[new][known] + x @ blend)
            # These windows overlap, so together they count as one.
            precision = precision + (x.T * chance * (1 - chance)) @ x / len(x)
            blend = blend + np.linalg.solve(precision, x.T @ (happened - chance) / len(x))
            # A weight stays between 0 and 1, and the shift makes up for what is cut off.
            excess = blend[0] - blend[0].clip(0, 1)
            blend = blend - excess * np.array([1, -precision[0, 1] / precision[1, 1]])
        blends[part] = blend
    return blends
