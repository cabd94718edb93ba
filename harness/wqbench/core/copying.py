"""Copying a model, some of whose attributes may be shared instead."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any, TypeVar

from wqbench.core.errors import ContractError, describe

M = TypeVar("M")


def copy_model(model: M, shared: Iterable[str], memo: dict[int, Any]) -> M:
    """What `deepcopy` would give, except that the attributes in `shared` are the original's."""
    for name in shared:
        value = getattr(model, name, None)  # `fit` may not have set it yet
        memo[id(value)] = value
    # Going by the pickle protocol honours a model's own `__getstate__` and `__setstate__`.
    recipe: tuple[Any, ...] = (*model.__reduce_ex__(4), None)
    make, arguments, state = recipe[:3]
    twin: Any = make(*deepcopy(arguments, memo))
    memo[id(model)] = twin
    if state is not None and hasattr(twin, "__setstate__"):
        twin.__setstate__(_copy_state(model, state, memo))
    else:
        for attributes in state if isinstance(state, tuple) else [state]:  # slots come second
            for name, value in _copy_state(model, attributes or {}, memo).items():
                object.__setattr__(twin, name, value)
    return twin


def _copy_state(model: object, state: Any, memo: dict[int, Any]) -> Any:
    if type(state) is not dict:
        return deepcopy(state, memo)
    copied = {}
    for name, value in state.items():
        try:
            copied[name] = deepcopy(value, memo)
        except ContractError:  # from a model within this one
            raise
        except Exception as error:
            raise ContractError(
                f"`{name}` of {type(model).__name__} cannot be copied ({describe(error)}). If "
                f'predicting leaves it unchanged, set `shared_by_copies = ("{name}",)` in the '
                "class. Otherwise define `__deepcopy__`."
            ) from error
    return copied
