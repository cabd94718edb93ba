"""The pages of `wqbench report` on several folders: a board across datasets for each task."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wqbench.reports import html, markdown
from wqbench.reports.contents import Contents
from wqbench.reports.figures import Figures, figures
from wqbench.reports.figures.base import Figure
from wqbench.results.csv_text import csv_text
from wqbench.results.own_files import require_replaceable, write_own
from wqbench.results.results import RunResults

TITLE = "Across datasets"
FIRST_COLUMNS = ["task", "model", "rank", "skill", "win_rate"]


def write_overall(boards: Sequence[RunResults], cautions: Sequence[str], folder: Path) -> None:
    paths = {kind: folder / f"overall.{kind}" for kind in ("csv", "md", "html")}
    require_replaceable(paths.values())
    parts = [Contents.of(board) for board in boards]
    blocks = [f"# {TITLE}", *(f"> {markdown.text(caution)}" for caution in cautions)]
    for part in parts:
        blocks += [f"## {markdown.text(part.title)}", *markdown.body(part, level="###")]
    rows = pd.concat(map(_rows, boards))
    write_own({paths["csv"]: csv_text(rows), paths["md"]: markdown.document(blocks)})
    write_own({paths["html"]: _page(parts, cautions)})


def _rows(board: RunResults) -> pd.DataFrame:
    """The leaderboard, with each model's skill on each dataset."""
    stations = board.details["stations"]
    skill = stations.pivot(index="model", columns="dataset", values="skill")
    skill = skill[stations["dataset"].unique()].add_prefix("skill_on_")
    rows = board.leaderboard.assign(task=board.record["task"]).join(skill, on="model")
    return rows.reindex(columns=list(dict.fromkeys([*FIRST_COLUMNS, *skill, *rows])))


def _page(parts: Sequence[Contents], cautions: Sequence[str]) -> str:
    galleries: list[list[Figure]] = []

    def all_figures() -> Figures:
        galleries.extend(figures(part.results).in_order for part in parts)
        return Figures([figure for gallery in galleries for figure in gallery], [], [], [], [])

    charts = html.charts_of(all_figures)
    return html.TEMPLATES.get_template("overall.html").render(
        title=TITLE, cautions=cautions, parts=parts, galleries=galleries, charts=charts
    )
