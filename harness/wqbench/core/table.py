"""Labelled samples for classification."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.summary import Summary
from wqbench.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Features shaped (sample, feature), NaN where missing, and an index into `classes` for each.

    Of two classes the second is the positive one. `safe` is the class that means fit to drink,
    if there is one. Samples that share a number in `groups` are never split across folds.
    """

    features: Floats
    columns: tuple[str, ...]
    labels: Ints
    classes: tuple[str, ...]
    label: str
    safe: str | None = None
    groups: Ints | None = None
    summary: Summary | None = None

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, label: str, safe: str | None = None, group: str | None = None
    ) -> Self:
        """Take the classes from column `label`, and every other column but `group` as a feature."""
        labels, found = pd.factorize(frame[label], sort=True)
        if (labels < 0).any() or len(found) < 2:
            raise InputError(
                f"Column '{label}' needs a label in every row and two or more classes."
            )
        features = frame.drop(columns=[label, *([group] if group else [])])
        return cls(
            features=features.to_numpy(float, na_value=np.nan),
            columns=tuple(map(str, features.columns)),
            labels=labels,
            classes=tuple(map(str, found)),
            label=label,
            safe=safe,
            groups=pd.factorize(frame[group], use_na_sentinel=False)[0] if group else None,
        )

    def __len__(self) -> int:
        return len(self.labels)
