"""The checks of a dataset, and of a suite of them."""

from collections.abc import Sequence

import numpy as np

from wqbench.api.conformance.base import Candidate, Check, NotApplicable
from wqbench.core.errors import ContractError, InputError
from wqbench.core.model import Forecaster
from wqbench.core.series import Series
from wqbench.core.table import Table
from wqbench.data.loading import open_dataset
from wqbench.fingerprint.keys import digest
from wqbench.plugins.discovery import discover
from wqbench.protocols.options import Options
from wqbench.tasks.making import make_task

TYPES = {"forecasting": Series, "classification": Table}


def loads(candidate: Candidate) -> None:
    dataset = candidate.make()
    try:
        data = dataset.load()
    except InputError as error:
        if getattr(dataset, "data", "") is None:  # it waits for the user's own file
            raise NotApplicable(f"{error} To check it on a file, add [data=PATH].") from error
        raise
    if not isinstance(data, Series | Table):
        raise ContractError(
            f"`load` must return a wqbench.Series or Table, not {type(data).__name__}. "
            "Their `from_frame` converts a DataFrame."
        )
    if candidate.task and not isinstance(data, TYPES[candidate.task]):
        raise ContractError(
            f"It loads a {type(data).__name__}, but its Spec has task='{candidate.task}'. "
            "A Series is for forecasting, and a Table for classification."
        )
    if not isinstance(dataset.credit, str):
        raise ContractError("`credit` must be text: who made the data, and under what licence.")
    if isinstance(data, Series) and not isinstance(dataset.oracle(), Forecaster | None):
        raise ContractError("`oracle` must return a Forecaster, or None.")


def readings(candidate: Candidate) -> None:
    data = candidate.make().load()
    names = data.names if isinstance(data, Series) else data.columns
    if len(set(names)) < len(names):
        raise ContractError("Two columns have one name. Rename or drop one.")
    if isinstance(data, Table):
        return
    for variable, values in zip(data.variables, data.values.T, strict=True):
        low, high = variable.bounds
        if len(impossible := values[(values < low) | (values > high)]):
            raise ContractError(
                f"{variable.name} has the reading {impossible[0]:g}, outside {low:g} to {high:g}. "
                "Replace codes for missing values with NaN, and convert to the variable's unit."
            )
    if np.isnan(data.values).all():
        raise ContractError("Every reading is NaN. Check how the values are parsed.")


def repeatability(candidate: Candidate) -> None:
    if digest(candidate.make().load()) != digest(candidate.make().load()):
        raise ContractError(
            "Two loads differ, so no result could be cached or compared. Seed its random "
            "generator from a parameter, and give its first time stamp a fixed date."
        )


def fits_a_run(candidate: Candidate) -> None:
    data = candidate.make().load()
    smallest = Options(folds=1, horizons=[1]) if isinstance(data, Series) else Options(folds=2)
    make_task(data, "quick", smallest)


def has_a_version(candidate: Candidate) -> None:
    version = candidate.make().version
    if type(version) is not int or version < 1:
        raise ContractError(f"`version` must be a whole number from 1 up, not {version!r}.")


def members_resolve(candidate: Candidate) -> None:
    """None is loaded, which could mean many downloads. Each can be checked under its own name."""
    names = candidate.make().datasets()
    if isinstance(names, str) or not isinstance(names, Sequence) or not names:
        raise ContractError("`datasets` must return a list of one or more datasets' names.")
    registry = discover()
    for name in names:
        if names.count(name) > 1:
            raise ContractError(f"It lists '{name}' twice. Keep one.")
        open_dataset(name, Options(), registry)


CHECKS = [
    Check("loading", loads, "`load` must work with the parameters given, by default none."),
    Check("names and readings", readings, "It must be possible to load it again."),
    Check("repeatability", repeatability, "It must be possible to load it twice."),
    Check("enough for a run", fits_a_run, "It must hold enough for at least one fold."),
]
SUITE_CHECKS = [
    Check("version", has_a_version, "A suite must have a `version`."),
    Check("members", members_resolve, "Each of its `datasets` must be one that --dataset takes."),
]
