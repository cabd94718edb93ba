"""An online combination of forecasters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from wqbench import Floats, Forecast, Forecaster, Ints, Past, QuantileForecast, Series
from wqbench_models.gh_mdn_plus.rounding import as_readings
from wqbench_models.quantiles import LEVELS

MEMBERS = ("gh-mdn-pretrained", "gh-mdn-plus", "xgboost", "ar-garch")
# Each recipe is a set of the members' shares. `PRIOR` is their weights before any loss is known.
RECIPES = np.array(
    [
        [1.0, 0.0, 0.0, 0.0],
        [0.6, 0.4, 0.0, 0.0],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.75, 0.25, 0.0],
        [0.55, 0.2, 0.25, 0.0],
        [0.55, 0.2, 0.0, 0.25],
        [0.2, 0.2, 0.4, 0.2],
        [0.0, 0.0, 1.0, 0.0],
    ]
)
PRIOR = np.array([0.25, 0.25, 0.1, 0.07, 0.22, 0.04, 0.06, 0.01])
LEARNING_RATE = 1.2  # the log weight that a recipe loses per standard error of regret
JUDGED_LEVELS = slice(2, -1, 2)  # every other level is enough to compare recipes


@dataclass
class Blend(Forecaster):
    """A weighted mean of the members' quantiles, for each target and horizon.

    Exponential weights go to a few recipes, not to single members, as those would end up all on
    the best member even where a mixture beats it.
    """

    cost = 0.5
    needs_every_stage = False
    only_combines = True

    def builds_on(self) -> Sequence[str]:
        return MEMBERS

    def fit(self, past: Past) -> None:
        self.targets, self.horizons, self.staleness = past.targets, past.horizons, past.staleness
        self.members = dict(zip(MEMBERS, past.upstream, strict=True))
        self.recipes = RECIPES
        if self.members["gh-mdn-pretrained"] is None:  # it declined, and gh-mdn-plus stands in
            del self.members["gh-mdn-pretrained"]
            self.recipes = np.column_stack([RECIPES[:, :2].sum(axis=1), RECIPES[:, 2:]])

    def predict(self, history: Series, origins: Ints) -> Forecast:
        targets = history.select(self.targets)
        quantiles = np.stack(
            [_quantiles(member.predict(history, origins)) for member in self.members.values()]
        )
        truth = targets.ahead(self.horizons, self.staleness)[origins]
        blends = np.tensordot(self.recipes, quantiles[..., JUDGED_LEVELS], 1)
        losses = np.stack(
            [_pinball(as_readings(each, targets, origins), truth) for each in blends], axis=-1
        )
        weights = _recipe_weights(losses, origins, self.horizons) @ self.recipes
        values = np.einsum("ohtm,mohtl->ohtl", weights, quantiles)
        diagnostics = {f"weight_{name}": weights[..., n] for n, name in enumerate(self.members)}
        readings = as_readings(values, targets, origins)
        return QuantileForecast(LEVELS, readings, diagnostics=diagnostics)


def _quantiles(forecast: Forecast) -> Floats:
    if isinstance(forecast, QuantileForecast) and np.array_equal(forecast.levels, LEVELS):
        return forecast.values
    return np.stack([forecast.quantile(level) for level in LEVELS], axis=-1)


def _pinball(quantiles: Floats, truth: Floats) -> Floats:
    """Half the CRPS, near enough: the quantile loss summed over the levels. 0 without a truth."""
    levels, errors = LEVELS[JUDGED_LEVELS], truth[..., None] - quantiles
    return np.nan_to_num((errors * (levels - (errors < 0))) @ np.gradient(levels))


def _recipe_weights(losses: Floats, origins: Ints, horizons: tuple[int, ...]) -> Floats:
    """From losses (origin, horizon, target, recipe), using at each origin those that matured.

    A recipe's regret is divided by the noise in the regrets, so it counts once it is clear.
    """
    regrets = losses - (losses @ PRIOR)[..., None]
    noise = (regrets**2 @ PRIOR)[..., None]
    matured = np.searchsorted(origins, origins[:, None] - np.array(horizons), side="right")

    def total(values: Floats) -> Floats:
        sums = np.cumsum(np.concatenate([0 * values[:1], values]), axis=0)
        return sums[matured, np.arange(len(horizons))]

    # Errors h steps ahead overlap, so they are worth less as evidence.
    overlap = np.sqrt(horizons)[:, None, None]
    evidence = total(regrets) / np.sqrt(overlap * total(noise) + 1e-18)  # 0 before any loss
    return softmax(np.log(PRIOR) - LEARNING_RATE * evidence, axis=-1)
