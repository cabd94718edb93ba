"""What a model's code remembers outside the model: in modules, classes, closures and caches.

A copy of the model shares all that with the original, so it has to be put back by hand.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from operator import is_
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from wqbench.fingerprint.keys import CACHED_FUNCTION
from wqbench.fingerprint.sources import is_library

PLAIN = (str, bytes, int, float, np.generic, np.ndarray, type(None))
UNSET = object()

Undo = Callable[[], None]


class Memory:
    """The present state of all that the model's own code can reach. Libraries are left out."""

    def __init__(self, model: object) -> None:
        self._undo: list[Undo] = []
        seen, waiting = {}, [model]
        while waiting:
            thing = waiting.pop()
            if not isinstance(thing, PLAIN) and id(thing) not in seen:
                seen[id(thing)] = thing
                waiting.extend(self._save(thing))

    def restore(self) -> None:
        for undo in self._undo:
            undo()

    def _save(self, thing: Any) -> list[Any]:
        """Note how to put the thing back, and return what it leads to."""
        match thing:
            case dict():
                self._undo.append(partial(_refill_dict, thing, list(thing.items())))
                return list(thing.values())
            case list() | deque() | set():
                self._undo.append(partial(_refill, thing, list(thing)))
                return list(thing)
            case tuple():
                return list(thing)
            case MethodType():
                return [thing.__func__, thing.__self__]
            case staticmethod() | classmethod():
                return [thing.__func__]
            case property():
                return [thing.fget]
            case partial():
                return [thing.func, thing.args, thing.keywords]
            case np.random.Generator():
                bits = thing.bit_generator
                self._undo.append(partial(setattr, bits, "state", bits.state))
            case np.random.RandomState():
                self._undo.append(partial(thing.set_state, thing.get_state()))
            case CellType() if thing != CellType():
                self._undo.append(partial(setattr, thing, "cell_contents", thing.cell_contents))
                return [thing.cell_contents]
            case FunctionType() if _is_own(thing.__module__):
                inner = [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
                return inner + self._save_globals(thing)
            case CACHED_FUNCTION() if _is_own(thing.__module__):
                self._undo.append(partial(_clear_if_grown, thing, thing.cache_info().misses))
                return [thing.__wrapped__]
            case type() if _is_own(thing.__module__):
                self._undo.append(partial(_reset_class, thing, dict(vars(thing))))
                return [*thing.__bases__, *_without_dunders(vars(thing))]
            case ModuleType() if _is_own(thing.__name__):
                self._undo.append(partial(_refill_module, thing, dict(vars(thing))))
                return _without_dunders(vars(thing))
            case _ if isinstance(thing, SimpleNamespace) or _is_own(type(thing).__module__):
                return [type(thing), getattr(thing, "__dict__", None)]
        return []

    def _save_globals(self, function: FunctionType) -> list[Any]:
        """Only the names that it uses, since its module may be a whole notebook."""
        scope = function.__globals__
        if not _is_own(scope.get("__name__")):  # a library's decorator
            return []
        used = {name: scope.get(name, UNSET) for name in _names_in(function.__code__)}
        self._undo.append(partial(_rebind, scope, used))
        imported_within = (sys.modules.get(name) for name in used if name != "__main__")
        return [*used.values(), *imported_within]


def _is_own(module: str | None) -> bool:
    package = str(module).partition(".")[0]
    return package != "wqbench" and not is_library(package)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _without_dunders(scope: Any) -> list[Any]:
    """Python's own entries lead into the interpreter. Methods such as `__call__` are kept."""
    return [
        value
        for name, value in scope.items()
        if not name.startswith("__") or isinstance(value, FunctionType)
    ]


def _refill_dict(mapping: dict[Any, Any], items: list[tuple[Any, Any]]) -> None:
    if len(mapping) != len(items) or any(mapping.get(k, UNSET) is not v for k, v in items):
        mapping.clear()
        for key, value in items:
            mapping[key] = value


def _refill(collection: list[Any] | deque[Any] | set[Any], items: list[Any]) -> None:
    if len(collection) != len(items) or not all(map(is_, collection, items)):
        collection.clear()
        if isinstance(collection, set):
            collection.update(items)
        else:
            collection.extend(items)


def _rebind(scope: dict[str, Any], values: dict[str, Any]) -> None:
    for name, value in values.items():
        if value is UNSET:
            scope.pop(name, None)
        else:
            scope[name] = value


def _refill_module(module: ModuleType, values: dict[str, Any]) -> None:
    """A submodule that was imported since stays, because Python would not bind it again."""
    scope = vars(module)
    added = {name: UNSET for name, value in scope.items() if not isinstance(value, ModuleType)}
    _rebind(scope, added | values)


def _reset_class(cls: type, attributes: dict[str, Any]) -> None:
    for name in vars(cls).keys() - attributes.keys():
        delattr(cls, name)
    for name, value in attributes.items():
        if vars(cls).get(name, UNSET) is not value:
            setattr(cls, name, value)


def _clear_if_grown(function: Any, misses: int) -> None:
    if function.cache_info().misses != misses:
        function.cache_clear()
