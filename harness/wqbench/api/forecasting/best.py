"""`--model best`: for each target, the model that a run's folder found best.

Anyone may have written that folder, so its names can choose only among installed models.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wqbench.core.errors import InputError, describe
from wqbench.core.notation import parse
from wqbench.plugins.loose import names_a_file
from wqbench.plugins.registry import Registry
from wqbench.results.best import best_by_target
from wqbench.results.run_folder import read_run

RUNS = Path("runs")
PLAIN_VALUE = re.compile(r"[\w.+\-,()]*")
"""A number, a word or a `tune(...)` of those. Anything else could be a path or an address."""


@dataclass(frozen=True)
class BestModels:
    """`found_on` is the dataset whose scores chose them, which may be another or a suite."""

    folder: Path
    found_on: str
    by_target: dict[str, str]

    @classmethod
    def for_station(cls, station: str, folder: Path | None) -> Self:
        """From that folder, or else from the newest run of the station under `runs/`."""
        folder = folder or _newest_run_of(station)
        results = read_run(folder, with_export=False)
        results = results.stations.get(station, results)
        try:
            if results.record["task"] != "forecasting":
                raise InputError(f"{folder} ranks classifiers. Give --run a run of forecasters.")
            found = cls(folder, str(results.record["dataset"]["name"]), best_by_target(results))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} is damaged ({describe(error)}). Repeat its run.") from error
        if not found.by_target:
            raise InputError(f"{folder} ranks no model on {found.found_on}. Give another --run.")
        return found

    def require_installed(self, name: str, registry: Registry) -> None:
        choice = parse(name)
        installed = {plugin.spec.name for plugin in registry.of("model", "forecasting")}
        values = choice.settings.values()
        is_plain = all(PLAIN_VALUE.fullmatch(v) and not names_a_file(v) for v in values)
        if choice.name not in installed or not is_plain:
            raise InputError(
                f"{self.folder} found '{name}' best, but --model best uses only installed models "
                "whose parameters are numbers or words. If you trust it, name it yourself, as in "
                "--model file.py:Class."
            )


def _newest_run_of(station: str) -> Path:
    records = sorted(RUNS.glob("*/run.json"), key=lambda path: path.stat().st_mtime, reverse=True)
    for path in records:
        with suppress(
            OSError, ValueError, KeyError, TypeError, AttributeError
        ):  # not a run of ours
            record = json.loads(path.read_bytes())
            datasets = record.get("datasets") or [record["dataset"]]
            scored = [data["name"] for data in datasets if not data.get("problem")]
            if record["task"] == "forecasting" and station in scored:
                return path.parent
    raise InputError(
        f"--model best finds no run of '{station}' under {RUNS}/. Make one with `wqbench run`, or "
        "name its folder with --run."
    )
