"""Discovery of installed plugins. One that is broken becomes a placeholder with its reason."""

import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from typing import Literal

import pluggy

from wqbench.errors import ContractError, InputError, describe, suggest
from wqbench.plugins.specs import API_VERSION, Hooks, Spec

Kind = Literal["model", "dataset", "metric", "package"]
KINDS: tuple[Kind, ...] = ("model", "dataset", "metric")


@dataclass(frozen=True)
class Plugin:
    """A spec and its origin. The kind `package` stands for an entry point that did not load."""

    kind: Kind
    spec: Spec
    package: str
    problem: str | None = None

    def load(self) -> type:
        """Import the class, or raise `ContractError` with the reason why it is broken."""
        import wqbench

        if self.problem:
            raise ContractError(self.problem)
        try:
            found = pkgutil.resolve_name(self.spec.path)
        except (Exception, SystemExit) as error:
            raise ContractError(f"{self.spec.path} failed to import: {describe(error)}") from error
        model = "Forecaster" if self.spec.task == "forecasting" else "Classifier"
        base = model if self.kind == "model" else self.kind.title()
        if not (isinstance(found, type) and issubclass(found, getattr(wqbench, base))):
            raise ContractError(f"{self.spec.path} must be a subclass of wqbench.{base}")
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
    plugins: tuple[Plugin, ...]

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
        advice = suggest(name, (plugin.spec.name for plugin in candidates))
        for broken in self.of("package"):
            advice += f" The plugin '{broken.spec.name}' is broken: {broken.problem}."
        raise InputError(f"No {kind} is named '{name}'. {advice}")


def discover() -> Registry:
    """Load the `wqbench` entry points. On a clash of names the built-in, else the first, wins."""
    points = sorted(
        entry_points(group="wqbench"), key=lambda p: (_package(p) != "wqbench", _package(p), p.name)
    )
    owners: dict[tuple[str, str, str], str] = {}
    plugins = []
    for plugin in (plugin for point in points for plugin in _offered_by(point)):
        identity = (plugin.kind, plugin.spec.task, plugin.spec.name.lower())
        if not plugin.problem and identity in owners:
            plugin = replace(plugin, problem=f"{owners[identity]} already has this name")
        elif not plugin.problem:
            owners[identity] = plugin.package
        plugins.append(plugin)
    return Registry(tuple(plugins))


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.name


def _offered_by(point: EntryPoint) -> list[Plugin]:
    # pluggy's own loader stops at the first error and drops a repeated name without a word.
    try:
        manager = pluggy.PluginManager("wqbench")
        manager.add_hookspecs(Hooks)
        manager.register(point.load(), point.name)
        manager.check_pending()
        return list(_collect(manager, _package(point)))
    except (Exception, SystemExit) as error:
        return [Plugin("package", Spec(point.name, point.value), _package(point), describe(error))]


def _collect(manager: pluggy.PluginManager, package: str) -> Iterator[Plugin]:
    for kind in KINDS:
        for specs in getattr(manager.hook, f"wqbench_{kind}s")():
            for spec in specs:
                if not isinstance(spec, Spec):
                    raise ContractError(f"wqbench_{kind}s must return a list of wqbench.Spec")
                mismatch = f"it targets plugin API {spec.api_version}, and this is {API_VERSION}"
                problem = None if spec.api_version == API_VERSION else mismatch
                yield Plugin(kind, spec, package, problem)
