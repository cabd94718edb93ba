"""What a run returns, and the folder that holds it."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.errors import InputError, describe
from wqbench.files import csv_text, read_csv, write_together

FORMAT_VERSION = 1
TEXT_COLUMNS = {"dataset", "model", "model_a", "model_b", "target", "fold", "metric", "note"}
TEXT_COLUMNS |= {"variable", "other", "trigger", "class", "actual", "predicted"}
HEALTHY = {"ranked", "reference", "declined", "unranked"}


@dataclass(frozen=True, eq=False)
class Results:
    """`record` is the content of `run.json`, and `details` hold the data behind the figures."""

    record: dict[str, Any]
    leaderboard: pd.DataFrame
    scores: pd.DataFrame
    comparisons: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    logs: dict[str, str] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        """Whether every model and metric worked."""
        return set(self.leaderboard["status"]) <= HEALTHY and not self.record["broken_metrics"]

    @property
    def default_folder(self) -> Path:
        """A folder under `runs/` that only this very run would use."""
        record = self.record
        parts = (record["dataset"]["name"], record["protocol"]["name"], record["id"][:8])
        return Path("runs", "-".join(map(slug, parts)))

    def __repr__(self) -> str:
        return repr(self.leaderboard.drop(columns=["note", "pretrained"]))

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the run's folder, which can be read without the cache. Returns its path."""
        from wqbench.reports.pages import pages

        folder = Path(folder or self.default_folder)
        tables = {"scores": self.scores, "comparisons": self.comparisons}
        tables |= {"leaderboard": self.leaderboard}
        tables |= {f"details/{name}": table for name, table in self.details.items()}
        texts = {f"{name}.csv": csv_text(table) for name, table in tables.items()}
        texts |= {f"logs/{log_name(label)}": log for label, log in self.logs.items()}
        shapes = {name: table.shape for name, table in tables.items()}
        record = self.record | {"files": sorted(texts), "tables": shapes}
        texts["run.json"] = json.dumps(record, indent=1, ensure_ascii=False) + "\n"
        earlier = _files_of_run_in(folder)
        write_together({folder / name: text for name, text in (texts | pages(self)).items()})
        for name in earlier - set(texts):
            (folder / name).unlink(missing_ok=True)
        return folder

    @classmethod
    def load(cls, folder: str | Path) -> "Results":
        """Read a run's folder."""
        folder = Path(folder)
        if not (folder / "run.json").is_file():
            raise InputError(f"{folder} holds no run.json. Give a folder that `wqbench run` wrote.")
        try:
            record = json.loads((folder / "run.json").read_bytes())
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} is from a newer wqbench. Upgrade to read it.")
            found = {
                Path(name).name: _read_table(folder / f"{name}.csv", shape)
                for name, shape in record["tables"].items()
            }
            board, scores, comparisons = map(found.pop, ("leaderboard", "scores", "comparisons"))
            logs = {path.stem: path.read_bytes().decode() for path in folder.glob("logs/*.log")}
            board = board.fillna({"note": ""}).astype({"rank": "Int64"})
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{folder} is damaged ({describe(error)}). Repeat its run.") from error
        return cls(record, board, scores, comparisons, found, logs)


def _read_table(path: Path, shape: list[int]) -> pd.DataFrame:
    table = read_csv(path, (*TEXT_COLUMNS, "horizon"))
    if list(table.shape) != shape:
        raise ValueError(f"{path.name} has lost or gained rows or columns")
    if "horizon" in table:
        steps = table["horizon"].fillna("").map(lambda text: int(text) if text.isdigit() else text)
        table["horizon"] = steps
    return table


def _files_of_run_in(folder: Path) -> set[str]:
    """What an earlier run left in the folder, so that none of it passes for part of this one."""
    try:
        listed = json.loads((folder / "run.json").read_bytes())["files"]
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    return {name for name in listed if re.fullmatch(r"(details|logs)/\w[\w.=-]*", name)}


def slug(text: str) -> str:
    return re.sub(r"[^\w.=]+", "-", text).strip("-.=")[:80] or "unnamed"


def log_name(label: str) -> str:
    model, *rest = label.rsplit(" ", 4)
    return "-".join([slug(model), *map(slug, rest)]) + ".log"
