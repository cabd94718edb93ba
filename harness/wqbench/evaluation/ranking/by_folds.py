"""A ranking on one dataset from scores alone, which cannot be tested origin by origin."""

from collections.abc import Sequence

import pandas as pd

from wqbench.evaluation.ranking.base import Ranking, pairs_table, skill_table
from wqbench.evaluation.significance.outcome import Difference, untested
from wqbench.evaluation.significance.paired import corrected_t

TEST = "fold-t"


def rank(
    ratios: pd.Series,
    by_fold: pd.DataFrame,
    reference: str,
    unranked: Sequence[str],
    test_over_train: float,
    alpha: float,
) -> Ranking:
    """`ratios` are each model's loss over the reference's, and the means of `by_fold`'s columns.

    A model without a column there is ranked, but not tested.
    """

    def compare(first: str, second: str) -> Difference:
        if first in by_fold and second in by_fold:
            return corrected_t((by_fold[first] - by_fold[second]).to_numpy(), test_over_train)
        return untested(ratios[first] - ratios[second])

    pairs = pairs_table(sorted(set(ratios.index) - set(unranked)), TEST, compare, alpha)
    return Ranking(skill_table(ratios.index, reference, compare, pairs, alpha), pairs)
