"""A dataset, read and set under a protocol."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from wqbench.core.series import Series
from wqbench.data.collection import Member
from wqbench.data.known import known_ahead, without_absent_inputs
from wqbench.fingerprint.watch import files_read
from wqbench.protocols.schema import load_protocol
from wqbench.results.provenance import describe_data
from wqbench.tasks.base import Task
from wqbench.tasks.forecasting.targets import narrowed_to
from wqbench.tasks.making import make_task, protocol_changes


class Stopwatch:
    def __init__(self) -> None:
        self.last = time.perf_counter()
        self.seconds: dict[str, float] = {}

    def lap(self, phase: str) -> None:
        start, self.last = self.last, time.perf_counter()
        self.seconds[phase] = round(self.last - start, 2)


@dataclass(frozen=True)
class Loaded:
    """A dataset under the protocol. `about` describes it, and `inputs` are its files."""

    member: Member
    task: Task
    about: dict[str, Any]
    protocol_changes: dict[str, Any]
    inputs: list[Path]
    stopwatch: Stopwatch

    @classmethod
    def of(cls, member: Member, protocol: str | Path, several: bool) -> Self:
        stopwatch, source = Stopwatch(), member.open()
        with files_read() as inputs:
            data = source.load()
        options = narrowed_to(data, member.options) if several else member.options
        absent: list[str] = []
        if isinstance(data, Series):
            if several:
                options, absent = without_absent_inputs(data, options)
            data = known_ahead(data, options)
        task = make_task(data, protocol, options)
        changes = protocol_changes(data, load_protocol(protocol), options)
        stopwatch.lap("load")
        about = describe_data(member, data) | task.facts() | {"absent_inputs": absent}
        return cls(member, task, about, changes, inputs, stopwatch)
