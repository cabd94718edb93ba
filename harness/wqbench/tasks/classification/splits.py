"""Stratified splits of a table, which keep groups together."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from wqbench.core.arrays import Ints
from wqbench.core.errors import InputError
from wqbench.core.table import Table
from wqbench.protocols.schema import ClassificationRules


class Split(NamedTuple):
    train: Ints
    test: Ints


def make_splits(table: Table, rules: ClassificationRules, seed: int) -> list[Split]:
    """Repeated k-fold. A single fold tests the simple fraction that is nearest to `test_share`."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    share = min(rules.test_share, 1 - rules.test_share)
    held = Fraction(rules.test_share).limit_denominator(max(10, round(1 / share)))
    parts, joined = (rules.folds, 1) if rules.folds > 1 else (held.denominator, held.numerator)
    _require_enough(table, parts)
    splitter = StratifiedKFold if table.groups is None else StratifiedGroupKFold
    splits = []
    for repeat in range(rules.repeats):
        folds = splitter(parts, shuffle=True, random_state=(seed + repeat) % 2**32)
        tests = [test for _, test in folds.split(table.features, table.labels, table.groups)]
        for fold in range(rules.folds):
            test = np.sort(np.concatenate(tests[fold : fold + joined]))
            train = np.setdiff1d(np.arange(len(table)), test)
            splits.append(Split(_thin(table, train, rules.train_share, seed), test))
    return [split for split in splits if len(split.test)]


def _require_enough(table: Table, parts: int) -> None:
    counts = np.bincount(table.labels, minlength=len(table.classes))
    if counts.min() < parts:
        remedy = f"Use --folds {counts.min()}, or merge" if counts.min() > 1 else "Merge"
        raise InputError(
            f"Class '{table.classes[counts.argmin()]}' has {counts.min()} rows, too few for "
            f"{parts} folds. {remedy} or remove that class."
        )
    if table.groups is not None and (groups := len(np.unique(table.groups))) < parts:
        raise InputError(f"{groups} groups cannot fill {parts} folds. Use fewer --folds.")


def _thin(table: Table, train: Ints, share: float | None, seed: int) -> Ints:
    """Keep `share` of the whole table's rows, class by class. A smaller share is a subset."""
    if share is None:
        return train
    if share * len(table) > len(train) + 1:
        raise InputError(
            f"--train-share can be {len(train) / len(table):.2f} at most in these folds."
        )
    shuffled = np.random.default_rng(seed).permutation(train)
    kept = [
        shuffled[table.labels[shuffled] == label][: max(2, round(share * count))]
        for label, count in enumerate(np.bincount(table.labels))
    ]
    return np.sort(np.concatenate(kept))
