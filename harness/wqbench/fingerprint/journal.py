"""What each outside plugin has read and made in this process.

Code reads a thing once and remembers it: in an imported module, a cached function or a global.
So a job depends on what earlier jobs of the process read, and an outdated memory has to go.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from wqbench.fingerprint.reads import Reads, state_of


@dataclass
class Journal:
    reads: Reads = field(default_factory=dict)
    made: set[str] = field(default_factory=set)
    """The files and variables that it wrote. Reading them back depends on nothing."""
    outputs: set[str] = field(default_factory=set)
    """Files that it names and that changed while it ran, as a log does."""
    modules: set[str] = field(default_factory=set)
    """Outside modules that it was the first to import."""
    cached_functions: WeakKeyDictionary[Any, int] = field(default_factory=WeakKeyDictionary)
    """How often each had really run when the plugin last stopped."""
    _changes_seen: Reads = field(default_factory=dict)

    def has_made(self, path: Path) -> bool:
        whole = path.absolute()
        return any(f"file {part}" in self.made for part in (whole, *whole.parents))

    @contextmanager
    def using(self, cached_functions: Sequence[Any]) -> Iterator[None]:
        """Empty those that ran while it was not watched, as in a constructor."""
        for function in cached_functions:
            if function.cache_info().misses != self.cached_functions.get(function):
                function.cache_clear()
        try:
            yield
        finally:
            self.cached_functions.update({f: f.cache_info().misses for f in cached_functions})

    def forget_if_outdated(self) -> None:
        """If somebody has changed what it read, have it import and load everything anew."""
        changes = self._changes()
        if changes.items() - self._changes_seen.items():
            for function in self.cached_functions:
                function.cache_clear()
            while self.modules:
                _unimport(self.modules.pop())
        self._changes_seen = changes

    def unchanged_reads(self) -> Reads:
        return {item: state for item, state in self.reads.items() if state == state_of(item)}

    def _changes(self) -> Reads:
        now = {item: state_of(item) for item in self.reads if not self._is_own(item)}
        return {item: state for item, state in now.items() if state != self.reads[item]}

    def _is_own(self, item: str) -> bool:
        kind, _, name = item.partition(" ")
        return self.has_made(Path(name)) if kind in ("file", "folder") else item in self.made


_journals: dict[str, Journal] = {}


def journal_of(owner: str) -> Journal:
    """`owner` is `module:Class`, or several of those with spaces between."""
    return _journals.setdefault(owner, Journal())


def neighbours_of(owner: str) -> list[Journal]:
    """Those of other plugins whose memories it may share. In a worker there are none."""
    return [
        journal
        for other, journal in _journals.items()
        if other != owner and (journal.modules or _packages(other) & _packages(owner))
    ]


def imported_under_watch(module: str) -> bool:
    return any(module in journal.modules for journal in _journals.values())


def _packages(owner: str) -> set[str]:
    return {name.partition(":")[0].partition(".")[0] for name in owner.split()}


def _unimport(name: str) -> None:
    module = sys.modules.pop(name, None)
    parent, _, child = name.rpartition(".")
    if module and getattr(sys.modules.get(parent), child, None) is module:
        delattr(sys.modules[parent], child)  # or `from parent import child` would still find it
