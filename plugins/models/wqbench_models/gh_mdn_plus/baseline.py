"""One target's linear forecast, and what is known at each step about its errors."""

import numpy as np

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.autoregression import Autoregression
from wqbench_models.gh_mdn_plus.filters import recent
from wqbench_models.gh_mdn_plus.signals import Signals


class Baseline:
    """Arrays shaped (step, horizon) or (step,), in the units of `signals`. Horizon 1 is first.

    `changes` and `errors` look ahead, so only `matured` may turn them into features. `noise` is
    the recent size of one-step errors, and `scale` the size expected at each horizon. `calm` is
    their size outside excursions, and `height` is where an excursion is expected to go on.
    """

    def __init__(
        self, signals: Signals, column: int, horizons: Ints, linear: Autoregression, staleness: int
    ) -> None:
        self.column = column
        self.horizons = horizons = np.union1d(horizons, 1)
        self.series = signals.series.select([signals.series.names[column]])
        readings = self.series.ahead(tuple(horizons), staleness)[..., 0]
        self.changes = readings / signals.units.change[column] - signals.now[:, column, None]
        self.short, self.long = linear.forecasts(signals, column, self.changes, horizons)
        self.expected = (self.short + self.long) / 2
        self.errors = self.changes - self.expected
        self.height = linear.height(signals, column)

        self.shocks = np.append(0, self.errors[:-1, 0])
        sizes = np.abs(np.append(1, self.shocks[1:]))
        floor = recent(sizes, 200) / 10 + 0.02
        self.shock_sizes = [recent(sizes, half_life) + floor for half_life in (1.5, 12, 72)]
        self.noise = np.average(self.shock_sizes, axis=0, weights=(0.3, 0.5, 0.2))
        calm = np.where(signals.disturbed[:, column], np.nan, sizes)
        self.calm = recent(calm, 72) * 1.1 + 0.02

        ratios = self.matured(
            np.minimum(np.abs(self.errors) / self.noise[:, None], 8 * horizons**0.75)
        )
        ratios[0] = np.sqrt(horizons)  # a random walk's, until errors have matured
        self.growth = recent(ratios, 300) + 0.1
        self.scale = self.noise[:, None] * self.growth

    def matured(self, errors: Floats) -> Floats:
        """Each error moved from its origin to the step at which it became known."""
        moved = np.full_like(errors, np.nan)
        for column, horizon in enumerate(self.horizons):
            moved[horizon:, column] = errors[:-horizon, column]
        return moved

    def miss(self, forecast: Floats | float, half_life: float) -> Floats:
        """The recent absolute error of a forecast of `changes`, in units of `scale`."""
        return recent(self.matured(np.abs(self.changes - forecast)), half_life) / self.scale + 0.05
