"""The data behind the figures of a cross-validation. No table for a figure grows with the rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats, Ints
from wqbench.core.cases import ClassCases
from wqbench.core.forecasts.classes import ClassProbabilities

MOST_CLASSES = 12
ROC_STEPS = 100
CALIBRATION_BINS = 10
SAMPLES = 50


def probability_table(
    prediction: ClassProbabilities, classes: Sequence[str], level: float
) -> pd.DataFrame:
    """A row per sample: the likeliest class, each probability, and its interval if there is one."""
    table = pd.DataFrame({"predicted": [classes[k] for k in prediction.probabilities.argmax(1)]})
    interval = prediction.interval(level)
    for k, name in enumerate(classes):
        table[f"p_{name}"] = prediction.probabilities[:, k]
        if interval:
            table[f"lower_{name}"], table[f"upper_{name}"] = (end[:, k] for end in interval)
    return table


def figure_tables(
    classes: Sequence[str], rows: Ints, cases: Sequence[ClassCases], level: float
) -> dict[str, pd.DataFrame]:
    """One model's predictions for `rows`, pooled over folds: each class against the rest."""
    truth = np.concatenate([fold.truth for fold in cases])
    chances = np.concatenate([fold.forecast.probabilities for fold in cases])
    unknown = [np.full((2, *fold.forecast.shape), np.nan) for fold in cases]
    ends = [fold.forecast.interval(level) or gap for fold, gap in zip(cases, unknown, strict=True)]
    lower, upper = np.concatenate(ends, axis=1)

    largest = np.sort(np.argsort(-np.bincount(truth), kind="stable")[:MOST_CLASSES])
    parts: dict[str, dict[str, pd.DataFrame]] = {"roc": {}, "calibration": {}, "samples": {}}
    for k in [1] if len(classes) == 2 else largest:
        name, member = classes[k], truth == k
        if member.any() and not member.all():
            samples = {"row": rows, "member": member, "probability": chances[:, k]}
            samples |= {"lower": lower[:, k], "upper": upper[:, k]}
            parts["roc"][name] = _roc(member, chances[:, k])
            parts["calibration"][name] = _calibration(member, chances[:, k])
            parts["samples"][name] = _spread_out(pd.DataFrame(samples))
    found = {
        kind: pd.concat(each, names=["class"]).reset_index(level="class")
        for kind, each in parts.items()
        if each
    }
    found["confusion"] = _confusion(truth, chances.argmax(1), largest, classes)
    return {kind: rows.reset_index(drop=True).round(6) for kind, rows in found.items()}


def _roc(member: Bools, chance: Floats) -> pd.DataFrame:
    """Points at equal steps along the curve, so that its steep start keeps its shape."""
    from sklearn.metrics import roc_curve

    false, true, _ = roc_curve(member, chance)
    along = np.linspace(0, 2, ROC_STEPS + 1)
    rates = {"false_positive_rate": false, "true_positive_rate": true}
    return pd.DataFrame({name: np.interp(along, false + true, r) for name, r in rates.items()})


def _calibration(member: Bools, chance: Floats) -> pd.DataFrame:
    bins = np.minimum(chance * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    groups = pd.DataFrame({"stated": chance, "observed": member}).groupby(bins)
    return groups.mean().assign(count=groups.size())


def _spread_out(samples: pd.DataFrame) -> pd.DataFrame:
    """Samples at equal steps of rank, from the lowest probability to the highest."""
    ordered = samples.drop_duplicates("row").sort_values("probability", kind="stable")
    ranks = np.linspace(0, len(ordered) - 1, min(SAMPLES, len(ordered))).round().astype(int)
    return ordered.iloc[ranks].assign(percentile=100 * ranks / (len(ordered) - 1))


def _confusion(truth: Ints, called: Ints, shown: Ints, classes: Sequence[str]) -> pd.DataFrame:
    rows = []
    for actual in np.intersect1d(shown, truth):
        counts = np.bincount(called[truth == actual], minlength=len(classes))
        rows += [(classes[actual], classes[k], counts[k], counts[k] / counts.sum()) for k in shown]
    return pd.DataFrame(rows, columns=["actual", "predicted", "count", "share"])
