"""Replacing only what wqbench wrote, which it knows by how each kind of file begins."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wqbench.core.errors import InputError
from wqbench.core.files import require_writable, write_together

PAGE = r"(?s)<!doctype html>.* · wqbench</title>"
BEGINNINGS = {
    "run.json": r'\{\s*"format_version": \d+,\s*"id"',
    "scores.csv": "dataset,model,target,horizon,fold,metric,value",
    "folds.csv": "dataset,model,target,horizon,fold,metric,value",
    "models.csv": "dataset,model,status,note,pretrained,",
    "comparisons.csv": "model_a,model_b,test,difference,",
    "leaderboard.csv": "rank,model,status,note,pretrained,",
    "leaderboard.md": r"# .* protocol(, changed)?\)\s+(\*\*|(> .*\n\s*)*## Leaderboard)",
    "leaderboard.tex": "% A leaderboard from wqbench",
    "report.html": PAGE,
    "vega.js": "// Vega, Vega-Lite and Vega-Embed, for wqbench",
    "overall.csv": "task,model,rank,skill,win_rate",
    "overall.md": r"(?s)# Across datasets\s.*\| (Rank \| Model \| Skill|Ahead \| Best model) \|",
    "overall.html": PAGE,
    "summary.json": r'\{\s*"made": "[\d-]+",\s*"outcome"',
    "entry.json": r'\{\s*"entry": ',
    "README.md": r"# Leaderboards\s+`wqbench leaderboards` writes",
    ".svg": r'(?s)<svg [^>]*class="marks".*font-family="Helvetica, Arial, sans-serif"',
    "forecast": r"time,horizon,target,unit,.*median",
    "classes": r"(?s).*?,predicted,p_.*?,imputed\r?\n",
}
"""By a file's name, its suffix, or what it holds where the user chooses the name."""
LOOKED_AT = 100_000  # bytes


def require_replaceable(paths: Iterable[Path], inputs: Sequence[Path] = (), kind: str = "") -> None:
    """Raise `InputError` if writing would cost the user a file. Call it before the work, too."""
    for path in paths:
        beginning = BEGINNINGS.get(kind or path.name) or BEGINNINGS[path.suffix]
        _require_own(path, beginning, inputs)


def write_own(texts: Mapping[Path, str], inputs: Sequence[Path] = (), kind: str = "") -> None:
    require_replaceable(texts, inputs, kind)
    write_together(texts)


def require_replaceable_alike(path: Path, text: str, inputs: Sequence[Path]) -> None:
    """For a file of no fixed kind, which is known by having the first line of the new `text`."""
    _require_own(path, re.escape(text.partition("\n")[0]), inputs)


def require_csv_path(path: Path, kind: str, inputs: Sequence[Path] = ()) -> None:
    """For the one table of `forecast` or `classify`, whose name the user chooses."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a CSV file.")
    if path.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(
            f"The table is written as CSV, so it cannot be named {path.name}. "
            f"Give --out {path.with_suffix('.csv')}, which a spreadsheet opens too."
        )
    require_replaceable([path], inputs, kind)
    require_writable(path.parent)


def require_outside(folder: Path, dataset: object) -> None:
    """A result among a dataset's files would be read as one of them the next time."""
    if isinstance(dataset, str | Path) and _same(folder, Path(dataset).expanduser()):
        raise InputError(f"{folder} holds the data that is read. Give --out another place.")


def is_input(path: Path, inputs: Sequence[Path]) -> bool:
    return any(_same(path, read) for read in inputs)


def _require_own(path: Path, beginning: str, inputs: Sequence[Path]) -> None:
    if not path.exists():
        return
    if is_input(path, inputs):
        raise InputError(f"Writing {path} would overwrite the input. Give --out another name.")
    if not (path.is_file() and _begins_so(path, beginning)):
        raise InputError(
            f"{path} exists, and wqbench did not write it, so it is not overwritten. Move it, or "
            "give --out another name."
        )


def _begins_so(path: Path, beginning: str) -> bool:
    """An empty file passes, as a script may have made it to reserve the name."""
    with path.open("rb") as file:
        start = file.read(LOOKED_AT).decode(errors="replace")
    return not start or re.match(beginning, start) is not None


def _same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)
