"""From the user's choice of models to the rows of a leaderboard."""

import importlib.util
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wqbench.core.model import Classifier, Forecaster, Model
from wqbench.core.training import derive_seed
from wqbench.errors import ContractError, InputError, describe, suggest
from wqbench.plugins.parameters import build, parameters_of, settings_of
from wqbench.plugins.registry import Plugin, Registry
from wqbench.plugins.syntax import Choice, parse, split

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
            if earlier.model and entry.model and type(earlier.model) is not type(entry.model):
                raise InputError(f"Two different models are named '{entry.name}'. Rename one.")
    return list(entries.values())


def flatten(models: ModelChoice | Iterable[ModelChoice]) -> list[ModelChoice]:
    items = [models] if isinstance(models, str | type | Model) else models
    return [part for item in items for part in (split(item) if isinstance(item, str) else [item])]


def _entries(item: ModelChoice, registry: Registry, task: str) -> Iterator[Entry]:
    if not isinstance(item, str):
        yield _from_object(item, task)
    elif item.lower() == "all":
        for plugin in (*registry.of("model", task), *registry.of("package")):
            if plugin.problem:
                yield Entry(f"{plugin.spec.name} ({plugin.package})", problem=plugin.problem)
            elif not plugin.spec.opt_in:
                yield _from_plugin(plugin, {})
    else:
        for choice in parse(item).sweep():
            if ".py:" in choice.name or choice.name.endswith(".py"):
                yield _from_file(choice, task)
            else:
                yield _from_plugin(registry.find("model", choice.name, task), choice.settings)


def _from_plugin(plugin: Plugin, settings: dict[str, str]) -> Entry:
    name = str(Choice(plugin.spec.name, settings))
    try:
        return Entry(name, build(plugin.load(), plugin.spec.name, settings))
    except (Exception, SystemExit) as error:
        if settings and isinstance(error, InputError):
            raise
        return Entry(name, problem=describe(error))


def _from_file(choice: Choice, task: str) -> Entry:
    cls = class_in_file(choice.name)
    _require_base(cls, task)
    name = str(Choice(cls.__name__, choice.settings))
    return Entry(name, build(cls, cls.__name__, choice.settings))


def _from_object(item: Any, task: str) -> Entry:
    cls = item if isinstance(item, type) else type(item)
    _require_base(cls, task)
    model = build(cls, cls.__name__, {}) if item is cls else item
    defaults = parameters_of(cls)
    try:
        changed = {k: v for k, v in settings_of(model).items() if v is not defaults[k].default}
    except ContractError as error:
        raise InputError(str(error)) from None
    shown = {k: " ".join(str(v).split()) for k, v in changed.items()}
    shown = {k: text for k, text in shown.items() if text != str(defaults[k].default)}
    return Entry(str(Choice(cls.__name__, shown)), model)


def _require_base(cls: type, task: str) -> None:
    base = BASES[task]
    if not issubclass(cls, base):
        raise InputError(f"For {task}, {cls.__name__} must subclass wqbench.{base.__name__}.")
    if missing := sorted(cls.__abstractmethods__):
        raise InputError(f"{cls.__name__} must define {' and '.join(missing)}.")


def class_in_file(reference: str) -> type:
    """Run `path/to/file.py` of `path/to/file.py:Class` afresh, and return the class."""
    filename, found, name = reference.rpartition(".py:")
    path = Path(f"{filename}.py").expanduser().resolve()
    if not found:
        raise InputError(f"Name the class too: {reference}:ClassName.")
    if not path.is_file():
        raise InputError(f"There is no file {filename}.py.")
    spec = importlib.util.spec_from_file_location(f"_{path.stem}_{derive_seed(path)}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Compiled here because cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{filename}.py failed to import: {describe(error)}") from error
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        raise InputError(f"{filename}.py has no class '{name}'. {suggest(name, classes)}")
    return classes[name]
