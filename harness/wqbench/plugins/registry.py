"""Discovery of installed plugins. One that is broken becomes a placeholder with its reason."""

import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from itertools import chain
from typing import Literal, get_args

import pluggy

from wqbench.core.errors import ContractError, InputError, suggest
from wqbench.fingerprint.sources import built_in_packages
from wqbench.plugins.faults import located, require_methods
from wqbench.plugins.rehearsal import FATAL, PATIENCE, rehearse
from wqbench.plugins.screening import looks_broken
from wqbench.plugins.specs import API_VERSION, Hooks, Spec, TaskName

Kind = Literal["model", "dataset", "metric", "package"]
KINDS: tuple[Kind, ...] = ("model", "dataset", "metric")
HOOKS = {f"wqbench_{kind}s": kind for kind in KINDS}
BUILT_IN = "wqbench"
NAME = re.compile(r"(?!(all|oracle)$)\w[\w.+-]*", re.IGNORECASE)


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


def discover(patience: float | None = PATIENCE) -> Registry:
    """Load the `wqbench` entry points. On a clash of names the built-in, else the first, wins."""
    points = sorted(
        entry_points(group="wqbench"), key=lambda p: (_package(p) != BUILT_IN, _package(p), p.name)
    )
    unseen = [p for p in points if _package(p) != BUILT_IN and p.module not in sys.modules]
    # An entry point is sent as its parts, because its distribution cannot be pickled.
    actions = [partial(_try_entry_point, point.name, point.value) for point in unseen]
    endings = dict(zip(unseen, rehearse(actions, patience), strict=True))
    offers = [
        [_broken(point, f"it {ending}")] if (ending := endings.get(point)) else _offered_by(point)
        for point in points
    ]
    owners: dict[tuple[str, str, str], str] = {}
    plugins = []
    for plugin in chain.from_iterable(offers):
        identity = (plugin.kind, plugin.spec.task, plugin.spec.name.lower())
        if not plugin.problem and identity in owners:
            plugin = replace(plugin, problem=f"{owners[identity]} already has this name")
        elif not plugin.problem:
            owners[identity] = plugin.package
        plugins.append(plugin)
    return Registry(tuple(plugins), patience)


def built_in() -> Registry:
    """Only wqbench's own plugins, which are found without running anyone else's code."""
    points = (point for point in entry_points(group="wqbench") if _package(point) == BUILT_IN)
    return Registry(tuple(chain.from_iterable(map(_offered_by, points))))


def owner_of(plugins: Iterable[object]) -> str:
    """Names the classes among these that are not built in."""
    classes = [(type(plugin).__module__, type(plugin).__qualname__) for plugin in plugins]
    outside = (c for c in classes if c[0].partition(".")[0] not in built_in_packages())
    return " ".join(map(":".join, outside))


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.name


def _offered_by(point: EntryPoint) -> list[Plugin]:
    # pluggy's own loader stops at the first error and drops a repeated name without a word.
    manager = pluggy.PluginManager("wqbench")
    manager.add_hookspecs(Hooks)
    try:
        with redirect_stdout(sys.stderr):
            manager.register(module := point.load(), point.name)
            _require_hooks(manager, module)
            return [_screened(plugin) for plugin in _collect(manager, _package(point))]
    except (Exception, SystemExit) as error:
        return [_broken(point, located(error))]


def _try_entry_point(name: str, value: str) -> None:
    _offered_by(EntryPoint(name, value, "wqbench"))


def _broken(point: EntryPoint, reason: str) -> Plugin:
    problem = f'its entry point {point.name} = "{point.value}" failed: {reason}'
    return Plugin("package", Spec(point.name, point.value), _package(point), problem)


def _require_hooks(manager: pluggy.PluginManager, module: object) -> None:
    marked = {name for name, hook in vars(manager.hook).items() if hook.get_hookimpls()}
    if unknown := sorted(marked - HOOKS.keys()):
        raise ContractError(f"'{unknown[0]}' is an unknown hook. {suggest(unknown[0], HOOKS)}")
    defined = {name for name in HOOKS if callable(getattr(module, name, None))}
    if unmarked := sorted(defined - marked):
        raise ContractError(f"Put @wqbench.hookimpl above {unmarked[0]}.")
    if not marked:
        raise ContractError("It must name a module with a function marked @wqbench.hookimpl.")


def _collect(manager: pluggy.PluginManager, package: str) -> Iterator[Plugin]:
    for name, kind in HOOKS.items():
        if not (hook := getattr(manager.hook, name)).get_hookimpls():
            continue
        [specs] = hook() or [None]  # pluggy drops a None
        for spec in specs if isinstance(specs, Iterable) else [None]:
            if not (isinstance(spec, Spec) and isinstance(spec.name, str)):
                raise ContractError(f"{name} must return a list of wqbench.Spec.")
            yield Plugin(kind, replace(spec, summary=str(spec.summary)), package, _fault(spec))


def _fault(spec: Spec) -> str | None:
    if spec.api_version != API_VERSION:
        return f"it targets plugin API version {spec.api_version}, and this is {API_VERSION}"
    if spec.task not in get_args(TaskName):
        return f"its task must be {' or '.join(get_args(TaskName))}"
    if not isinstance(spec.path, str):
        return 'its path must be text, such as "package.module:Class"'
    if not NAME.fullmatch(spec.name):
        return "its name must be letters, digits and hyphens, and neither 'all' nor 'oracle'"
    return None


def _screened(plugin: Plugin) -> Plugin:
    """Importing every class would take seconds, so only one that looks broken is tried."""
    if plugin.problem or plugin.package == BUILT_IN:
        return plugin
    return plugin.verified() if looks_broken(plugin.spec.path.partition(":")[0]) else plugin
