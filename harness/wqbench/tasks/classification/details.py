"""The data behind the figures of a cross-validation."""

from collections.abc import Sequence

import pandas as pd

from wqbench.core.forecasts.classes import ClassProbabilities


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
