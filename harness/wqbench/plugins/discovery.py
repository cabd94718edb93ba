"""Discovery of installed plugins. One that is broken becomes a placeholder with its reason."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from itertools import chain
from typing import get_args

import pluggy

from wqbench.core.errors import ContractError, suggest
from wqbench.plugins.faults import located
from wqbench.plugins.registry import BUILT_IN, KINDS, Plugin, Registry
from wqbench.plugins.rehearsal import PATIENCE, rehearse
from wqbench.plugins.screening import looks_broken
from wqbench.plugins.specs import API_VERSION, Hooks, Spec, TaskName

HOOKS = {f"wqbench_{kind}s": kind for kind in KINDS}
NAME = re.compile(r"(?!(all|oracle)$)\w[\w.+-]*", re.IGNORECASE)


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
