"""Whether the rows beyond the last reading are enough for the inputs that are known ahead."""

from typing import NamedTuple

import numpy as np

from wqbench.core.series import Series

ENOUGH_KNOWN = 0.75
"""A model that learned to rely on a day's weather must not be left with a few hours of it."""


class Foresight(NamedTuple):
    """The data has `given` of the `needed` values of one input for the steps after the origin."""

    name: str
    given: int
    needed: int

    @property
    def is_enough(self) -> bool:
        return self.given >= ENOUGH_KNOWN * self.needed


def foresight_at_end(series: Series, longest_horizon: int) -> list[Foresight]:
    """For each input that has a lead."""
    steps_ahead = np.arange(1, longest_horizon + 1)
    [ahead] = series.for_models().as_known(np.array([len(series) - 1]), steps_ahead)
    return [
        Foresight(variable.name, int(np.isfinite(values).sum()), min(variable.lead, len(values)))
        for variable, values in zip(series.variables, ahead.T, strict=True)
        if variable.lead
    ]


def without_poor_foresight(series: Series, foresight: list[Foresight]) -> Series:
    """An input with too few values ahead becomes an ordinary one, so that intervals still hold."""
    for each in foresight:
        if not each.is_enough:
            series = series.with_lead(each.name, 0)
    return series
