"""From the user's choice of a dataset to the data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from wqbench.core.dataset import Dataset
from wqbench.core.errors import ContractError, InputError, describe
from wqbench.core.notation import Choice, parse
from wqbench.core.series import Series
from wqbench.core.suite import Suite
from wqbench.core.table import Table
from wqbench.data.adjusting import resampled, within_bounds
from wqbench.plugins.parameters import build, parameters_of
from wqbench.plugins.registry import Registry
from wqbench.protocols.options import DataOptions, Options
from wqbench.protocols.validation import Ranges

FILE_READER = "file"
"""The dataset plugin that a path or a DataFrame is given to."""
DatasetChoice: TypeAlias = (
    str | Path | pd.DataFrame | pd.Series | Series | Table | Dataset | type[Dataset]
)


@dataclass
class InMemory(Dataset):
    data: Series | Table

    def load(self) -> Series | Table:
        return self.data


@dataclass(frozen=True)
class Source:
    """A dataset under the name that results give it. `step` and `bounds` are yet to apply."""

    name: str
    dataset: Dataset
    step: str | None = None
    bounds: Ranges | None = None

    def load(self) -> Series | Table:
        try:
            data = self.dataset.load()
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The dataset '{self.name}' failed: {describe(error)}") from error
        if not isinstance(data, Series | Table):
            raise InputError(f"The dataset '{self.name}' must return a wqbench.Series or Table.")
        if isinstance(data, Series):
            data = within_bounds(data, self.bounds) if self.bounds else data
            return resampled(data, self.step) if self.step is not None else data
        if self.step is not None or self.bounds:
            option = "--bounds" if self.bounds else "--step"
            raise InputError(f"{option} does not apply to '{self.name}', which is a table.")
        return data


def open_dataset(choice: DatasetChoice, options: Options, registry: Registry) -> Source:
    """Resolve a name, a path or data in memory. Nothing is read yet."""
    given = options.given(DataOptions)
    if isinstance(choice, type) and issubclass(choice, Dataset):
        choice = build(choice, choice.__name__, {})
    if isinstance(choice, Series | Table | Dataset):
        name = type(choice).__name__
        _refuse_unused(name, set(given) - {"step", "bounds"})
        dataset = choice if isinstance(choice, Dataset) else InMemory(choice)
        return Source(name, dataset, options.step, options.bounds)

    if isinstance(choice, pd.Series):
        choice = choice.to_frame()
    if not isinstance(choice, str | Path | pd.DataFrame):
        raise InputError(
            f"A dataset is a name, a path or a DataFrame, not a {type(choice).__name__}."
        )
    settings: dict[str, Any]
    identifier = ""
    if isinstance(choice, pd.DataFrame) or is_path(choice, registry):
        plugin = registry.find(
            "dataset", FILE_READER, "classification" if options.label else "forecasting"
        )
        if "data" in given:
            raise InputError("--data goes with a dataset's name. Give a file to --dataset alone.")
        data = choice if isinstance(choice, pd.DataFrame) else Path(choice).expanduser()
        name = "DataFrame" if isinstance(data, pd.DataFrame) else data.resolve().stem
        settings = {"data": data}
    else:
        named = parse(str(choice))
        short_name, _, identifier = named.name.partition(":")
        task = "classification" if options.label and named.name == FILE_READER else None
        plugin = registry.find("dataset", short_name, task)
        name = str(Choice(":".join(filter(None, [plugin.spec.name, identifier])), named.settings))
        settings = named.settings
    try:
        cls: Any = registry.rehearsed([plugin])[0].load()
    except ContractError as error:
        raise InputError(f"The dataset '{name}' is broken: {error}") from error
    if issubclass(cls, Suite):
        raise InputError(
            f"'{name}' is a suite of datasets, which only `run` and `forecast` take, and without "
            "parameters. Name one of them: see `wqbench list datasets`."
        )
    known = parameters_of(cls)
    if identifier:  # `name:value` gives the first parameter, in quotes to keep its leading zeros
        if not known:
            raise InputError(f"'{plugin.spec.name}' takes nothing after a colon. Leave that out.")
        settings = {next(iter(known)): json.dumps(identifier)} | settings
    step, bounds = (None if key in known else given.pop(key, None) for key in ("step", "bounds"))
    _refuse_unused(name, set(given) - set(known))
    return Source(name, build(cls, plugin.spec.name, settings | given), step, bounds)


def is_registered(choice: str, registry: Registry) -> bool:
    name = choice.partition("[")[0].partition(":")[0]
    return name.lower() in {plugin.spec.name.lower() for plugin in registry.of("dataset")}


def is_path(choice: str | Path, registry: Registry) -> bool:
    if isinstance(choice, Path):
        path = choice
    else:
        path = Path(choice)
        # A folder named `synthetic` must not take the place of the dataset.
        if is_registered(choice, registry) and not path.is_file():
            return False
        if not path.exists() and not any(mark in choice.partition("[")[0] for mark in "./\\"):
            return False
    if not path.expanduser().exists():
        raise InputError(f"There is no file or folder '{choice}'. Check the path.")
    return True


def _refuse_unused(name: str, unused: set[str]) -> None:
    if unused:
        raise InputError(f"The option '{min(unused)}' does not apply to '{name}'. Leave it out.")


def read_samples(
    source: Source, samples: str | Path | pd.DataFrame, columns: Sequence[str], registry: Registry
) -> pd.DataFrame:
    """New samples for a classifier, read by the dataset itself or else by the reader of tables."""
    given = samples if isinstance(samples, pd.DataFrame) else Path(samples)
    try:
        return source.dataset.read_samples(given, columns)
    except NotImplementedError:
        reader: Dataset = registry.find("dataset", FILE_READER, "classification").load()()
        return reader.read_samples(given, columns)
