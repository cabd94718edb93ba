"""The published leaderboards: a small folder for each, and an index."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.core.errors import InputError
from wqbench.reports import latex, markdown, prose
from wqbench.reports.contents import Contents
from wqbench.reports.figures import figures
from wqbench.reports.images import write_images
from wqbench.results.boards import FILES, board_texts, read_summary
from wqbench.results.own_files import require_replaceable, write_own
from wqbench.results.results import RunResults

PAGES = ("leaderboard.md", "leaderboard.tex")
IMAGES = ("skill.svg", "stations.svg", "cost.svg", "event.svg", "roc.svg")
FOLDERS_OF_A_PATH = r"(?<![\w:/.~)\]<-])(?:/[^\s/'\"]+)+/|\b[A-Z]:\\(?:[^\s\\]+\\)+"
LINK_OR_FOLDERS = re.compile(rf"(?P<link>https?://\S+)|{FOLDERS_OF_A_PATH}")
INTRODUCTION = "`wqbench leaderboards` writes this folder. Change its config, never these files."


def write_board(results: RunResults, folder: Path) -> None:
    """What is worth committing of a run: the page, a few figures and the pooled scores."""
    if not results.leaderboard["rank"].count():
        raise InputError(f"Nothing could be ranked. {results.leaderboard['note'].max()}")
    require_room_for_board(folder)
    results = without_this_machine(results)
    contents = Contents.of(results)
    texts = board_texts(results, contents.verdict)
    texts["leaderboard.tex"] = latex.leaderboard(contents)
    write_own({folder / name: text for name, text in texts.items()})
    for name in IMAGES:
        (folder / name).unlink(missing_ok=True)
    images: list[tuple[str, str]] = []
    try:
        images = write_images(figures(results), folder, IMAGES)
    finally:  # trouble with the figures must not leave an old page beside new scores
        write_own({folder / "leaderboard.md": markdown.published_board(contents, images)})


def require_room_for_board(folder: Path) -> None:
    require_replaceable(folder / name for name in (*FILES, *PAGES, *IMAGES))


def without_this_machine(results: RunResults) -> RunResults:
    return replace(
        results,
        record=without_folders(results.record),
        leaderboard=_notes_without_folders(results.leaderboard),
        details={name: _notes_without_folders(rows) for name, rows in results.details.items()},
    )


def _notes_without_folders(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(note=rows["note"].map(without_folders)) if "note" in rows else rows


def without_folders(content: Any) -> Any:
    """Cut each absolute path down to its file's name: nobody else has this machine's folders."""
    if isinstance(content, dict):
        return {key: without_folders(value) for key, value in content.items()}
    if isinstance(content, list):
        return [without_folders(value) for value in content]
    return LINK_OR_FOLDERS.sub(r"\g<link>", content) if isinstance(content, str) else content


def write_index(folder: Path, order: Iterable[str]) -> None:
    """List every board in the folder, first those across stations."""
    found = [path.parent.name for path in sorted(folder.glob("*/summary.json"))]
    parts: dict[str, list[str]] = {"Across stations": [], "One dataset each": []}
    for name in dict.fromkeys([*(name for name in order if name in found), *found]):
        summary = read_summary(folder / name)
        across = len(summary.get("datasets", ())) > 1
        parts["Across stations" if across else "One dataset each"].append(
            _index_entry(name, summary, across)
        )
    blocks = ["# Leaderboards", INTRODUCTION]
    for heading, entries in parts.items():
        blocks += [f"## {heading}", "\n".join(entries)] if entries else []
    write_own({folder / "README.md": markdown.document(blocks)})


def _index_entry(name: str, summary: dict[str, Any], across: bool) -> str:
    facts = [summary["task"]]
    if across:
        facts.append(prose.count(len(summary["datasets"]), "station"))
    if summary.get("version") is not None:
        facts.append(f"version {summary['version']}")
    facts += [f"{summary['protocol']['name']} protocol", summary["made"]]
    about = markdown.text(f"({', '.join(facts)}). {summary['verdict']}")
    return f"- **{markdown.link(name, f'{name}/leaderboard.md')}** {about}"
