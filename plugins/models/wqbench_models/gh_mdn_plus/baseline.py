"""One target's linear forecast, and what is known at each step about its errors.

Half-lives are in steps. The small numbers added to sizes keep a stuck sensor's above zero.
"""

import numpy as np

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.analogs import Analogs
from wqbench_models.gh_mdn_plus.autoregression import Autoregression
from wqbench_models.gh_mdn_plus.filters import recent
from wqbench_models.gh_mdn_plus.signals import Signals

FAST, MEDIUM, SLOW = 1.5, 12, 72  # half-lives of the sizes of one-step errors
NOISE_SHARES = (0.3, 0.5, 0.2)  # of those three
FLOOR_HALF_LIFE = 200  # a tenth of the size over this memory keeps a lull from shrinking them
GROWTH_HALF_LIFE = 300
LARGEST_ERROR = 4  # in units of the scale; one spike must not rule the averages of errors


class Baseline:
    """Arrays shaped (step, horizon) or (step,), in the units of `signals`. Horizon 1 is first."""

    changes: Floats
    """What is to be forecast. It looks ahead, so only `matured` may turn it into features."""
    by_short_memory: Floats
    by_long_memory: Floats
    expected: Floats
    """The forecast of `changes`: the mean of those two."""
    from_others: Floats
    """The part of it that the other variables account for."""
    by_prior: Floats
    """The forecast by other stations' slopes alone."""
    errors: Floats
    """Its errors, which look ahead too."""
    excursion_height: Floats
    """How far above its median the target is expected next, if its excursion goes on."""
    shocks: Floats
    """The one-step error that each step revealed."""
    noise: Floats
    """The recent size of shocks: a blend of `fast_noise`, `medium_noise` and a slow one."""
    calm_noise: Floats
    """Their size outside excursions."""
    growth: Floats
    """How many times the noise each horizon's errors have lately been."""
    scale: Floats
    """The size of error expected at each horizon, which is the network's unit."""
    relative_errors: Floats
    """The errors in that unit, with spikes cut off. They look ahead."""

    def __init__(
        self,
        signals: Signals,
        column: int,
        horizons: Ints,
        regressions: Autoregression,
        staleness: int,
    ) -> None:
        self.column, self.signals = column, signals.of_variable(column)
        self.horizons = np.union1d(horizons, 1)
        self.series = signals.series.select([signals.series.names[column]])
        self.unit = signals.units.change[column]
        self.analogs = Analogs(self.signals)

        self.changes = signals.changes_ahead(column, self.horizons, staleness)
        linear = regressions.forecasts(signals, column, self.analogs, self.changes, self.horizons)
        self.by_short_memory, self.by_long_memory, self.from_others, self.by_prior = linear
        self.expected = (self.by_short_memory + self.by_long_memory) / 2
        self.errors = self.changes - self.expected
        self.excursion_height = regressions.excursion_height(signals, column)

        self._measure_noise()
        self._measure_growth()
        self.scale = self.noise[:, None] * self.growth
        self.relative_errors = (self.errors / self.scale).clip(-LARGEST_ERROR, LARGEST_ERROR)

    def matured(self, errors: Floats) -> Floats:
        """Each error moved from its origin to the step at which it became known."""
        moved = np.full_like(errors, np.nan)
        for column, horizon in enumerate(self.horizons):
            moved[horizon:, column] = errors[:-horizon, column]
        return moved

    def recent_miss(self, forecast: Floats | float, half_life: float) -> Floats:
        """The recent absolute error of a forecast of `changes`, in units of `scale`."""
        return recent(self.matured(np.abs(self.changes - forecast)), half_life) / self.scale + 0.05

    def _measure_noise(self) -> None:
        self.shocks = np.append(0, self.errors[:-1, 0])
        sizes = np.abs(self.shocks)
        sizes[0] = 1  # the averages start from a typical change
        floor = recent(sizes, FLOOR_HALF_LIFE) / 10 + 0.02
        noises = [recent(sizes, half_life) + floor for half_life in (FAST, MEDIUM, SLOW)]
        self.fast_noise, self.medium_noise, _ = noises
        self.noise = np.average(noises, axis=0, weights=NOISE_SHARES)
        calm_sizes = np.where(self.signals.disturbed, np.nan, sizes)
        self.calm_noise = recent(calm_sizes, SLOW) * 1.1 + 0.02  # with a floor like the others'

    def _measure_growth(self) -> None:
        # Errors grow faster than a random walk's and slower than a trend's. Far more is a spike.
        largest = 8 * self.horizons**0.75
        ratios = self.matured(np.minimum(np.abs(self.errors) / self.noise[:, None], largest))
        ratios[0] = np.sqrt(self.horizons)  # a random walk's, until errors have matured
        self.growth = recent(ratios, GROWTH_HALF_LIFE) + 0.1
