"""The audit of a classifier: a row's scored probabilities must not depend on other test rows."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.tasks.audit.evidence import agree, differs, require_repeatable, varied
from wqbench.tasks.audit.replay import AuditError, Replayer, Unanswered, predict_and_audit
from wqbench.tasks.base import TimedPrediction

if TYPE_CHECKING:
    from wqbench.tasks.classification.trial import TableTrial

ROWS_PER_REPLAY = 8
SINGLE_PRECISION, HALF_PRECISION = 1e-4, 0.05
"""How far rounding may move a probability."""
OTHER_ROWS = (
    "A row's prediction changed with the other test rows. Compute scalers and other statistics "
    "in fit, and put batch normalisation in evaluation mode."
)


def audited_prediction(trial: "TableTrial", model: Any, seed: int) -> TimedPrediction:
    return predict_and_audit(
        trial, model, seed, lambda scored, replayer: Audit(trial, scored, replayer, seed).run()
    )


class Audit:
    """Replays a few rows alone. If they change, the other rows are swapped to find out why."""

    def __init__(
        self, trial: "TableTrial", scored: ClassProbabilities, replayer: Replayer, seed: int
    ) -> None:
        self.trial, self.replayer = trial, replayer
        self.features, self.scored = trial.features, scored.probabilities
        self.rows, self.rng = np.arange(len(self.features)), np.random.default_rng(seed)

    def run(self) -> None:
        if len(self.rows) < 2:
            return
        for kept in self._suspects():
            with suppress(Unanswered):
                replayed = self._answer(self.features, kept, kept)
                if agree(self.scored[kept], replayed, SINGLE_PRECISION):
                    continue
            self._settle(kept)
        self._provoke()

    def _suspects(self) -> list[Ints]:
        """The rows that were predicted best, the most unusual ones, and random ones."""
        count = min(ROWS_PER_REPLAY, len(self.rows) // 2)
        merits = (
            self.scored[self.rows, self.trial.truth],
            np.abs(self.features).max(1),
            self.rng.random(len(self.rows)),
        )
        return [np.sort(merit.argsort()[-count:]) for merit in merits]

    def _settle(self, kept: Ints) -> None:
        first, second = (self._answer(self.features, self.rows, kept) for _ in range(2))
        require_repeatable(first, second, SINGLE_PRECISION)
        # Shifted, so that the batch's mean moves. The features are standardised.
        if self._swap_matters(self.rows, kept, self.rng.normal(1, 1.5, self.features.shape)):
            raise AuditError(OTHER_ROWS)

        def alone(attempt: int) -> tuple[Floats, Floats]:
            """For a cache that the replayer cannot reach, and that therefore ignores a swap."""
            few = varied(kept, self.rows, kept, attempt)
            most = varied(self.rows, self.rows, kept, attempt)
            shown = self._answer(self.features, most, kept, attempt)
            return shown, self._answer(self.features, few, kept, attempt)

        with suppress(Unanswered):
            if differs(alone, HALF_PRECISION, 1):
                raise AuditError(OTHER_ROWS)

    def _provoke(self) -> None:
        """Magnify a faint dependence by far-out rows. An honest model may overflow on them."""
        asked = np.sort(self.rng.permutation(self.rows)[: 4 * ROWS_PER_REPLAY])
        with suppress(Unanswered):
            if self._swap_matters(asked, asked[::2], self.rng.uniform(20, 40, self.features.shape)):
                raise AuditError(OTHER_ROWS)

    def _swap_matters(self, asked: Ints, kept: Ints, others: Floats) -> bool:
        swapped = np.where(np.isin(self.rows, kept)[:, None], self.features, others)

        def experiment(attempt: int) -> tuple[Floats, Floats]:
            some = varied(asked, self.rows, kept, attempt)
            shown = self._answer(self.features, some, kept, attempt)
            return shown, self._answer(swapped, some, kept, attempt)

        return differs(experiment, SINGLE_PRECISION, 1)

    def _answer(self, features: Floats, asked: Ints, kept: Ints, attempt: int = 0) -> Floats:
        answer = self.replayer.ask(features[asked], attempt=attempt)
        return answer.probabilities[np.searchsorted(asked, kept)]
