"""How a run tells its caller what it is doing."""

import threading
from dataclasses import dataclass


class Progress:
    """Hears how a run goes. Subclass it to show progress. Calls come from several threads."""

    def phase(self, name: str, total: int) -> None:
        """`total` pieces of work are about to be done."""

    def revised(self, total: int) -> None:
        """The phase turns out to have this many pieces, as more of its datasets are planned."""

    def started(self, label: str) -> None:
        """A piece of work that was not in the store has begun."""

    def finished(self, label: str, status: str, reason: str) -> None:
        """`status` is `done`, `cached`, or the kind of failure."""


class SharedProgress:
    """Makes one phase of the work on many datasets, and estimates that of those still to come."""

    def __init__(self, progress: Progress, datasets: int) -> None:
        self.progress, self.datasets = progress, datasets
        self.pieces: dict[str, int] = {}
        self.lock = threading.Lock()

    def of(self, name: str) -> Progress:
        return _OfDataset(self, name)

    def failed(self, name: str, reason: str) -> None:
        self.add(name, 1)
        self.progress.finished(name, "failed", reason)

    def add(self, name: str, pieces: int) -> None:
        with self.lock:
            is_first = not self.pieces
            self.pieces[name] = self.pieces.get(name, 0) + pieces
            to_come = (self.datasets - len(self.pieces)) * max(self.pieces.values())
            total = sum(self.pieces.values()) + to_come
            if is_first:
                self.progress.phase(f"{self.datasets} datasets", total)
            else:
                self.progress.revised(total)


@dataclass
class _OfDataset(Progress):
    shared: SharedProgress
    name: str

    def phase(self, name: str, total: int) -> None:
        self.shared.add(self.name, total)

    def started(self, label: str) -> None:
        self.shared.progress.started(f"{label} at {self.name}")

    def finished(self, label: str, status: str, reason: str) -> None:
        self.shared.progress.finished(f"{label} at {self.name}", status, reason)
