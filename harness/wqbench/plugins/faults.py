"""Mistakes in a plugin's class, put into the same words by a run and by `wqbench check`."""

import traceback
from pathlib import Path
from typing import Any

from wqbench.core.errors import ContractError, describe
from wqbench.fingerprint.sources import is_library


def require_methods(cls: type) -> None:
    if missing := sorted(getattr(cls, "__abstractmethods__", ())):
        raise ContractError(f"{cls.__name__} must define `{'` and `'.join(missing)}`.")


def require_model_traits(model: Any) -> None:
    if not isinstance(model.cost, int | float) or not isinstance(model.pretrained, bool):
        raise ContractError("Its `cost` must be a number, and its `pretrained` True or False.")
    if not isinstance(model.gains_from_gpu, bool | None):
        raise ContractError("Its `gains_from_gpu` must be True or False.")
    names = model.trained_on
    if not isinstance(names, tuple | list) or not all(isinstance(name, str) for name in names):
        raise ContractError('`trained_on` must be a tuple of names, such as ("stations-dev",).')
    if not isinstance(model.builds_on(), list | tuple):
        raise ContractError('`builds_on` must return a list, such as ["persistence"].')


def require_metric_traits(metric: Any) -> None:
    if metric.better not in ("lower", "higher", None):
        raise ContractError('`better` must be "lower", "higher", or None for a diagnostic.')


def located(error: BaseException) -> str:
    """The error, after the last line of the plugin's own code that ran."""
    where = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        file = Path(frame.f_code.co_filename).name
        generated = file == "<string>"  # a method that @dataclass wrote
        if not (generated or package == "wqbench" or is_library(package)):
            where = f"{file}, line {line}: "
    return where + describe(error)
