"""What a run's record says of where its results came from: the command, data and versions."""

import hashlib
import json
import platform
import shlex
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from wqbench.core.series import Series
from wqbench.core.table import Table
from wqbench.data.collection import Member
from wqbench.data.known import leads_of
from wqbench.data.loading import DatasetChoice
from wqbench.fingerprint.sources import library_version
from wqbench.plugins.entries import ModelChoice
from wqbench.plugins.registry import Registry
from wqbench.protocols.options import Options, in_memory, source_name

LIBRARIES = ("numpy", "scipy", "pandas", "sklearn", "torch", "pyro", "xgboost", "arch")


def command_line(
    models: Sequence[ModelChoice],
    datasets: Sequence[DatasetChoice],
    protocol: str | Path,
    options: Options,
    against: str | Path | None,
) -> str:
    words = ["--models", ",".join(map(source_name, models))]
    words += [word for dataset in datasets for word in ("--dataset", source_name(dataset))]
    words += ["--protocol", str(protocol), *(["--against", str(against)] if against else [])]
    command = " ".join(["wqbench run", shlex.join(words), *options.flags()])
    if objects := [source_name(x) for x in (*models, *datasets, options.data) if in_memory(x)]:
        return f"{command}  # Run from Python. Put names or paths for {', '.join(objects)}."
    return command


def data_hash(data: Series | Table) -> str:
    """Unlike a cache key, it must stay the same from one release to the next."""
    if isinstance(data, Series):
        values, labels = (
            data.values,
            [data.names, data.start.isoformat(), data.step.total_seconds()],
        )
        labels += sorted(leads_of(data).items())
    else:
        values, labels = np.column_stack([data.features, data.labels]), [data.columns, data.classes]
    # Single precision hides the last digits, in which machines' arithmetic differs.
    content = np.nan_to_num(values, nan=np.inf).astype("<f4").tobytes()
    return hashlib.sha256(json.dumps(labels).encode() + content).hexdigest()[:32]


def hash_of_datasets(datasets: Sequence[dict[str, Any]]) -> str:
    """A suite's hash: of each station's name, group and data, in any order."""
    members = sorted((data["name"], data["group"], data["hash"]) for data in datasets)
    return hashlib.sha256(json.dumps(members).encode()).hexdigest()[:32]


def protocol_rules(protocol: dict[str, Any], task: str) -> dict[str, Any]:
    """The settings of a recorded protocol that shape one task's scores, side by side."""
    rules = {key: value for key, value in protocol.items() if not isinstance(value, dict)}
    del rules["description"]
    return rules | protocol[task]


def rule_difference(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    """The first setting in which two results of `protocol_rules` differ, with both values."""
    for key in one:
        if key in other and one[key] != other[key]:  # an earlier release lacks the later keys
            return f"{key}: {one[key]} and {other[key]}"
    return None


def describe_data(member: Member, data: Series | Table) -> dict[str, Any]:
    summary = data.summary
    return {
        "name": member.name,
        "group": member.group,
        "water": member.water,
        "hash": data_hash(data),
        "known": leads_of(data) if isinstance(data, Series) else {},
        "credit": member.credit,
        "rows_read": summary.rows if summary else None,
        "columns": [vars(column) for column in summary.columns] if summary else [],
        "notes": list(summary.notes) if summary else [],
    }


def package_versions(registry: Registry) -> dict[str, str]:
    packages = dict.fromkeys(plugin.package for plugin in registry.plugins)
    libraries = (library_version(name).partition(" ")[::2] for name in LIBRARIES)
    versions = {package: metadata.version(package) for package in packages}
    return {"python": platform.python_version(), **versions, **dict(libraries)}
