"""What the audits of both tasks share: asking a model twice, and comparing its answers."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wqbench.core.arrays import Floats
from wqbench.core.errors import ContractError, describe
from wqbench.core.model import Model
from wqbench.tasks.seeding import seed_everything


class AuditError(ContractError):
    """A prediction depended on data that it must not use."""


def copy_fitted(model: Model[Any]) -> Model[Any]:
    try:
        return copy.deepcopy(model)
    except Exception as error:
        raise ContractError(
            f"The audit cannot copy the fitted model ({describe(error)}). Keep locks, files and "
            "tensors that carry gradients out of its attributes, or define `__deepcopy__`."
        ) from error


def ask_a_copy(model: Any, seed: int, *question: Any) -> Any:
    """Predict with a fresh copy, so that nothing is remembered from one question to the next."""
    fresh = copy.deepcopy(model)
    seed_everything(seed)
    return fresh.predict(*question)


def agree(first: Floats, second: Floats, noise: Floats | float = 1e-6) -> bool:
    """Equal but for single-precision noise."""
    return np.allclose(first, second, rtol=1e-6, atol=noise)


class Question(NamedTuple):
    """The true data, and two copies in which all that a model must not use is replaced."""

    honest: Floats
    far_out: Floats
    plausible: Floats

    def changes(self, answer: Callable[[Floats], Floats], noise: Floats | float = 1e-6) -> bool:
        """Whether the answer depends on the replaced part."""
        expected = answer(self.honest)
        try:
            with np.errstate(all="ignore"):
                found = answer(self.far_out)
        except Exception:  # an honest model may overflow on values that no sensor gives
            found = answer(self.plausible)
        if agree(expected, found, noise):
            return False
        if not agree(expected, answer(self.honest), noise):
            raise AuditError(
                "Two copies with one seed predict differently, so the model cannot be audited. "
                "Seed its random generators from the `seed` given to `fit`."
            )
        return True
