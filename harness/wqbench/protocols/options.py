"""The options that the command line and the Python API share."""

import shlex
from collections.abc import Iterator
from os import PathLike
from typing import Any, Literal

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from wqbench.protocols.validation import (
    CalibrationMethod,
    Horizons,
    Leads,
    Limits,
    Lookup,
    Names,
    Ranges,
    Share,
    Strict,
    as_pairs,
)


class DataOptions(Strict):
    """How to read the data. Each one given becomes a parameter of the dataset."""

    data: Any = None
    step: str | None = None
    station: str | None = None
    time_column: str | None = None
    date_format: str | None = None
    zone: str | None = None
    columns: Lookup | None = None
    roles: Lookup | None = None
    bounds: Ranges | None = None
    label: str | None = None
    group: str | None = None
    safe: str | None = None


class ProtocolOptions(Strict):
    """Changes to the protocol. A leaderboard names each of them."""

    horizons: Horizons | None = None
    folds: PositiveInt | None = None
    only_fold: NonNegativeInt | None = None
    stride: PositiveInt | None = None
    calibration: CalibrationMethod | None = None
    train_share: Share | None = None
    seed: NonNegativeInt | None = None
    seeds: PositiveInt | None = None


class ExecutionOptions(Strict):
    """Where and how jobs run."""

    jobs: NonNegativeInt | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    timeout: PositiveFloat | None = None
    scheduler: str | None = None
    fresh: bool = False


class Options(DataOptions, ProtocolOptions, ExecutionOptions):
    targets: Names | None = None
    above: Limits = Field(default_factory=list)
    below: Limits = Field(default_factory=list)
    within: Horizons | None = None
    known: Leads = Field(default_factory=list)
    export: bool = False

    def given(self, group: type[Strict]) -> dict[str, Any]:
        """The options of one group that have a value."""
        values = {name: getattr(self, name) for name in group.model_fields}
        return {name: value for name, value in values.items() if value is not None}

    def flags(self) -> Iterator[str]:
        """The options that shape results, as a shell would take them."""
        for name, value in self.given(Options).items():
            if name not in ExecutionOptions.model_fields:
                yield from _flags(name, value)


def _flags(name: str, value: Any) -> list[str]:
    flag = "--" + {"columns": "column", "roles": "role"}.get(name, name).replace("_", "-")
    if isinstance(value, bool):
        return [flag] * value
    if name == "bounds":
        spelt = {key: ["" if end is None else end for end in ends] for key, ends in value.items()}
        words = [f"{key}={low}:{high}" for key, (low, high) in spelt.items()]
    elif name in ("columns", "roles", "above", "below", "known"):
        words = [f"{key}={item}" for key, item in as_pairs(value)]
    else:
        words = [",".join(map(str, value)) if isinstance(value, list) else source_name(value)]
    return [f"{flag} {shlex.quote(word)}" for word in words]


def in_memory(source: object) -> bool:
    return not isinstance(source, str | int | float | PathLike | None)


def source_name(source: object) -> str:
    """Text and paths as they were given, and an object in memory by its class."""
    if not in_memory(source):
        return str(source)
    return (source if isinstance(source, type) else type(source)).__name__
