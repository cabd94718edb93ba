"""What a plugin package hands to wqbench: three hooks that return light specs."""

from dataclasses import dataclass
from typing import Literal

import pluggy

API_VERSION = 1

TaskName = Literal["forecasting", "classification"]

hookspec = pluggy.HookspecMarker("wqbench")
hookimpl = pluggy.HookimplMarker("wqbench")


@dataclass(frozen=True)
class Spec:
    """Names a model, dataset or metric without importing it.

    `path` is `package.module:Class`. An `opt_in` model is left out of `--models all`.
    """

    name: str
    path: str
    summary: str = ""
    task: TaskName = "forecasting"
    opt_in: bool = False
    api_version: int = API_VERSION


class Hooks:
    """A plugin implements any of these, marked with `@wqbench.hookimpl`."""

    @hookspec
    def wqbench_models(self) -> list[Spec]:
        """List the package's subclasses of `Forecaster` and `Classifier`."""
        raise NotImplementedError

    @hookspec
    def wqbench_datasets(self) -> list[Spec]:
        """List the package's subclasses of `Dataset` and `Suite`."""
        raise NotImplementedError

    @hookspec
    def wqbench_metrics(self) -> list[Spec]:
        """List the package's subclasses of `Metric`."""
        raise NotImplementedError
