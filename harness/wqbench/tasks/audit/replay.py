"""Asking a fitted model again, in the state that it had before the scored prediction."""

import copy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from wqbench.core.errors import ContractError, describe
from wqbench.core.model import Model
from wqbench.tasks.audit.files import DiskMemos, watch_files
from wqbench.tasks.audit.memory import Memory
from wqbench.tasks.base import TimedPrediction, Trial
from wqbench.tasks.seeding import seed_everything


class AuditError(ContractError):
    """A prediction depended on data that it must not use."""


class Unanswered(Exception):
    """The model raised on a question of the audit's making, as an honest one may."""


def copy_fitted(model: Model[Any]) -> Model[Any]:
    try:
        return copy.deepcopy(model)
    except ContractError:  # it names the attribute and the remedy
        raise
    except Exception as error:
        raise ContractError(
            f"The audit cannot copy the fitted model ({describe(error)}). Let its `__deepcopy__` "
            "work after `fit`."
        ) from error


class Replayer:
    """Answers questions as if the scored prediction had never been made."""

    def __init__(self, untouched: Model[Any], seed: int, memory: Memory, disk: DiskMemos) -> None:
        self._untouched, self._seed, self._memory, self._disk = untouched, seed, memory, disk
        self._latest: Any = None

    def ask(self, *question: Any, attempt: int = 0, screening: bool = False) -> Any:
        """Attempt 0 has the scored prediction's seed.

        While `screening`, no question holds later data than the next, so one copy answers all.
        """
        if not screening or self._latest is None:
            self._memory.restore()
            self._disk.forget_replays()
            self._latest = copy.deepcopy(self._untouched)
        seed_everything(self._seed + attempt)
        failure = None
        with watch_files() as use, np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                answer = self._latest.predict(*copy.deepcopy(question))
            except Exception as error:
                failure = error
        if self._disk.set_aside(use.recalled):
            self._latest = None
            return self.ask(*question, attempt=attempt, screening=screening)
        if failure:
            self._latest = None
            raise Unanswered(describe(failure)) from failure
        if screening:
            self._disk.release_unchanged()
        return answer


def predict_and_audit(
    trial: Trial, model: Model[Any], seed: int, audit: Callable[[Any, Replayer], None]
) -> TimedPrediction:
    """Make the scored prediction, and hand it to `audit`, which may raise `AuditError`."""
    untouched, before = copy_fitted(model), Memory(model)
    with watch_files() as use:
        timed = trial.predict(model, seed)
    # A model may answer in a buffer that its next prediction overwrites.
    timed = timed._replace(prediction=copy.deepcopy(timed.prediction))
    after, disk = Memory(model), DiskMemos(use.written)
    failed = False
    try:
        audit(timed.prediction, Replayer(untouched, seed, before, disk))
    except Unanswered as error:
        raise ContractError(
            f"It cannot be audited, because a copy of the fitted model fails ({error}). "
            "`predict` must work more than once, and on any readings."
        ) from error
    except AuditError as error:
        failed = True
        if moved := disk.moved():
            raise AuditError(
                f"{error} What it cached may hold later data, so it is now named {moved[0].name}."
            ) from None
        raise
    finally:
        if failed:  # left in place, its memos would let the next job or a rerun pass
            before.restore()
            disk.forget_replays()
        else:
            after.restore()
            disk.put_back()
    return timed
