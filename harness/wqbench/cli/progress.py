"""A live bar on a terminal, and a line per piece of work in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars

from wqbench.cli.terminal import console, plain, say
from wqbench.execution.progress import Progress

SUCCESS = ("done", "cached")


class Log(Progress):
    def phase(self, name: str, total: int) -> None:
        self.total, self.count = total, 0
        self.starts: dict[str, float] = {}
        say(f"{name}: {total} to do", stderr=True)

    def revised(self, total: int) -> None:
        self.total = total

    def started(self, label: str) -> None:
        self.starts[label] = time.monotonic()

    def finished(self, label: str, status: str, reason: str) -> None:
        self.count += 1
        if status != "cached":
            start = self.starts.pop(label, None)  # what fails to load never starts
            took = "" if start is None else f" in {time.monotonic() - start:.1f} s"
            line = f"[{self.count}/{self.total}] {label}: {status}{took}. {reason}"
            say(line.strip(), stderr=True)


class Bar(Progress):
    def __init__(self, display: bars.Progress) -> None:
        self.display = display
        self.running: dict[str, None] = {}

    def phase(self, name: str, total: int) -> None:
        self.bar = self.display.add_task(name, total=total, running="")

    def revised(self, total: int) -> None:
        self.display.update(self.bar, total=total)

    def started(self, label: str) -> None:
        self.running[label] = None
        self._update(0)

    def finished(self, label: str, status: str, reason: str) -> None:
        self.running.pop(label, None)
        self._update(1)
        if status not in SUCCESS:
            self.display.console.print(plain(f"{label}: {status}. {reason}"), style="red")

    def _update(self, advance: int) -> None:
        models = dict.fromkeys(label.split()[0] for label in list(self.running))
        self.display.update(self.bar, advance=advance, running=", ".join(models))


@contextmanager
def showing_progress() -> Iterator[Progress]:
    out = console(stderr=True)
    if not out.is_terminal:
        yield Log()
        return
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[running]}", style="dim", markup=False),
    )
    with bars.Progress(*columns, console=out, transient=True, refresh_per_second=4) as display:
        yield Bar(display)
