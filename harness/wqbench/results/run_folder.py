"""What lies where in a run's folder, from which its results are read without the cache."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.core.errors import InputError, describe
from wqbench.execution.runner import Failure
from wqbench.fingerprint.keys import digest
from wqbench.results.csv_text import read_csv
from wqbench.results.results import RunResults

FORMAT_VERSION = 2
PAGES = ("leaderboard.md", "leaderboard.tex", "report.html")
FILES = ("run.json", "scores.csv", "comparisons.csv", "leaderboard.csv", *PAGES)
FIGURES = "figures"
FIGURE_FILES = {
    "Skill": "skill.svg",
    "Skill at each station": "stations.svg",
    "Who beats whom": "pairs.svg",
    "Accuracy against cost": "cost.svg",
    "Sweep sensitivity": "sweeps.svg",
    "Skill by horizon": "horizons.svg",
    "Skill by target": "targets.svg",
    "The largest events": "event.svg",
    "One storm across the variables": "storm.svg",
    "Reliability of the alerts": "alerts.svg",
    "Reliability and PIT histograms": "reliability.svg",
    "ROC and calibration": "roc.svg",
    "Confusion": "confusion.svg",
    "Per-sample intervals": "samples.svg",
    "Readings and gaps": "readings.svg",
    "Correlations": "correlations.svg",
    "Lead and lag": "lead-lag.svg",
}
"""By each figure's title."""
LIBRARY = "vega.js"
"""The chart library that the stations' reports share."""
DRAWN = (LIBRARY, *(f"{FIGURES}/{name}" for name in FIGURE_FILES.values()))
TEXT_COLUMNS = {"dataset", "model", "model_a", "model_b", "target", "fold", "metric", "note"}
TEXT_COLUMNS |= {"variable", "other", "trigger", "class", "actual", "predicted"}
TEXT_COLUMNS |= {"group", "water", "ahead", "event_of"}


@dataclass(frozen=True)
class StoredStations(Mapping[str, RunResults]):
    """Each station's results, read only when asked for, so that memory does not grow with them.

    `keeps_alive` is a temporary folder, which is removed together with this.
    """

    folders: dict[str, Path]
    keeps_alive: object = None
    with_export: bool = True

    def __getitem__(self, name: str) -> RunResults:
        return read_run(self.folders[name], self.with_export)

    def __contains__(self, name: object) -> bool:
        return name in self.folders

    def __iter__(self) -> Iterator[str]:
        return iter(self.folders)

    def __len__(self) -> int:
        return len(self.folders)


def main_tables(results: RunResults) -> dict[str, pd.DataFrame]:
    return {name: getattr(results, name) for name in ("scores", "comparisons", "leaderboard")}


def read_run(folder: Path, with_export: bool = True) -> RunResults:
    """The predictions of `--export` outweigh all else, and no page or comparison needs them."""
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} holds no run.json. Give a folder that `wqbench run` wrote.")
    try:
        record = json.loads((folder / "run.json").read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} is from a newer wqbench. Upgrade to read it.")
        found = {
            Path(name).name: read_table(folder / f"{name}.csv", shape)
            for name, shape in record["tables"].items()
            if with_export or name != "details/predictions"
        }
        board, scores, comparisons = map(found.pop, ("leaderboard", "scores", "comparisons"))
        logs = {path.stem: path.read_bytes().decode() for path in folder.glob("logs/*.log")}
        board = board.fillna({"note": ""}).astype({"rank": "Int64"})
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} is damaged ({describe(error)}). Repeat its run.") from error
    places = {name: folder / place for name, place in station_folders(record).items()}
    stations = {name: place for name, place in places.items() if (place / "run.json").is_file()}
    stored = StoredStations(stations, with_export=with_export)
    return RunResults(record, board, scores, comparisons, found, logs, stored)


def places_of_stations(results: RunResults) -> dict[str, str]:
    """The `station_folders` of the stations whose own results are at hand."""
    places = station_folders(results.record)
    return {name: place for name, place in places.items() if name in results.stations}


def station_folders(record: dict[str, Any]) -> dict[str, str]:
    """Where each station's own results lie within the run's folder."""
    folders: dict[str, str] = {}
    for number, data in enumerate(record.get("datasets", [])):
        if not data["problem"]:
            place = f"stations/{slug(data['name'])}"
            taken = place.casefold() in map(str.casefold, folders.values())
            folders[data["name"]] = f"{place}={number}" if taken else place
    return folders


def read_table(path: Path, shape: list[int] | None = None) -> pd.DataFrame:
    table = read_csv(path, (*TEXT_COLUMNS, "horizon"))
    if shape is not None and list(table.shape) != shape:
        raise ValueError(f"{path.name} has lost or gained rows or columns")
    if "horizon" in table:
        steps = table["horizon"].fillna("").map(lambda text: int(text) if text.isdigit() else text)
        table["horizon"] = steps
    return table


def record_in(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / "run.json").read_bytes()))
    return {}


def slug(text: str) -> str:
    return re.sub(r"[^\w.=]+", "-", text).strip("-.=")[:80] or "unnamed"


def log_name(label: str) -> str:
    model, *rest = label.rsplit(" ", 4)
    return "-".join([slug(model), *map(slug, rest)]) + ".log"


def logs_of(failures: Iterable[Failure]) -> dict[str, str]:
    logs = {}
    for model, label, cause, _ in failures:
        # A label becomes a file name, which may lose brackets, letter case and its middle.
        tag = "" if re.fullmatch(r"[a-z0-9]{1,20}(-[a-z0-9]{1,20}){0,2}", model) else digest(model)
        logs[f"{label} {tag[:6]}".strip()] = f"{label}: {cause.reason}\n\n{cause.log}"
    return logs
