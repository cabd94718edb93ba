"""Writing a run's folder, in place of an earlier run's files and of no others."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from wqbench.core.errors import InputError
from wqbench.core.files import require_writable, write_together
from wqbench.results.csv_text import LARGE_DETAIL, csv_text
from wqbench.results.own_files import is_input, require_replaceable, require_replaceable_alike
from wqbench.results.results import RunResults
from wqbench.results.run_folder import (
    DRAWN,
    FILES,
    PAGES,
    StoredStations,
    log_name,
    main_tables,
    places_of_stations,
    record_in,
    station_folders,
)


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
