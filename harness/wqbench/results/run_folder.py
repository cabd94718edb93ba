"""The folder that holds a run's results, which can be read without the cache."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.core.errors import InputError, describe
from wqbench.core.files import require_writable, write_together
from wqbench.execution.runner import Failure
from wqbench.fingerprint.keys import digest
from wqbench.results.csv_text import LARGE_DETAIL, csv_text, read_csv
from wqbench.results.own_files import is_input, require_replaceable, require_replaceable_alike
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

    def __getitem__(self, name: str) -> RunResults:
        return read_run(self.folders[name])

    def __contains__(self, name: object) -> bool:
        return name in self.folders

    def __iter__(self) -> Iterator[str]:
        return iter(self.folders)

    def __len__(self) -> int:
        return len(self.folders)


def require_room_for_run(folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Find out before the work, not after it, whether the results can go there."""
    require_writable(folder)
    require_replaceable((folder / name for name in (*FILES, *DRAWN)), inputs)


def write_run(results: RunResults, folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Write the tables, the logs and the record. An earlier run's pages and other files go."""
    places = places_of_stations(results)
    for place in ("", *places.values()):
        require_room_for_run(folder / place, inputs)
    texts = _texts_of(results)
    _require_room_for(texts, folder, inputs)
    earlier_stations = set(station_folders(record_in(folder)).values())
    for name, place in places.items():
        of_station = _texts_of_station(results.stations, name)
        _require_room_for(of_station, folder / place, inputs)
        _replace_run(of_station, folder / place, inputs)
    _replace_run(texts, folder, inputs)
    for place in earlier_stations - set(places.values()):
        _remove_run(folder / place, inputs)


def main_tables(results: RunResults) -> dict[str, pd.DataFrame]:
    return {name: getattr(results, name) for name in ("scores", "comparisons", "leaderboard")}


def _texts_of(results: RunResults) -> dict[str, str]:
    tables = main_tables(results)
    details = {f"details/{name}": table for name, table in results.details.items()}
    texts = {f"{name}.csv": csv_text(table) for name, table in tables.items()}
    texts |= {f"{name}.csv": csv_text(table, LARGE_DETAIL) for name, table in details.items()}
    texts |= {f"logs/{log_name(label)}": log for label, log in results.logs.items()}
    shapes = {name: table.shape for name, table in (tables | details).items()}
    record = results.record | {"files": sorted(texts), "tables": shapes}
    return texts | {"run.json": json.dumps(record, indent=1, ensure_ascii=False) + "\n"}


def _texts_of_station(stations: Mapping[str, RunResults], name: str) -> dict[str, str]:
    """Stored files are copied, which is far quicker than reading and writing their tables."""
    if not isinstance(stations, StoredStations):
        return _texts_of(stations[name])
    source = stations.folders[name]
    files = (_files_of_run_in(source) | set(FILES)) - set(PAGES)
    return {file: (source / file).read_bytes().decode() for file in sorted(files)}


def _require_room_for(texts: Mapping[str, str], folder: Path, inputs: Sequence[Path]) -> None:
    for name in texts.keys() - _earlier_files(folder, inputs) - set(FILES):
        require_replaceable_alike(folder / name, texts[name], inputs)


def _replace_run(texts: Mapping[str, str], folder: Path, inputs: Sequence[Path]) -> None:
    stale = (_earlier_files(folder, inputs) - texts.keys()) | {*PAGES, *DRAWN}
    write_together({folder / name: text for name, text in texts.items()})
    remove_files(stale, folder)


def remove_files(names: Iterable[str], folder: Path) -> None:
    """Only for files that are known to be wqbench's own, if they exist."""
    for name in names:
        with suppress(FileNotFoundError, NotADirectoryError):
            (folder / name).unlink()


def _earlier_files(folder: Path, inputs: Sequence[Path]) -> set[str]:
    return {name for name in _files_of_run_in(folder) if not is_input(folder / name, inputs)}


def read_run(folder: Path) -> RunResults:
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} holds no run.json. Give a folder that `wqbench run` wrote.")
    try:
        record = json.loads((folder / "run.json").read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} is from a newer wqbench. Upgrade to read it.")
        found = {
            Path(name).name: read_table(folder / f"{name}.csv", shape)
            for name, shape in record["tables"].items()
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
    return RunResults(record, board, scores, comparisons, found, logs, StoredStations(stations))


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


def _files_of_run_in(folder: Path) -> set[str]:
    """What an earlier run left in the folder, so that none of it passes for part of this one."""
    listed = record_in(folder).get("files", [])
    return {name for name in listed if re.fullmatch(r"(details|logs)/\w[\w.=-]*", name)}


def _remove_run(folder: Path, inputs: Sequence[Path]) -> None:
    """Remove a station that the new run lacks, unless the user has something there."""
    with suppress(InputError, OSError):
        require_room_for_run(folder, inputs)
        remove_files({*_earlier_files(folder, inputs), *FILES, *DRAWN}, folder)
        for emptied in (*folder.iterdir(), folder):
            emptied.rmdir()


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
