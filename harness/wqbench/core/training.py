"""All that a model is given to learn from."""

import hashlib
from dataclasses import dataclass
from typing import Any

from wqbench.core.arrays import Floats, Ints
from wqbench.core.series import Series


@dataclass(frozen=True, eq=False, kw_only=True)
class Training:
    """Settings of any fit.

    `effort` scales the training budget: 1 in full, less under `quick`. `upstream` holds the
    fitted models that `builds_on` named, in the same order.
    """

    seed: int = 0
    effort: float = 1.0
    device: str = "cpu"
    upstream: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Past(Training):
    """The series before a test span. Each of its variables has readings before `validation_start`.

    The steps from `validation_start` on are for early stopping and the like. Whether parameters
    may be fitted to them too is the protocol's choice: see `trainable`.
    """

    series: Series
    targets: tuple[str, ...]
    horizons: tuple[int, ...]
    validation_start: int
    train_on_validation: bool = True
    staleness: int = 24
    """Forecasts from a reading that is this many steps old are not scored."""

    @property
    def trainable(self) -> Series:
        """The part of the series that parameters and scalers may be fitted to."""
        return self.series if self.train_on_validation else self.series.head(self.validation_start)

    @property
    def labels(self) -> Floats:
        """What to forecast from each step of `trainable`, shaped (step, horizon, target).

        It is NaN wherever the protocol would not score a forecast.
        """
        return self.trainable.select(self.targets).ahead(self.horizons, self.staleness)


@dataclass(frozen=True, eq=False, kw_only=True)
class Examples(Training):
    """Training samples, already imputed and standardised. `labels` index `classes`."""

    features: Floats
    labels: Ints
    classes: tuple[str, ...]


def derive_seed(*names: object) -> int:
    """A seed that depends on the given names alone, and so not on the order of any work."""
    digest = hashlib.sha256("/".join(map(str, names)).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1
