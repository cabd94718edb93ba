"""The base class of suites: fixed sets of datasets that are ranked together."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar


class Suite(ABC):
    """Register it like a dataset. Then `--dataset NAME` runs all of its datasets."""

    version: ClassVar[int] = 1
    """Raise it whenever a dataset is added, removed or read differently."""

    protocol: ClassVar[str] = "suite"
    """The protocol that it runs under, unless the user names another."""

    @abstractmethod
    def datasets(self) -> Sequence[str]:
        """Each as `--dataset` takes it."""
