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
from wqbench.data.loading import DatasetChoice, Source
from wqbench.fingerprint.sources import library_version
from wqbench.plugins.entries import ModelChoice
from wqbench.plugins.registry import Registry
from wqbench.protocols.options import Options, in_memory, source_name

LIBRARIES = ("numpy", "scipy", "pandas", "sklearn", "torch", "pyro", "xgboost", "arch")


def command_line(
    models: Sequence[ModelChoice], dataset: DatasetChoice, protocol: str | Path, options: Options
) -> str:
    names = ",".join(map(source_name, models))
    words = ["--models", names, "--dataset", source_name(dataset), "--protocol", str(protocol)]
    command = " ".join(["wqbench run", shlex.join(words), *options.flags()])
    if objects := [source_name(x) for x in (*models, dataset, options.data) if in_memory(x)]:
        return f"{command}  # Run from Python. Put names or paths for {', '.join(objects)}."
    return command


def data_hash(data: Series | Table) -> str:
    """Unlike a cache key, it must stay the same from one release to the next."""
    if isinstance(data, Series):
        values, labels = (
            data.values,
            [data.names, data.start.isoformat(), data.step.total_seconds()],
        )
    else:
        values, labels = np.column_stack([data.features, data.labels]), [data.columns, data.classes]
    # Single precision hides the last digits, in which machines' arithmetic differs.
    content = np.nan_to_num(values, nan=np.inf).astype("<f4").tobytes()
    return hashlib.sha256(json.dumps(labels).encode() + content).hexdigest()[:32]


def describe_data(source: Source, data: Series | Table) -> dict[str, Any]:
    summary = data.summary
    return {
        "name": source.name,
        "hash": data_hash(data),
        "credit": source.dataset.credit,
        "rows_read": summary.rows if summary else None,
        "columns": [vars(column) for column in summary.columns] if summary else [],
        "notes": list(summary.notes) if summary else [],
    }


def package_versions(registry: Registry) -> dict[str, str]:
    packages = dict.fromkeys(plugin.package for plugin in registry.plugins)
    libraries = (library_version(name).partition(" ")[::2] for name in LIBRARIES)
    versions = {package: metadata.version(package) for package in packages}
    return {"python": platform.python_version(), **versions, **dict(libraries)}
