"""From the user's choice of models to the rows of a leaderboard."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from wqbench.core.errors import ContractError, InputError
from wqbench.core.model import Classifier, Forecaster, Model
from wqbench.core.notation import Choice, parse, split
from wqbench.fingerprint.keys import digest
from wqbench.fingerprint.sources import is_outside
from wqbench.plugins.faults import located, require_methods
from wqbench.plugins.loose import class_in_file, names_a_file
from wqbench.plugins.parameters import build, parameters_of, settings_of
from wqbench.plugins.registry import BUILT_IN, Plugin, Registry
from wqbench.plugins.rehearsal import FATAL, rehearse

ModelChoice = str | type[Model[Any]] | Model[Any]
BASES = {"forecasting": Forecaster, "classification": Classifier}


@dataclass(frozen=True)
class Entry:
    """A row: an unfitted model, or else the `problem` that kept it from being made.

    With `tune(...)` there are `candidates`, each with its tuned values. `model` is the first.
    """

    name: str
    model: Model[Any] | None = None
    problem: str | None = None
    candidates: tuple[tuple[dict[str, str], Model[Any]], ...] = ()


class _Order(NamedTuple):
    """How to make an entry. That runs a plugin's code, which is `outside` unless it is built in."""

    name: str
    make: Callable[[], Entry]
    outside: bool


def choose(
    models: ModelChoice | Iterable[ModelChoice], registry: Registry, task: str
) -> list[Entry]:
    """Resolve names, `all`, sweeps, `file.py:Class`, classes and instances."""
    orders = [order for item in flatten(models) for order in _orders(item, registry, task)]
    outside = [order for order in orders if order.outside]
    actions = [partial(_make_with_upstream, order) for order in outside]
    endings = dict(zip(outside, rehearse(actions, registry.patience), strict=True))
    entries: dict[str, Entry] = {}
    for order in orders:
        ending = endings.get(order)
        entry = Entry(order.name, problem=FATAL.format(ending)) if ending else order.make()
        earlier = entries.setdefault(entry.name, entry)
        if earlier is not entry and digest(earlier.model) != digest(entry.model):
            raise InputError(f"Two different models are named '{entry.name}'. Rename one.")
    return list(entries.values())


def _make_with_upstream(order: _Order) -> None:
    if model := order.make().model:
        model.builds_on()


def flatten(models: ModelChoice | Iterable[ModelChoice]) -> list[ModelChoice]:
    items = [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
    return [part for item in items for part in (split(item) if isinstance(item, str) else [item])]


def _orders(item: ModelChoice, registry: Registry, task: str) -> Iterator[_Order]:
    if not isinstance(item, str):
        # An instance has been constructed already.
        unmade = isinstance(item, type) and is_outside(item.__module__)
        yield _Order(_shown(item), partial(_from_object, item, task), unmade)
    elif item.lower() == "all":
        for plugin in (*registry.of("model", task), *registry.of("package")):
            if plugin.spec.opt_in:
                continue
            if plugin.kind == "model" and registry.find("model", plugin.spec.name, task) is plugin:
                yield _from_plugin(plugin, {})
            else:
                broken = partial(Entry, plugin.label, problem=plugin.problem)
                yield _Order(plugin.label, broken, outside=False)
    else:
        for choice in parse(item).sweep():
            if names_a_file(choice.name):
                name = str(Choice(choice.name.rpartition(":")[2], choice.settings))
                yield _Order(name, partial(_from_file, choice, task), outside=True)
            else:
                yield _from_plugin(registry.find("model", choice.name, task), choice.settings)


def _from_plugin(plugin: Plugin, settings: dict[str, str]) -> _Order:
    choice = Choice(plugin.spec.name, settings)
    outside = plugin.package != BUILT_IN and not plugin.problem
    return _Order(str(choice), partial(_built, plugin.load, choice), outside)


def _from_file(choice: Choice, task: str) -> Entry:
    named = Choice(choice.name.rpartition(":")[2], choice.settings)
    try:
        cls = class_in_file(choice.name)
    except ContractError as error:
        return Entry(str(named), problem=str(error))
    _require_base(cls, task)
    return _built(lambda: cls, named)


def _built(load: Callable[[], type], choice: Choice) -> Entry:
    """A wrong parameter is bad input. Any other trouble makes a broken row."""
    try:
        cls: type[Model[Any]] = load()
        candidates = tuple(
            (
                {key: each.settings[key] for key in choice.tuned},
                build(cls, each.name, each.settings),
            )
            for each in choice.candidates()
        )
        return Entry(str(choice), candidates[0][1], candidates=candidates if choice.tuned else ())
    except (Exception, SystemExit) as error:
        if choice.settings and isinstance(error, InputError):
            raise
        return Entry(str(choice), problem=located(error))


def _from_object(item: Any, task: str) -> Entry:
    cls = item if isinstance(item, type) else type(item)
    _require_base(cls, task)
    defaults = parameters_of(cls)
    try:
        require_methods(cls)
        model = build(cls, cls.__name__, {}) if item is cls else item
        changed = {k: v for k, v in settings_of(model).items() if v is not defaults[k].default}
    except ContractError as error:
        raise InputError(str(error)) from None
    shown = {k: _shown(v) for k, v in changed.items()}
    shown = {k: text for k, text in shown.items() if text != str(defaults[k].default)}
    return Entry(str(Choice(cls.__name__, shown)), model)


def _shown(value: object) -> str:
    """A function goes by its name, since its text holds an address that changes."""
    return getattr(value, "__name__", None) or " ".join(str(value).split())


def _require_base(cls: type, task: str) -> None:
    base = BASES[task]
    if not issubclass(cls, base):
        raise InputError(f"For {task}, {cls.__name__} must subclass wqbench.{base.__name__}.")
