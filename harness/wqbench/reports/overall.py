"""Skill and win rate across the datasets of several runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from math import isclose
from pathlib import Path
from typing import Any, Self

import pandas as pd

from wqbench.core.errors import InputError
from wqbench.reports import html, markdown, prose, tables
from wqbench.results.csv_text import csv_text
from wqbench.results.own_files import write_own
from wqbench.results.results import RunResults

TITLE = "Across datasets"
METHOD = (
    "Skill is the mean over datasets. Win rate is the share of contests, one for each dataset and "
    "rival, in which a model has the higher skill, a tie counting half. Neither is tested for "
    "significance. Only models that are ranked on every dataset take part."
)


@dataclass(frozen=True)
class Outcome:
    """What one run adds to an overall table. `skill` holds the ranked models."""

    dataset: str
    task: str
    protocol: dict[str, Any]
    data_hash: str
    targets: list[str]
    verdict: str
    skill: dict[str, float]

    @classmethod
    def of(cls, results: RunResults) -> Self:
        record, board = results.record, results.leaderboard
        data, protocol, task = record["dataset"], record["protocol"], record["task"]
        rules = {k: v for k, v in protocol.items() if not isinstance(v, dict)} | protocol[task]
        del rules["description"]
        skill = board[board["status"] == "ranked"].set_index("model")["skill"].to_dict()
        targets = data.get("targets", [])
        return cls(data["name"], task, rules, data["hash"], targets, prose.verdict(results), skill)


@dataclass(frozen=True)
class Overall:
    """A table for each task, and the `cautions` of runs that were mixed on request."""

    outcomes: list[Outcome]
    cautions: list[str]

    @classmethod
    def of(cls, runs: dict[str, Outcome], mix: bool = False) -> Self:
        """Join runs on the same data into one column. Refuse runs that differ, unless `mix`."""
        problems = [
            f"{a} and {b} {problem}."
            for a, b in combinations(runs, 2)
            for problem in conflicts(runs[a], runs[b])
        ]
        if problems and mix:
            return cls([replace(run, dataset=name) for name, run in runs.items()], problems)
        if problems:
            raise InputError(
                f"{problems[0]} Leave one out, or add --mix to combine them with a caution."
            )
        joined: dict[str, Outcome] = {}
        for run in runs.values():
            first = joined.get(run.data_hash, run)
            joined[run.data_hash] = replace(first, skill=first.skill | run.skill)
        return cls(list(joined.values()), [])

    def scores(self) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
        """For each task: the standing of each model, and its skill on each dataset."""
        for task in dict.fromkeys(run.task for run in self.outcomes):
            runs = [run for run in self.outcomes if run.task == task]
            skill = pd.DataFrame({run.dataset: run.skill for run in runs}, dtype=float)
            complete = skill.dropna()
            wins = (complete.rank() - 1).mean(axis=1) / (len(complete) - 1)
            standing = pd.DataFrame({"skill": complete.mean(axis=1), "win_rate": wins}, skill.index)
            standing.insert(0, "rank", standing["skill"].rank(ascending=False, method="min"))
            order = skill.mean(axis=1).sort_index().sort_values(ascending=False, kind="stable")
            standing = standing.loc[order.index].sort_values("rank", kind="stable")
            yield task, standing.astype({"rank": "Int64"}), skill.loc[standing.index]

    def sections(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The same as text, under headings."""
        for task, standing, skill in self.scores():
            used = dict.fromkeys(run.protocol["name"] for run in self.outcomes if run.task == task)
            cells = pd.DataFrame(
                {
                    "Rank": tables.shown(standing["rank"], tables.whole),
                    "Model": standing.index,
                    "Skill": tables.shown(standing["skill"], tables.percent),
                    "Win rate": tables.shown(standing["win_rate"], tables.percent),
                }
                | {f"On {name}": tables.shown(skill[name], tables.percent) for name in skill}
            )
            yield f"{task.capitalize()} ({prose.listed(list(used))} protocol)", cells

    def markdown_blocks(self) -> Iterator[str]:
        yield from (f"> {markdown.text(caution)}" for caution in self.cautions)
        for heading, cells in self.sections():
            yield f"## {markdown.text(heading)}"
            yield markdown.table(cells)
        yield METHOD

    def save(self, folder: Path) -> None:
        rows = pd.concat(
            standing.join(skill.add_prefix("skill_on_"))
            .rename_axis("model")
            .reset_index()
            .assign(task=task)
            for task, standing, skill in self.scores()
        )
        page = html.TEMPLATES.get_template("overall.html").render(
            title=TITLE, method=METHOD, cautions=self.cautions, sections=self.sections()
        )
        texts = {
            "csv": csv_text(rows.set_index("task").reset_index()),
            "md": markdown.document([f"# {TITLE}", *self.markdown_blocks()]),
            "html": page,
        }
        write_own({folder / f"overall.{kind}": text for kind, text in texts.items()})


def conflicts(a: Outcome, b: Outcome) -> Iterator[str]:
    """Why two runs do not belong in one table."""
    if a.task != b.task:
        return
    if changed := [key for key in a.protocol if a.protocol[key] != b.protocol.get(key)]:
        key = changed[0]
        yield f"follow different protocols ({key}: {a.protocol[key]} and {b.protocol.get(key)})"
    elif a.data_hash != b.data_hash:
        if a.dataset == b.dataset:
            yield f"hold different data under one name, {a.dataset}"
    elif a.targets != b.targets:
        yield "forecast different targets of the same data"
    else:
        shared = sorted(a.skill.keys() & b.skill.keys())
        if unequal := [m for m in shared if not isclose(a.skill[m], b.skill[m], abs_tol=1e-6)]:
            yield f"give {unequal[0]} different scores on the same data"
