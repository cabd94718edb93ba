"""The plugins that were discovered: finding one by its name, and loading its class."""

import pkgutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from wqbench.core.errors import ContractError, InputError, suggest
from wqbench.fingerprint.sources import built_in_packages
from wqbench.plugins.faults import located, require_methods
from wqbench.plugins.rehearsal import FATAL, PATIENCE, rehearse
from wqbench.plugins.specs import Spec

Kind = Literal["model", "dataset", "metric", "package"]
KINDS: tuple[Kind, ...] = ("model", "dataset", "metric")
BUILT_IN = "wqbench"


@dataclass(frozen=True)
class Plugin:
    """A spec and its origin. The kind `package` stands for an entry point that did not load."""

    kind: Kind
    spec: Spec
    package: str
    problem: str | None = None

    @property
    def label(self) -> str:
        """Tells it from another of the same name."""
        return f"{self.spec.name} ({self.package})"

    def load(self) -> type:
        """Import the class, or raise `ContractError` with the reason why it is broken."""
        import wqbench

        if self.problem:
            raise ContractError(self.problem)
        try:
            with redirect_stdout(sys.stderr):  # what a plugin prints must not end up in JSON
                found = pkgutil.resolve_name(self.spec.path)
        except (Exception, SystemExit) as error:
            raise ContractError(f"{self.spec.path} failed to import: {located(error)}") from error
        model = "Forecaster" if self.spec.task == "forecasting" else "Classifier"
        base = model if self.kind == "model" else self.kind.title()
        bases = (wqbench.Dataset, wqbench.Suite) if base == "Dataset" else getattr(wqbench, base)
        if not (isinstance(found, type) and issubclass(found, bases)):
            raise ContractError(f"{self.spec.path} must be a subclass of wqbench.{base}")
        require_methods(found)
        return found

    def verified(self) -> "Plugin":
        """This plugin, marked as broken if its class does not import."""
        try:
            self.load()
        except ContractError as error:
            return replace(self, problem=str(error))
        return self


@dataclass(frozen=True)
class Registry:
    """`patience` is how long outside code may take to load, or None to load it unrehearsed."""

    plugins: tuple[Plugin, ...]
    patience: float | None = PATIENCE
    _endings: dict[Plugin, str | None] = field(default_factory=dict)

    def rehearsed(self, plugins: Sequence[Plugin]) -> list[Plugin]:
        """The plugins, of which those that crash or hang as they are made are marked as broken."""
        outside = [p for p in plugins if p.package != BUILT_IN and not p.problem]
        if untried := [plugin for plugin in outside if plugin not in self._endings]:
            actions = [partial(_construct, plugin) for plugin in untried]
            self._endings.update(zip(untried, rehearse(actions, self.patience), strict=True))
        fatal = {id(p): FATAL.format(end) for p in outside if (end := self._endings[p])}
        return [replace(p, problem=fatal.get(id(p), p.problem)) for p in plugins]

    def of(self, kind: Kind, task: str | None = None) -> list[Plugin]:
        return [p for p in self.plugins if p.kind == kind and task in (None, p.spec.task)]

    def find(self, kind: Kind, name: str, task: str | None = None) -> Plugin:
        """The plugin of that name, in any letter case. Raises `InputError` with a suggestion."""
        candidates = self.of(kind, task)
        for plugin in sorted(candidates, key=lambda plugin: plugin.problem is not None):
            if plugin.spec.name.lower() == name.lower():
                return plugin
        for other in self.of(kind):
            if other.spec.name.lower() == name.lower():
                raise InputError(f"The {kind} '{name}' is for {other.spec.task}, not for {task}.")
        for broken in self.of("package"):  # an entry point is commonly named after its plugin
            if broken.spec.name.lower() == name.lower():
                return broken
        advice = suggest(name, (plugin.spec.name for plugin in candidates))
        raise InputError(f"No {kind} is named '{name}'. {advice}{self.broken_packages()}")

    def broken_packages(self) -> str:
        """A line for each, since a name that is not found may be among theirs."""
        return "".join(f"\n{p.package} is broken: {p.problem}" for p in self.of("package"))


def _construct(plugin: Plugin) -> None:
    plugin.load()()


def owner_of(plugins: Iterable[object]) -> str:
    """Names the classes among these that are not built in."""
    classes = [(type(plugin).__module__, type(plugin).__qualname__) for plugin in plugins]
    outside = (c for c in classes if c[0].partition(".")[0] not in built_in_packages())
    return " ".join(map(":".join, outside))
