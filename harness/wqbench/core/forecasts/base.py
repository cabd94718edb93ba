"""What every prediction, and every forecast of a series, can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from wqbench.core.arrays import Arrays, Bools, Floats, Ints
from wqbench.core.errors import ContractError

DIAGNOSTIC = "diagnostics/"


@dataclass(frozen=True, eq=False)
class Prediction:
    """Finite arrays. `diagnostics` are named series with a row per origin or sample."""

    diagnostics: dict[str, Floats] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        for name, given in self._parameters().items():
            # One layout, because the order of a sum shows in a score's last digit.
            values = np.asarray(given, dtype=np.float64, order="C")
            if not np.isfinite(values).all():
                first = tuple(np.argwhere(~np.isfinite(values))[0].tolist())
                self._refuse(
                    f"{name} has NaN or infinity, first at {first}. Fill gaps in the input"
                )
            object.__setattr__(self, name, values)
        series = {name: np.asarray(values, float) for name, values in self.diagnostics.items()}
        object.__setattr__(self, "diagnostics", series)

    def to_arrays(self) -> Arrays:
        named = {DIAGNOSTIC + name: values for name, values in self.diagnostics.items()}
        return self._parameters() | named

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parameters = {name: a for name, a in arrays.items() if not name.startswith(DIAGNOSTIC)}
        named = {n.removeprefix(DIAGNOSTIC): a for n, a in arrays.items() if n not in parameters}
        return cls(**parameters, diagnostics=named)

    def rows(self, chosen: Bools) -> Self:
        """The prediction for some of the origins or samples."""
        named = {name: values[chosen] for name, values in self.diagnostics.items()}
        return replace(self, **self._parameters_at(chosen), diagnostics=named)

    def _parameters_at(self, chosen: Bools) -> Arrays:
        return {name: values[chosen] for name, values in self._parameters_by_row().items()}

    def _parameters_by_row(self) -> Arrays:
        return {name: values for name, values in self._parameters().items() if name != "levels"}

    def _parameters(self) -> Arrays:
        given = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "diagnostics"}
        return {name: values for name, values in given.items() if values is not None}

    def _refuse(self, problem: str) -> None:
        raise ContractError(f"{type(self).__name__}: {problem}.")


class Interval(NamedTuple):
    lower: Floats
    upper: Floats

    def covers(self, readings: Floats) -> Bools:
        """Ends count as inside, also where 7.6 + 0.1 misses 7.7 by a rounding error."""
        slack = 1e-9 * (1 + np.abs(readings))
        return (self.lower - slack <= readings) & (readings <= self.upper + slack)


class Forecast(Prediction, ABC):
    """A distribution per cell. Arguments broadcast against `shape`: (origin, horizon, target)."""

    is_distribution: ClassVar[bool] = True

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def mean(self) -> Floats: ...

    @abstractmethod
    def quantile(self, probability: Floats | float) -> Floats:
        """The inverse of `cdf`, for a probability strictly between 0 and 1."""

    @abstractmethod
    def cdf(self, value: Floats | float) -> Floats:
        """The probability of a reading at or below `value`."""

    @abstractmethod
    def crps(self, truth: Floats) -> Floats:
        """The integral of (cdf(x) - 1{truth <= x})² over x (Gneiting and Raftery, 2007)."""

    @cached_property
    def median(self) -> Floats:
        return self.quantile(0.5)

    def interval(self, level: Floats | float) -> Interval:
        """The central interval that holds `level` of the probability."""
        return Interval(self.quantile((1 - level) / 2), self.quantile((1 + level) / 2))

    def cells(self, chosen: Bools) -> Self:
        """The distributions of the marked cells, along one axis and without diagnostics."""
        return replace(self, **self._parameters_at(chosen), diagnostics={})

    def distinct(self) -> tuple[Bools, Ints]:
        """Marks enough cells to stand for all, and gives each cell its place among those.

        A cell stands only for equal ones of its own target. Forecasts that repeat a rounded
        reading, or look one up in a table, have many.
        """
        every = np.arange(np.prod(self.shape))
        targets = every % self.shape[-1]
        parts = [a.reshape(len(every), -1) for a in self._parameters_by_row().values()]
        # Equal cells have equal checksums. The rare others that do are told apart below.
        checksums = targets + sum(a @ np.sqrt(2 + np.arange(a.shape[1])) for a in parts)
        groups, _ = pd.factorize(checksums, use_na_sentinel=False)
        member = np.empty_like(every)
        member[groups] = every
        twin = member[groups]
        equal = targets[twin] == targets
        for part in parts:
            equal[np.flatnonzero(part.take(twin, 0) != part) // part.shape[1]] = False
        twin = np.where(equal, twin, every)
        marked = twin == every
        return marked.reshape(self.shape), (marked.cumsum() - 1)[twin].reshape(self.shape)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Independent draws along a new last axis."""
        chances = rng.uniform(1e-12, 1 - 1e-12, (count, *self.shape))
        return np.stack([self.quantile(chance) for chance in chances], axis=-1)
