"""A run's pages for people."""

from pathlib import Path

from wqbench.reports import html, markdown
from wqbench.results.own_files import require_replaceable, write_own
from wqbench.results.results import RunResults
from wqbench.results.run_folder import PAGES


def write_pages(results: RunResults, folder: Path) -> None:
    """The page without charts comes first, so that no trouble with those can cost it."""
    require_replaceable(folder / name for name in PAGES)
    write_own({folder / "leaderboard.md": markdown.leaderboard(results)})
    write_own({folder / "report.html": html.report(results)})
