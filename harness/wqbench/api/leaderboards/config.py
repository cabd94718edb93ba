"""The two files that say what is published: the boards, and the outside entries on them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, field_validator

from wqbench.core.errors import InputError, suggest
from wqbench.core.notation import parse, split
from wqbench.execution.plan import ORACLE
from wqbench.plugins.discovery import built_in
from wqbench.plugins.loose import names_a_file
from wqbench.protocols.options import Options
from wqbench.protocols.validation import Names, Strict
from wqbench.protocols.yaml_files import read_yaml

ENTRIES_FILE = "entries.yaml"
NOTHING = "nothing"
LONGEST_TEXT = 500  # characters
T = TypeVar("T")


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    if not (0 < len(line) <= LONGEST_TEXT and line.isprintable()):
        raise ValueError(f"give from 1 to {LONGEST_TEXT} printable characters")
    return line


Line = Annotated[str, AfterValidator(_one_line)]


class Board(Options):
    """One leaderboard: the options of `wqbench run`. The dataset defaults to the board's name."""

    dataset: str | list[str]
    models: Names = ["all"]  # noqa: RUF012 (pydantic copies it)
    protocol: str | None = None


class OutsideEntry(Strict):
    """One model of a package, which lies in `folder` of the `repository` at `commit`."""

    repository: str
    commit: str
    folder: str = "."
    model: str
    link: Line
    pretrained_on: Line
    boards: Names = ["stations-sampled"]  # noqa: RUF012

    @property
    def pretrained(self) -> bool:
        return self.pretrained_on.rstrip(".").casefold() not in (NOTHING, "none", "no", "false")

    @field_validator("commit")
    @classmethod
    def _is_pinned(cls, commit: str) -> str:
        if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit.lower()):
            raise ValueError("a branch or tag can move, so give all of `git rev-parse HEAD`")
        return commit.lower()

    @field_validator("folder")
    @classmethod
    def _is_inside(cls, folder: str) -> str:
        if folder.startswith("/") or ".." in PurePosixPath(folder).parts:
            raise ValueError("give a path from the top of the repository, such as packages/mine")
        return folder

    @field_validator("model")
    @classmethod
    def _is_one_model(cls, model: str) -> str:
        if len(split(model)) != 1 or len(parse(model).sweep()) > 1 or model.lower() == "all":
            raise ValueError("name one model. To choose a value fairly, write key=tune(a,b)")
        name = parse(model).name
        if names_a_file(name) or name.lower() in _built_in_names():
            raise ValueError("name a model of the entry's package, not a built-in or a file")
        return model


def read_config(path: Path) -> dict[str, Board]:
    content = read_yaml(path)
    if not content or not isinstance(content, dict):
        raise InputError(f"{path} must map each board's name to its options, as `synthetic: {{}}`.")
    boards = {}
    for key, options in content.items():
        name = _folder_name(key, "board", path)
        given = {"dataset": name} | (options or {}) if isinstance(options, dict | None) else options
        boards[name] = Board.checked(given, f"{path}, board {name}")
    return boards


def read_entries(config: Path, boards: Mapping[str, Board]) -> dict[str, OutsideEntry]:
    """Those of the file beside the config, if there is one."""
    path = config.with_name(ENTRIES_FILE)
    content = (read_yaml(path) if path.exists() else None) or {}
    if not isinstance(content, dict):
        raise InputError(f"{path} must map each entry's name to its keys. See CONTRIBUTING.md.")
    taken, entries = _built_in_names(), {}
    for key, given in content.items():
        name = _folder_name(key, "entry", path)
        if name.lower() in taken:
            raise InputError(f"{path}: another model is named '{name}'. Rename the entry.")
        taken.add(name.lower())
        entries[name] = OutsideEntry.checked(given, f"{path}, entry {name}")
        for board in entries[name].boards:
            if board not in boards:
                raise InputError(
                    f"{path}, entry {name}: {config.name} has no board '{board}'. Name its boards "
                    f"under `boards`. {suggest(board, boards)}"
                )
    return entries


def chosen(listed: Mapping[str, T], names: Iterable[str], kind: str) -> dict[str, T]:
    """The named boards or entries, or all if none is named."""
    for name in names:
        if name not in listed:
            raise InputError(f"There is no {kind} '{name}'. {suggest(name, listed)}")
    return {name: item for name, item in listed.items() if not names or name in names}


def _built_in_names() -> set[str]:
    return {ORACLE, *(plugin.spec.name for plugin in built_in().of("model"))}


def _folder_name(key: Any, kind: str, path: Path) -> str:
    if not re.fullmatch(r"\w[\w-]{0,63}", name := str(key), re.ASCII):
        raise InputError(f"{path}: name the {kind} '{name}' with letters, digits and hyphens.")
    return name
