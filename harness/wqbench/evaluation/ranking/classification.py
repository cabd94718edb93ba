"""Skill against the majority class, and tests of that same quantity."""

from collections.abc import Mapping, Sequence

import numpy as np

from wqbench.core.arrays import Floats
from wqbench.evaluation.ranking.base import Losses, Ranking, pairs_table, skill_table
from wqbench.evaluation.significance.outcome import Difference
from wqbench.evaluation.significance.paired import corrected_t, mcnemar
from wqbench.tasks.classification.task import CrossValidation


def rank(task: CrossValidation, losses: Mapping[str, Losses], unranked: Sequence[str]) -> Ranking:
    ranked = sorted(set(losses) - set(unranked))
    paired = {name: _paired(task, loss) for name, loss in losses.items()}
    alpha, reference_loss = task.protocol.significance, float(paired[task.reference].mean())

    def compare(first: str, second: str) -> Difference:
        return _test(task, paired[first] - paired[second])

    test = "mcnemar" if task.hold_out else "nadeau-bengio" if len(task.trials) > 1 else "paired-t"
    pairs = pairs_table(ranked, test, compare, alpha)
    skill = skill_table(paired, task.reference, compare, pairs, alpha, reference_loss)
    return Ranking(skill, pairs, reference_loss=reference_loss)


def _paired(task: CrossValidation, losses: Losses) -> Floats:
    """The loss of each fold or, where there is only one, of each sample."""
    values = losses.per_case[task.tested_metrics[0]][:, 0]
    if len(task.trials) == 1:
        return 1 - values if task.hold_out else values
    ends = np.cumsum([len(trial.rows) for trial in task.trials])
    return np.array([fold.mean() for fold in np.split(values, ends[:-1])])


def _test(task: CrossValidation, differences: Floats) -> Difference:
    if task.hold_out:
        return mcnemar(differences)
    return corrected_t(differences, task.test_over_train)
