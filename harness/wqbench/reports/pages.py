"""A run's pages for people."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wqbench.core.errors import ChartError, InputError, describe
from wqbench.reports import html, latex, markdown, vega
from wqbench.reports.contents import Contents
from wqbench.reports.figures import figures
from wqbench.reports.images import write_images
from wqbench.results.csv_text import csv_text
from wqbench.results.own_files import require_replaceable, write_own
from wqbench.results.results import RunResults
from wqbench.results.run_folder import (
    DRAWN,
    FIGURES,
    LIBRARY,
    PAGES,
    StoredStations,
    main_tables,
    places_of_stations,
    record_in,
)
from wqbench.results.run_writing import remove_files


def write_pages(results: RunResults, folder: Path) -> str:
    """Write the pages and the figures. Returns why the figures are missing, if they are.

    No trouble with the charts can cost what needs none.
    """
    places = places_of_stations(results)
    require_replaceable(folder / name for name in (*PAGES, *DRAWN))
    require_replaceable(folder / place / name for place in places.values() for name in PAGES)
    _supply_tables(results, folder)
    remove_files(DRAWN, folder)
    with ThreadPoolExecutor(1) as beside:  # another process draws the images meanwhile
        drawn = beside.submit(figures, results)
        images = beside.submit(lambda: write_images(drawn.result(), folder / FIGURES))
        contents = Contents.of(results)
        _write_texts(contents, folder, places)
        charts = html.charts_of(drawn.result)
        write_own({folder / "report.html": html.report(contents, charts, places)})
        if places:
            _write_stations(results, folder, places)
    error = images.exception()
    return charts.problem or (describe(error) if error else "")


def _supply_tables(results: RunResults, folder: Path) -> None:
    """The report links to the run's main tables, so pages written elsewhere take those along."""
    held = record_in(folder).get("id")
    if held is None:
        tables = main_tables(results)
        write_own({folder / f"{name}.csv": csv_text(table) for name, table in tables.items()})
    elif held != results.record["id"]:
        raise InputError(f"{folder} holds another run. Give --out another folder.")


def _write_texts(contents: Contents, folder: Path, places: dict[str, str]) -> None:
    texts = {
        "md": markdown.leaderboard(contents, places=places),
        "tex": latex.leaderboard(contents),
    }
    write_own({folder / f"leaderboard.{kind}": text for kind, text in texts.items()})


def _write_stations(results: RunResults, folder: Path, places: dict[str, str]) -> None:
    """One at a time, so that memory does not grow. Their reports share one chart library."""
    with suppress(ChartError):  # each page says so
        write_own({folder / LIBRARY: vega.LIBRARY_HEADER + vega.library()})
    stations = results.stations
    if isinstance(stations, StoredStations):
        stations = replace(stations, with_export=False)
    for name, place in places.items():
        _write_station(stations[name], folder / place)


def _write_station(results: RunResults, folder: Path) -> None:
    _supply_tables(results, folder)
    contents = Contents.of(results)
    _write_texts(contents, folder, {})
    page = html.report(contents, html.charts_of(lambda: figures(results)), board="../..")
    write_own({folder / "report.html": page})
