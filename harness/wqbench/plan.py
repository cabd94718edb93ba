"""Everything that a run will do, settled before any work starts."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import cloudpickle

from wqbench.core.metric import Metric
from wqbench.core.model import Model
from wqbench.core.training import Training
from wqbench.errors import InputError, describe
from wqbench.jobs.job import Job
from wqbench.jobs.keys import digest, is_loose
from wqbench.jobs.stages import Stage
from wqbench.numerics import resolve_device
from wqbench.plugins.entries import Entry, ModelChoice, choose, flatten
from wqbench.plugins.registry import Registry
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import Task, Trial

ORACLE = "oracle"


@dataclass
class Row:
    """One line of the leaderboard. Any `status` but `ranked` or `reference` comes with a `note`."""

    name: str
    status: str = "ranked"
    note: str = ""
    pretrained: bool = False
    jobs: list[Job] = field(default_factory=list)

    @property
    def healthy(self) -> bool:
        return self.status in ("ranked", "reference")


def choose_entries(
    models: ModelChoice | Iterable[ModelChoice],
    task: Task,
    oracle: Model[Any] | None,
    registry: Registry,
) -> list[Entry]:
    """The user's models, the task's reference, and the dataset's oracle if named or under `all`."""
    wanted = flatten(models)
    if not wanted:
        raise InputError("No model is named. Give --models all, or see `wqbench list models`.")
    names = {item.lower() for item in wanted if isinstance(item, str)}
    if ORACLE in names and oracle is None:
        raise InputError("Only a generated dataset, such as synthetic, has an oracle.")
    others = [item for item in wanted if not (isinstance(item, str) and item.lower() == ORACLE)]
    entries = choose([task.reference, *others], registry, task.name)
    return [*entries, Entry(ORACLE, oracle)] if oracle and names & {"all", ORACLE} else entries


class Planner:
    """Turns entries into rows with one job for each fold and seed."""

    def __init__(
        self,
        task: str,
        trials: Iterable[Trial],
        protocol: Protocol,
        registry: Registry,
        device: str,
    ) -> None:
        self.task, self.registry, self.device = task, registry, resolve_device(device)
        self.seeds = range(protocol.seed, protocol.seed + protocol.seeds)
        self.trainings: list[Training] = []
        self.slots: list[tuple[Trial, int, str]] = []
        for trial in trials:
            self.trainings.append(trial.training)
            asked = digest(Job, type(trial), self.trainings[-1], trial.question, self.device)
            self.slots += [(trial, seed, asked) for seed in self.seeds]

    def row(self, entry: Entry) -> Row:
        if entry.model is None:
            return Row(entry.name, "broken", entry.problem or "")
        try:
            stage = Stage.plan(entry.model, self.registry, self.task)
            reason = next(filter(None, map(stage.declines, self.trainings)), None)
        except (Exception, SystemExit) as error:
            return Row(entry.name, "broken", describe(error))
        if reason:
            return Row(entry.name, "declined", str(reason))
        _ship_loose_code(stage)
        jobs = [
            Job(entry.name, stage, trial, seed, self.device, digest(stage.key, asked, seed))
            for trial, seed, asked in self.slots
        ]
        row = Row(entry.name, pretrained=entry.model.pretrained, jobs=jobs)
        return replace(row, status="reference") if entry.name == ORACLE else row


def _ship_loose_code(stage: Stage) -> None:
    """Workers cannot import a notebook or a stray file, so its classes travel with the job."""
    for cls in type(stage.model).__mro__:
        if is_loose(cls.__module__) and cls.__module__ in sys.modules:
            cloudpickle.register_pickle_by_value(sys.modules[cls.__module__])
    for earlier in stage.upstream:
        _ship_loose_code(earlier)


def choose_metrics(
    task: Task, registry: Registry
) -> tuple[list[dict[str, Metric]], dict[str, str]]:
    """The metrics in groups, one per package so that each fails alone, and the broken ones."""
    groups: dict[str, dict[str, Metric]] = defaultdict(dict)
    broken = {}
    for plugin in registry.of("metric", task.name):
        try:
            groups[plugin.package][plugin.spec.name] = plugin.load()()
        except (Exception, SystemExit) as error:
            broken[plugin.spec.name] = describe(error)
    groups["wqbench"] |= task.extra_metrics()
    return [group for group in groups.values() if group], broken
