"""Gradient-boosted trees."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from xgboost import XGBClassifier

from wqbench import Examples, SklearnClassifier


@dataclass
class XGBoost(SklearnClassifier):
    """Slow, subsampled boosting, since the library's default rate gives overconfident answers."""

    trees: Annotated[int, Field(gt=0, le=10_000)] = 150
    depth: Annotated[int, Field(gt=0, le=100)] = 6
    rate: Annotated[float, Field(gt=0, le=1)] = 0.03

    cost = 0.2

    def estimator(self, examples: Examples) -> XGBClassifier:
        return XGBClassifier(
            n_estimators=self.trees,
            max_depth=self.depth,
            learning_rate=self.rate,
            subsample=0.7,
            n_jobs=1,
        )
