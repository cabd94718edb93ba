"""`report.html`: one page that needs no other file and no network.

Only a station's page within a board needs a file: the chart library, which the stations share.
"""

import base64
import gzip
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd

from wqbench.core.errors import describe
from wqbench.reports import pairs, tables, vega
from wqbench.reports.contents import Contents
from wqbench.reports.figures import Figures
from wqbench.results.run_folder import FIGURE_FILES, LIBRARY

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("wqbench.reports", "page"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.globals |= {"tables": tables, "pairs": pairs, "LIBRARY": LIBRARY, "board": ""}
TEMPLATES.tests["numeral"] = lambda cell: isinstance(cell, tables.Numeral)
MOST_CELLS = 25_000
"""Further tables are left to `leaderboard.md`, which keeps the page under 5 MB."""


class Charts(NamedTuple):
    """The figures and what a page needs to draw them, or the `problem` that leaves it none."""

    figures: Figures
    packed: str = ""
    library: str = ""
    problem: str = ""


def charts_of(make: Callable[[], Figures]) -> Charts:
    try:
        library, drawn = vega.library(), make()
        return Charts(drawn, _packed(drawn), vega.LIBRARY_HEADER + library)
    except Exception as error:
        return Charts(Figures([], [], [], [], []), problem=describe(error))


def report(
    contents: Contents, charts: Charts, places: Mapping[str, str] | None = None, board: str = ""
) -> str:
    """`places` are the stations' folders. In a station's page, `board` is the board's folder."""
    sections, complete = _tables_that_fit(contents.sections)
    return TEMPLATES.get_template("report.html").render(
        contents=contents,
        title=contents.title,
        charts=charts,
        sections=[(name, list(rest)) for name, rest in groupby(sections, itemgetter(0))],
        complete=complete,
        places=places or {},
        board=board,
    )


def _tables_that_fit(sections: Sequence[tables.Section]) -> tuple[list[tables.Section], bool]:
    kept: list[tables.Section] = []
    cells = 0
    for section in sections:
        if (cells := cells + section[-1].size) > MOST_CELLS:
            return kept, False
        kept.append(section)
    return kept, True


def _packed(drawn: Figures) -> str:
    """The charts and their data for `charts.js`: JSON, gzipped, in base64."""
    described = [
        {"choices": [[name, list(values)] for name, values in figure.choices.items()]}
        | {"panels": [vars(panel) for panel in figure.panels]}
        | {"horizons": list(figure.horizons.items()), "file": Path(FIGURE_FILES[figure.title]).stem}
        | {"keyed": figure.needs_key}
        for figure in drawn.in_order
    ]
    page = {"figures": described, "picked": drawn.picked, "palette": vega.MODEL_COLOURS}
    layout, frames = vega.to_json(page | {"config": vega.CONFIG})
    data = ",".join(f'"{name}":{_columns(table)}' for name, table in frames.items())
    packed = gzip.compress(f"[{layout},{{{data}}}]".encode(), compresslevel=3, mtime=0)
    return base64.b64encode(packed).decode()


def _columns(table: pd.DataFrame) -> str:
    """Column by column, which packs far smaller than row by row."""
    columns = vega.for_drawing(table).items()
    return "{" + ",".join(f'"{name}":{v.to_json(orient="values")}' for name, v in columns) + "}"
