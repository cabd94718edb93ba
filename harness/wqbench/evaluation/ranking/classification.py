"""Skill against the majority class, and tests of that same quantity."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.evaluation.ranking.base import SKILL_COLUMNS, Losses, Ranking, pairs_table
from wqbench.evaluation.significance.outcome import Difference
from wqbench.evaluation.significance.paired import corrected_t, mcnemar
from wqbench.tasks.classification.task import CrossValidation


def rank(task: CrossValidation, losses: Mapping[str, Losses], unranked: Sequence[str]) -> Ranking:
    ranked = sorted(set(losses) - set(unranked))
    paired = {name: _paired(task, loss) for name, loss in losses.items()}
    base = paired[task.reference]
    gains = {name: _test(task, base - loss)[:3] for name, loss in paired.items()}
    skill = pd.DataFrame(gains.values(), list(gains), SKILL_COLUMNS)
    results = (_test(task, paired[a] - paired[b]) for a, b in combinations(ranked, 2))
    test = "mcnemar" if task.hold_out else "nadeau-bengio" if len(task.trials) > 1 else "paired-t"
    return Ranking(skill / base.mean(), pairs_table(ranked, test, results))


def _paired(task: CrossValidation, losses: Losses) -> Floats:
    """The loss of each fold or, where there is only one, of each sample."""
    values = losses.per_case[task.tested_metrics[0]][:, 0]
    if len(task.trials) == 1:
        return 1 - values if task.hold_out else values
    ends = np.cumsum([len(trial.rows) for trial in task.trials])
    return np.array([fold.mean() for fold in np.split(values, ends[:-1])])


def _test(task: CrossValidation, differences: Floats) -> Difference:
    if task.hold_out:
        return mcnemar(differences, task.protocol.significance)
    ratios = [len(trial.rows) / len(trial.examples.labels) for trial in task.trials]
    overlap = float(np.mean(ratios)) if len(ratios) > 1 else 0
    return corrected_t(differences, overlap, task.protocol.significance)
