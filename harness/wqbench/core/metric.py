"""The base class of metric plugins."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

from wqbench.core.arrays import Floats


class Metric(ABC):
    """A score in two steps: a value for each observation, then one number for many of them."""

    better: ClassVar[Literal["lower", "higher"] | None] = "lower"
    """None marks a diagnostic, such as coverage or bias, which has no better direction."""

    needs_distribution: ClassVar[bool] = False
    """Whether to skip point forecasts."""

    @abstractmethod
    def per_case(self, cases: Any, /) -> Floats:
        """Given `ForecastCases` or `ClassCases`, return an array shaped like `cases.truth`.

        It is the loss where one exists, and otherwise what `aggregate` needs, which may take one
        more axis. NaN leaves an observation out.
        """

    def aggregate(self, values: Floats, truth: Floats, /) -> float:
        """Reduce the values of one target and horizon to the score."""
        return float(values.mean())
