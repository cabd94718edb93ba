"""The published leaderboards: a small folder for each, and an index."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import yaml

from wqbench.core.errors import InputError, describe, suggest
from wqbench.protocols.options import Options
from wqbench.protocols.validation import Names
from wqbench.reports import markdown, prose
from wqbench.reports.figures import figures
from wqbench.reports.overall import Outcome, Overall, conflicts
from wqbench.results.boards import FILES, board_texts
from wqbench.results.own_files import require_replaceable, write_own
from wqbench.results.results import RunResults

IMAGES = {
    "Skill": "skill.svg",
    "Accuracy against cost": "cost.svg",
    "The largest events": "event.svg",
    "ROC and calibration": "roc.svg",
}
FOLDERS_OF_A_PATH = re.compile(r"(?<![\w:/.~)\]<-])(?:/[^\s/'\"]+)+/|\b[A-Z]:\\(?:[^\s\\]+\\)+")
INTRODUCTION = "`wqbench leaderboards` writes this folder. Change its config, never these files."


class Board(Options):
    """One leaderboard: the options of `wqbench run`. The dataset defaults to the board's name."""

    dataset: str | list[str]
    models: Names = ["all"]  # noqa: RUF012 (pydantic copies it)
    protocol: str | None = None


def read_config(path: Path) -> dict[str, Board]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML. {describe(error)}") from None
    if not content or not isinstance(content, dict):
        raise InputError(f"{path} must map each board's name to its options, as `synthetic: {{}}`.")
    boards = {}
    for key, options in content.items():
        if not re.fullmatch(r"\w[\w-]*", name := str(key), re.ASCII):
            raise InputError(f"{path}: name the board '{name}' with letters, digits and hyphens.")
        given = {"dataset": name} | (options or {}) if isinstance(options, dict | None) else options
        boards[name] = Board.checked(given, f"{path}, board {name}")
    return boards


def chosen(boards: dict[str, Board], names: Iterable[str]) -> dict[str, Board]:
    """The named boards, or all if none is named."""
    for name in names:
        if name not in boards:
            raise InputError(f"The config has no board '{name}'. {suggest(name, boards)}")
    return {name: board for name, board in boards.items() if not names or name in names}


def write_board(results: RunResults, folder: Path) -> None:
    """What is worth committing of a run: the page, a few figures and the pooled scores."""
    if not results.leaderboard["rank"].count():
        raise InputError(f"Nothing could be ranked. {results.leaderboard['note'].max()}")
    require_room_for_board(folder)
    results = replace(
        results,
        record=_without_folders(results.record),
        leaderboard=_notes_without_folders(results.leaderboard),
        details={name: _notes_without_folders(rows) for name, rows in results.details.items()},
    )
    texts = board_texts(results, prose.verdict(results))
    texts["leaderboard.md"] = markdown.leaderboard(results)
    write_own({folder / name: text for name, text in texts.items()})
    for name in IMAGES.values():
        (folder / name).unlink(missing_ok=True)
    write_own({folder / "leaderboard.md": markdown.leaderboard(results, _images(results, folder))})


def require_room_for_board(folder: Path) -> None:
    require_replaceable(folder / name for name in (*FILES, "leaderboard.md", *IMAGES.values()))


def _images(results: RunResults, folder: Path) -> list[tuple[str, str]]:
    """Draw the figures. Returns the file name and the caption of each."""
    drawn, images = figures(results), []
    for figure in (*drawn.ranking, *drawn.of_models):
        if name := IMAGES.get(figure.title):
            figure.write_image(folder / name, drawn.picked)
            images.append((name, figure.caption))
    return images


def _notes_without_folders(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(note=rows["note"].map(_without_folders)) if "note" in rows else rows


def _without_folders(content: Any) -> Any:
    """Cut each absolute path down to its file's name: nobody else has this machine's folders."""
    if isinstance(content, dict):
        return {key: _without_folders(value) for key, value in content.items()}
    if isinstance(content, list):
        return [_without_folders(value) for value in content]
    return FOLDERS_OF_A_PATH.sub("", content) if isinstance(content, str) else content


def write_index(folder: Path, order: Iterable[str]) -> None:
    """List every board in the folder, and combine those that follow the first one's protocol."""
    found = {path.parent.name: path for path in sorted(folder.glob("*/summary.json"))}
    names = [name for name in dict.fromkeys([*order, *found]) if name in found]
    lines, alike = [], dict[str, Outcome]()
    for name in names:
        made, run = _read_summary(found[name])
        facts = markdown.text(f"({run.task}, {run.protocol['name']} protocol, {made})")
        link = f"[{markdown.text(name)}]({quote(name)}/leaderboard.md)"
        lines.append(f"- **{link}** {facts}. {markdown.text(run.verdict)}")
        if all(run.task == kept.task and not any(conflicts(kept, run)) for kept in alike.values()):
            alike[name] = run
    overall = Overall.of(alike).markdown_blocks() if len(alike) > 1 else ()
    blocks = ["# Leaderboards", INTRODUCTION, "\n".join(lines), *overall]
    write_own({folder / "README.md": markdown.document(blocks)})


def _read_summary(path: Path) -> tuple[str, Outcome]:
    try:
        summary = json.loads(path.read_bytes())
        return summary["made"], Outcome(**summary["outcome"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({describe(error)}). Remake its board.") from error
