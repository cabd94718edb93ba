"""Writes a run's pages for people."""

from pathlib import Path

from wqbench.files import write_text
from wqbench.reports import html, markdown
from wqbench.results import Results


def write_pages(results: Results, folder: Path) -> None:
    write_text(folder / "leaderboard.md", markdown.leaderboard(results))
    write_text(folder / "report.html", html.report(results))
