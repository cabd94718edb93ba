"""From the user's choice of models to the rows of a leaderboard."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from wqbench.core.errors import ContractError, InputError
from wqbench.core.model import Classifier, Forecaster, Model
from wqbench.core.notation import Choice, parse, split
from wqbench.fingerprint.keys import digest
from wqbench.plugins.faults import located, require_methods
from wqbench.plugins.loose import class_in_file, names_a_file
from wqbench.plugins.parameters import build, parameters_of, settings_of
from wqbench.plugins.registry import Plugin, Registry

ModelChoice = str | type[Model[Any]] | Model[Any]
BASES = {"forecasting": Forecaster, "classification": Classifier}


@dataclass(frozen=True)
class Entry:
    """A row: an unfitted model, or else the `problem` that kept it from being made."""

    name: str
    model: Model[Any] | None = None
    problem: str | None = None


def choose(
    models: ModelChoice | Iterable[ModelChoice], registry: Registry, task: str
) -> list[Entry]:
    """Resolve names, `all`, sweeps, `file.py:Class`, classes and instances."""
    entries: dict[str, Entry] = {}
    for item in flatten(models):
        for entry in _entries(item, registry, task):
            earlier = entries.setdefault(entry.name, entry)
            if earlier is not entry and digest(earlier.model) != digest(entry.model):
                raise InputError(f"Two different models are named '{entry.name}'. Rename one.")
    return list(entries.values())


def flatten(models: ModelChoice | Iterable[ModelChoice]) -> list[ModelChoice]:
    items = [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
    return [part for item in items for part in (split(item) if isinstance(item, str) else [item])]


def _entries(item: ModelChoice, registry: Registry, task: str) -> Iterator[Entry]:
    if not isinstance(item, str):
        yield _from_object(item, task)
    elif item.lower() == "all":
        for plugin in (*registry.of("model", task), *registry.of("package")):
            if plugin.spec.opt_in:
                continue
            if plugin.kind == "model" and registry.find("model", plugin.spec.name, task) is plugin:
                yield _from_plugin(plugin, {})
            else:
                yield Entry(plugin.label, problem=plugin.problem)
    else:
        for choice in parse(item).sweep():
            if names_a_file(choice.name):
                yield _from_file(choice, task)
            else:
                yield _from_plugin(registry.find("model", choice.name, task), choice.settings)


def _from_plugin(plugin: Plugin, settings: dict[str, str]) -> Entry:
    return _built(plugin.load, Choice(plugin.spec.name, settings))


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
        return Entry(str(choice), build(load(), choice.name, choice.settings))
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
