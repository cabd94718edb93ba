"""Labelled samples for classification."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.errors import InputError, suggest
from wqbench.core.summary import Summary


@dataclass(frozen=True, eq=False)
class Table:
    """Features shaped (sample, feature), NaN where missing, and an index into `classes` for each.

    Of two classes the second is the positive one. `safe` is the class that means fit to drink,
    if there is one. Samples that share a number in `groups` are never split across folds.
    `source_rows` is each sample's position among its file's rows, from 0.
    """

    features: Floats
    columns: tuple[str, ...]
    labels: Ints
    classes: tuple[str, ...]
    label: str
    safe: str | None = None
    groups: Ints | None = None
    summary: Summary | None = None
    source_rows: Ints | None = None

    def __post_init__(self) -> None:
        features, labels = np.array(self.features, np.float64, order="C"), np.asarray(self.labels)
        shape = (len(labels), len(self.columns))
        if features.shape != shape or not self.columns:
            raise InputError(
                f"A table needs one or more features, shaped {shape} for its labels and columns, "
                f"not {features.shape}."
            )
        if len(self.classes) < 2 or not np.isin(labels, range(len(self.classes))).all():
            raise InputError(
                f"Column '{self.label}' needs a label in every row and two or more classes."
            )
        if self.safe is not None and self.safe not in self.classes:
            raise InputError(
                f"Column '{self.label}' has no class '{self.safe}'. "
                f"{suggest(str(self.safe), self.classes)}"
            )
        features[np.isinf(features)] = np.nan
        object.__setattr__(self, "features", features)
        object.__setattr__(self, "labels", labels.astype(np.int64))

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, label: str, safe: str | None = None, group: str | None = None
    ) -> Self:
        """Take the classes from column `label`, and every other column but `group` as a feature."""
        named = [label, *([group] if group else [])]
        for name in named:
            if name not in frame.columns:
                raise InputError(
                    f"The table has no column '{name}'. {suggest(name, map(str, frame.columns))}"
                )
        labels, found = pd.factorize(frame[label], sort=True)
        features = frame.drop(columns=named)
        try:
            numbers = features.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"Features must be numbers ({error}). Drop or encode text.") from None
        return cls(
            features=numbers,
            columns=tuple(map(str, features.columns)),
            labels=labels,
            classes=tuple(map(str, found)),
            label=label,
            safe=safe,
            groups=pd.factorize(frame[group], use_na_sentinel=False)[0] if group else None,
        )

    def __len__(self) -> int:
        return len(self.labels)
