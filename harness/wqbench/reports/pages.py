"""A run's pages for people."""

from wqbench.reports import html, markdown
from wqbench.results.results import RunResults


def pages(results: RunResults) -> dict[str, str]:
    """Each page's text by its file name."""
    return {"leaderboard.md": markdown.leaderboard(results), "report.html": html.report(results)}
