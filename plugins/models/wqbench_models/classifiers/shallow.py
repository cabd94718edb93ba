"""Baselines from scikit-learn. The vote of a few neighbours or of one leaf is calibrated."""

from dataclasses import dataclass
from math import isqrt
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from wqbench import Examples, SklearnClassifier

MOST_SVM_ROWS = 20_000


def _half_root(examples: Examples) -> int:
    """How many samples to average over: more on a larger table, yet an ever smaller share."""
    return max(1, isqrt(len(examples.labels)) // 2)


@dataclass
class Majority(SklearnClassifier):
    cost = 0.01

    def estimator(self, examples: Examples) -> DummyClassifier:
        return DummyClassifier(strategy="prior")


@dataclass
class Logistic(SklearnClassifier):
    """`c` is the inverse of the L2 penalty."""

    c: PositiveFloat = 1.0

    cost = 0.02

    def estimator(self, examples: Examples) -> LogisticRegression:
        return LogisticRegression(C=self.c, max_iter=1000)


@dataclass
class Svm(SklearnClassifier):
    """`c` is the price of a sample on the wrong side of the margin."""

    c: PositiveFloat = 1.0

    def declines(self, examples: Examples) -> str | None:
        too_long = len(examples.labels) > MOST_SVM_ROWS
        return f"a kernel over more than {MOST_SVM_ROWS:,} rows is slow" if too_long else None

    def estimator(self, examples: Examples) -> SVC:
        return SVC(C=self.c)


@dataclass
class NearestNeighbours(SklearnClassifier):
    """Nearer samples count more. By default `neighbours` is half the square root of the rows."""

    neighbours: PositiveInt | None = None

    cost = 0.1
    calibrate = True

    def declines(self, examples: Examples) -> str | None:
        most = len(examples.labels) // 2  # calibration fits to as few as half of the rows
        if self.neighbours and self.neighbours > most:
            return f"the neighbours may be at most half of the training rows: {most:,}"
        return None

    def estimator(self, examples: Examples) -> KNeighborsClassifier:
        return KNeighborsClassifier(self.neighbours or _half_root(examples), weights="distance")


@dataclass
class DecisionTree(SklearnClassifier):
    """A leaf has `leaf` samples or more: by default, half the square root of the rows."""

    leaf: PositiveInt | None = None

    cost = 0.1
    calibrate = True

    def estimator(self, examples: Examples) -> DecisionTreeClassifier:
        return DecisionTreeClassifier(min_samples_leaf=self.leaf or _half_root(examples))


@dataclass
class RandomForest(SklearnClassifier):
    """A leaf has `leaf` samples or more."""

    trees: Annotated[int, Field(gt=0, le=10_000)] = 200
    leaf: PositiveInt = 3

    def estimator(self, examples: Examples) -> RandomForestClassifier:
        return RandomForestClassifier(self.trees, min_samples_leaf=self.leaf)
