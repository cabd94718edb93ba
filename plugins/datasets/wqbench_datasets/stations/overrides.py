"""The user's word on each guess that the reader makes, given as options or in a YAML file."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BeforeValidator, TypeAdapter, ValidationError

from wqbench import InputError, suggest

MOST_BYTES = 100_000
NO_BOUND = ("", "~", "null", "none", ".inf", "-.inf")  # as YAML spells them

Role = Literal["target", "input", "other"]
Bound = Annotated[
    float | None, BeforeValidator(lambda x: None if str(x).lower() in NO_BOUND else x)
]
Bounds = tuple[Bound, Bound]
Period = tuple[str, str]


@dataclass(kw_only=True)
class Overrides:
    """`columns` maps a source column to a variable; `roles` and `bounds` are a variable's.

    Of a folder or an archive, only the `files` that match these patterns are read. Times are moved
    by `shift`; then only the rows within `span`, a first and a last time, are used, but for the
    periods to `exclude`. `reject` maps a flag column to the grades that drop a reading, and
    `missing` a column to the numbers that stand for none. Naming `variables` leaves out the rest.
    """

    step: str | None = None
    station: str | None = None
    time_column: str | None = None
    date_format: str | None = None
    zone: str | None = None
    columns: dict[str, str] | None = None
    roles: dict[str, Role] | None = None
    bounds: dict[str, Bounds] | None = None
    span: Period | None = None
    exclude: list[Period] | None = None
    shift: str | None = None
    files: list[str] | None = None
    reject: dict[str, list[str]] | None = None
    missing: dict[str, list[float]] | None = None
    variables: list[str] | None = None


def read_overrides(path: Path, options: Overrides) -> tuple[Path, Overrides]:
    """The data file that a YAML file names, and its overrides with the `options` on top."""
    given = _mapping(path)
    known = [field.name for field in fields(Overrides)]
    for key in given.keys() - {"data", *known}:
        raise InputError(
            f"{path.name} has an unknown key '{key}'. {suggest(key, ['data', *known])}"
        )
    data = given.pop("data", None)
    if not data or not isinstance(data, str):
        raise InputError(f"{path.name} must name the data file, in a line like 'data: river.csv'.")
    try:
        overrides = TypeAdapter(Overrides).validate_python(given)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise InputError(f"In {path.name}, {where}: {problem['msg']}.") from error
    for name in known:
        if option := getattr(options, name):
            both = isinstance(option, dict) and getattr(overrides, name)
            setattr(overrides, name, both | option if both else option)
    return path.parent / Path(data).expanduser(), overrides


def _mapping(path: Path) -> dict[str, object]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MOST_BYTES:,} bytes.")
        # The base loader keeps every value as text: 04024000 is no octal, nor -05:00 a number.
        given = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"Cannot read {path.name}: {error}") from error
    pairs = given.items() if isinstance(given, dict) else ()
    return {key.lower().replace("-", "_"): value for key, value in pairs if value}
