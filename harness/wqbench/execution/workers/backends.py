"""Where work is done. Every back end gives the same results."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from wqbench.core.errors import describe
from wqbench.execution.devices import one_thread
from wqbench.fingerprint.sources import Versions
from wqbench.tasks.audit import AuditError

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, eq=False, kw_only=True)
class Work(ABC, Generic[R]):
    """Self-contained, so that it can be sent to another process or machine."""

    versions: Versions
    """The code that the machine must have."""
    owner: str
    """Names the outside plugins that it runs. It is empty if all are built in."""
    timed: bool = True
    patience: float | None = None
    """The seconds that it may take without --timeout."""

    @property
    def on_gpu(self) -> bool:
        return False

    @abstractmethod
    def __call__(self) -> R: ...


class WorkFailed(Exception):
    """One piece of work failed. `status` is `failed`, `audit`, `timeout`, `memory` or `crashed`."""

    def __init__(self, status: str, reason: str, log: str) -> None:
        super().__init__(status, reason, log)
        self.status, self.reason, self.log = status, reason, log

    def __str__(self) -> str:
        return self.reason

    @classmethod
    def of(cls, error: BaseException) -> "WorkFailed":
        special = {AuditError: "audit", MemoryError: "memory"}
        status = next((name for kind, name in special.items() if isinstance(error, kind)), "failed")
        return cls(status, describe(error), "".join(traceback.format_exception(error)))


class Backend(ABC):
    """Does up to `slots` pieces of work at a time."""

    slots: int

    @abstractmethod
    def call(self, work: Work[R]) -> R:
        """Do the work and return its result, or raise `WorkFailed`."""

    def close(self) -> None:  # noqa: B027
        """Stop all work at once."""

    def each(self, handle: Callable[[T], R], items: Iterable[T], at_once: int = 0) -> list[R]:
        """Apply `handle`, which may use `call`, to the items, starting them in order."""
        threads = ThreadPoolExecutor(at_once or self.slots)
        try:
            futures = [threads.submit(handle, item) for item in items]
            for done in as_completed(futures):
                done.result()  # an error ends the run at once, whatever its place in the queue
            return [future.result() for future in futures]
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()


class InProcess(Backend):
    """`--jobs 0`: in the calling thread, where a debugger can stop it."""

    slots = 1

    def call(self, work: Work[R]) -> R:
        try:
            return work()
        except (Exception, SystemExit) as error:
            raise WorkFailed.of(error) from error

    def each(self, handle: Callable[[T], R], items: Iterable[T], at_once: int = 0) -> list[R]:
        with one_thread():
            return [handle(item) for item in items]
