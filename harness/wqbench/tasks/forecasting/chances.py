"""The chance of passing a threshold at any time in a window, for `run` and `forecast` alike.

A model says two things about it: the chance that the window's extreme passes, and the chance at
the likeliest step inside. The second is sharper where readings drift, and far too low where they
spike. Both run high for a threshold that is seldom passed, since readings that near it tend to
turn back. So a third view is how often it was passed in training. In log-odds they are blended in
the proportions that have served this model and variable so far:

    model's = own + weight * (likeliest step's - own)
    blended = model's + pull * (usual - model's) + shift

The weight, pull and shift do not depend on the threshold. That lets quiet months teach them too,
and keeps a stricter threshold from being likelier than a laxer one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.special import expit, logit

from wqbench.core.arrays import Floats, Ints
from wqbench.core.cases import Thresholds
from wqbench.core.series import Series
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.calibration import Calibrated
from wqbench.tasks.forecasting.extremes import Extreme, agreeing

FIRST_BLEND = (0.7, 0.1, 0.0)
"""The weight, the pull and the shift, until a window has ended."""
FIRST_BLEND_PRECISION = (4.0, 100.0, 4.0)
"""How firmly each is held: one over its variance."""
SUREST = 1e-4
"""No chance counts as nearer than this to 0 or 1, or one certainty would overrule the other."""


@dataclass(frozen=True, eq=False)
class WindowChances:
    """Chances are shaped (origin, horizon, target), and each of `blends` (origin, 3).

    Until it has `learned`, a window keeps the model's own chance, raised only to agree with the
    others. `past` is the training span.
    """

    extremes: tuple[Extreme, ...]
    horizons: tuple[int, ...]
    targets: tuple[str, ...]
    blends: Mapping[Extreme, Floats] = field(default_factory=dict)
    past: Series | None = None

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

    def learned(self, past: Series, practice: Floats, origins: Ints, truth: Floats) -> Self:
        """With the blend at each origin, from the windows that had ended by then."""
        blends = {}
        for extreme, own in zip(self.extremes, practice.swapaxes(0, 1), strict=True):
            reached, limits = truth[self._cell(extreme)][:, None], own[..., 0]
            passed = reached > limits if extreme.side == "above" else reached < limits
            outcomes = np.where(np.isnan(reached), np.nan, passed)
            views = np.dstack([own[..., 1:], _usual_log_odds(past, extreme, limits)])
            blends[extreme] = _track(views, outcomes, origins, extreme.steps)
        return replace(self, blends=blends, past=past)

    def corrected(self, chances: Floats, alert: Alert) -> Floats:
        """The chances of the alert's `thresholds`, with its windows' blended and in agreement.

        They may be those of the last origins only.
        """
        windows = alert.windows(self.extremes)
        if not windows:
            return chances
        steps = chances[..., self.targets.index(alert.target)]
        by_step = dict(zip(self.horizons, steps.T, strict=True))
        by_window = {each.steps: self._blended(chances, each, alert.limit) for each in windows}
        agreed = agreeing(by_step, by_window)
        corrected = chances.copy()
        for extreme in windows:
            corrected[self._cell(extreme)] = agreed[extreme.steps]
        return corrected

    def _blended(self, chances: Floats, extreme: Extreme, limit: float) -> Floats:
        if self.past is None:
            return chances[self._cell(extreme)]
        usual = _usual_log_odds(self.past, extreme, np.full(len(chances), limit))
        views = np.column_stack([self._log_odds(chances, extreme), usual])
        return expit(_blend(views, self.blends[extreme][-len(chances) :]))

    def _log_odds(self, chances: Floats, extreme: Extreme) -> Floats:
        """Of the window's own chance and of its likeliest step's, shaped (origin, 2)."""
        inside = np.array(self.horizons) <= extreme.steps
        likeliest = chances[:, inside, self.targets.index(extreme.source)].max(1)
        both = np.column_stack([chances[self._cell(extreme)], likeliest])
        return logit(both.clip(SUREST, 1 - SUREST))

    def _cell(self, extreme: Extreme) -> tuple[slice, int, int]:
        return slice(None), self.horizons.index(extreme.steps), self.targets.index(extreme.name)


def _usual_log_odds(past: Series, extreme: Extreme, limits: Floats) -> Floats:
    """Of the share of past windows that passed each limit. Half a window is added to each side."""
    sign, reached = 1 if extreme.side == "above" else -1, extreme.observed(past)
    reached = np.sort(sign * reached[~np.isnan(reached)])
    passed = len(reached) - np.searchsorted(reached, sign * limits, side="right")
    return logit((passed + extreme.steps / 2) / (len(reached) + extreme.steps))


def _blend(views: Floats, blends: Floats) -> Floats:
    """The module's formula. Each has its three parts on the last axis."""
    (own, likeliest, usual), (weight, pull, shift) = views.T, blends.T
    models = own + weight * (likeliest - own)
    return models + pull * (usual - models) + shift


def _track(views: Floats, outcomes: Floats, origins: Ints, steps: int) -> Floats:
    """Online logistic regression: a Newton step each time a window's length has gone by.

    `views` is shaped (origin, threshold, 3), and `outcomes` (origin, threshold).
    """
    blend, precision = np.array(FIRST_BLEND), np.diag(FIRST_BLEND_PRECISION)
    blends, seen = np.empty((len(origins), len(blend))), 0
    for part in np.split(np.arange(len(origins)), np.flatnonzero(np.diff(origins // steps)) + 1):
        ended = int(np.searchsorted(origins, origins[part[0]] - steps, side="right"))
        new, seen = slice(seen, ended), ended
        if (known := ~np.isnan(outcomes[new])).any():
            blend, precision = _updated(blend, precision, views[new][known], outcomes[new][known])
        blends[part] = blend
    return blends


def _updated(
    blend: Floats, precision: Floats, views: Floats, happened: Floats
) -> tuple[Floats, Floats]:
    log_odds = _blend(views, blend)
    # The formula is linear in each parameter, so adding 1 to it gives the slope.
    slopes = np.stack([_blend(views, moved) - log_odds for moved in blend + np.eye(len(blend))])
    chance = expit(log_odds)
    # These windows overlap, so together they count as one.
    precision = precision + (slopes * chance * (1 - chance)) @ slopes.T / len(views)
    *shares, shift = blend + np.linalg.solve(precision, slopes @ (happened - chance) / len(views))
    # The weight and the pull stay between 0 and 1, and the shift makes up for what is cut off.
    kept = np.clip(shares, 0, 1)
    shift += precision[-1, :-1] @ (shares - kept) / precision[-1, -1]
    return np.append(kept, shift), precision
