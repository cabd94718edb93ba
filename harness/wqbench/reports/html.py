"""`report.html`: one page that needs no other file and no network."""

import base64
import gzip
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import jinja2
import pandas as pd

from wqbench.core.errors import describe
from wqbench.reports import prose, tables, vega
from wqbench.reports.figures import Figures, figures
from wqbench.results.results import RunResults

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("wqbench.reports", "page"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.globals |= {"prose": prose, "tables": tables}
MOST_CELLS = 25_000
"""Further tables are left to `leaderboard.md`, which keeps the page under 5 MB."""


def report(results: RunResults) -> str:
    """Where the charts cannot be made, the page has the tables and says why."""
    try:
        library, drawn = vega.library(), figures(results)
        charts, no_charts = _packed(drawn), ""
    except Exception as error:
        library, drawn, charts = "", Figures([], [], [], [], []), ""
        no_charts = f"This page has no charts. {describe(error)} `wqbench report` tries again."
    sections, complete = _tables_that_fit(results)
    return TEMPLATES.get_template("report.html").render(
        results=results,
        title=prose.title(results),
        figures=drawn,
        sections=[(name, list(rest)) for name, rest in groupby(sections, itemgetter(0))],
        complete=complete,
        charts=charts,
        no_charts=no_charts,
        library=library,
    )


def _tables_that_fit(results: RunResults) -> tuple[Sequence[tuple[str, str, pd.DataFrame]], bool]:
    kept: list[tuple[str, str, pd.DataFrame]] = []
    cells = 0
    for section in tables.sections(results):
        if (cells := cells + section[-1].size) > MOST_CELLS:
            return kept, False
        kept.append(section)
    return kept, True


def _packed(drawn: Figures) -> str:
    """The charts and their data for `charts.js`: JSON, gzipped, in base64."""
    frames: dict[int, tuple[str, pd.DataFrame]] = {}

    def by_name(table: pd.DataFrame) -> dict[str, Any]:
        return {"name": frames.setdefault(id(table), (f"table{len(frames)}", table))[0]}

    described = [
        {"choices": [[name, list(values)] for name, values in figure.choices.items()]}
        | {"panels": [vars(panel) for panel in figure.panels]}
        for figure in (*drawn.ranking, *drawn.of_models, *drawn.of_data)
    ]
    page = {"figures": described, "picked": drawn.picked, "palette": vega.PALETTE}
    layout = vega.to_json(page | {"config": vega.CONFIG}, by_name)
    data = ",".join(f'"{name}":{_columns(table)}' for name, table in frames.values())
    packed = gzip.compress(f"[{layout},{{{data}}}]".encode(), compresslevel=3, mtime=0)
    return base64.b64encode(packed).decode()


def _columns(table: pd.DataFrame) -> str:
    """Column by column, which packs far smaller than row by row."""
    columns = vega.for_drawing(table).items()
    return "{" + ",".join(f'"{name}":{v.to_json(orient="values")}' for name, v in columns) + "}"
