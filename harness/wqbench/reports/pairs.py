"""The tests of the ranked models against each other, as a figure and a table both show them."""

import numpy as np
import pandas as pd

from wqbench.evaluation.ranking.base import ranking_tests
from wqbench.reports.tables import p_value, percent, shown
from wqbench.results.best import candidates
from wqbench.results.results import RunResults

MOST_COMPARED = 30


def tested_pairs(results: RunResults) -> pd.DataFrame:
    """The tests among the best models, both ways round, and whether each difference is `clear`."""
    models, tests = candidates(results)[:MOST_COMPARED], ranking_tests(results.comparisons)
    tests = tests[tests["model_a"].isin(models) & tests["model_b"].isin(models)]
    tests = tests.dropna(subset="p_adjusted")
    return tests.assign(clear=tests["p_adjusted"] < results.record["protocol"]["significance"])


def table(results: RunResults) -> pd.DataFrame:
    """Each pair once, with the better ranked model first."""
    board, tests = results.leaderboard, tested_pairs(results)
    if tests.empty:
        return pd.DataFrame()
    place, skill = pd.Series(board.index, board["model"]), board.set_index("model")["skill"]
    tests = tests.assign(first=tests["model_a"].map(place), second=tests["model_b"].map(place))
    tests = tests[tests["first"] < tests["second"]].sort_values(["first", "second"])
    findings = np.select([~tests["clear"], tests["difference"] < 0], ["unclear", "better"], "worse")
    columns = {
        "Model": tests["model_a"],
        "Against": tests["model_b"],
        "Finding": findings,
        "Adjusted p": shown(tests["p_adjusted"], p_value),
        "Lead in skill": shown(tests["model_a"].map(skill) - tests["model_b"].map(skill), percent),
    }
    return pd.DataFrame(columns)
