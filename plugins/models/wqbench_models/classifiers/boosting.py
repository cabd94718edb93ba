"""Gradient-boosted trees."""

from dataclasses import dataclass

from pydantic import PositiveFloat, PositiveInt
from xgboost import XGBClassifier

from wqbench import Examples, SklearnClassifier


@dataclass
class XGBoost(SklearnClassifier):
    """Slow, subsampled boosting, since the library's default rate gives overconfident answers."""

    trees: PositiveInt = 150
    depth: PositiveInt = 6
    rate: PositiveFloat = 0.03

    cost = 0.2

    def estimator(self, examples: Examples) -> XGBClassifier:
        return XGBClassifier(
            n_estimators=self.trees,
            max_depth=self.depth,
            learning_rate=self.rate,
            subsample=0.7,
            n_jobs=1,
        )
