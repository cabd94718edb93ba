"""Cache keys: a hash of everything that shapes a result, data and code alike."""

import dis
import functools
import hashlib
import sys
from collections.abc import Iterator, Mapping
from importlib.metadata import entry_points
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from wqbench.jobs.sources import is_library, library_version, module_fingerprint

PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic, pd.Timestamp, pd.Timedelta)
BOOKKEEPING = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "_abc_impl"}
BOOKKEEPING |= {"__slotnames__", "__abstractmethods__", "__annotations__", "__orig_bases__"}
BOOKKEEPING |= {"__dataclass_fields__", "__dataclass_params__", "__parameters__", "__repr__"}


def digest(*things: object) -> str:
    """Equal for equal content, in any process. Classes and functions count by their code."""
    hashed = hashlib.sha256()
    for part in _Describer().parts(things):
        data = part.encode() if isinstance(part, str) else part
        hashed.update(b"%d:" % len(data) + data)
    return hashed.hexdigest()[:32]


def is_loose(module: str) -> bool:
    """Whether a module is a script, a notebook or a file of ideas, and not part of a plugin."""
    package = module.partition(".")[0]
    if package in _plugin_packages(tuple(sys.path)):
        return False
    loaded = sys.modules.get(package)
    return package == "__main__" or not _installed(package, loaded)


def _installed(package: str, loaded: ModuleType | None) -> bool:
    filename = getattr(loaded, "__file__", None) or ""
    in_place = "site-packages" in filename or "dist-packages" in filename
    return package in sys.stdlib_module_names or in_place


@functools.cache
def _plugin_packages(_path: tuple[str, ...]) -> set[str]:
    return {"wqbench", *(point.module.partition(".")[0] for point in entry_points(group="wqbench"))}


class _Describer:
    """Plugins count by their modules' source, and loose code by just the objects that it uses.

    So editing one class in a file or a notebook leaves the results of its neighbours valid.
    """

    def __init__(self) -> None:
        self.seen: dict[int, object] = {}
        self.modules: set[str] = set()

    def parts(self, thing: Any) -> Iterator[str | bytes]:
        if isinstance(thing, PLAIN):
            yield repr(thing)
        elif isinstance(thing, np.ndarray) and thing.dtype != object:
            yield from (f"{thing.dtype}{thing.shape}", thing.tobytes())
        elif isinstance(thing, tuple | list):
            yield f"{len(thing)} items"
            for item in thing:
                yield from self.parts(item)
        elif isinstance(thing, Mapping):
            yield from self.parts(list(thing.items()))
        elif isinstance(thing, set | frozenset):
            yield from sorted(map(digest, thing))
        elif isinstance(thing, CodeType):
            yield from self.parts([thing.co_code, thing.co_consts, thing.co_names])
        elif isinstance(thing, type | FunctionType | ModuleType):
            yield from self._code(thing)
        elif id(thing) not in self.seen:
            self.seen[id(thing)] = thing
            yield from self.parts(_contents(thing))
            del self.seen[id(thing)]

    def _code(self, thing: Any) -> Iterator[str | bytes]:
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or "builtins"
        yield getattr(thing, "__qualname__", module)
        if isinstance(thing, ModuleType) or not is_loose(module):
            yield from self._module(module)
        if isinstance(thing, ModuleType) or id(thing) in self.seen:
            return
        self.seen[id(thing)] = thing
        if isinstance(thing, type) and is_loose(module):
            own = {key: value for key, value in vars(thing).items() if key not in BOOKKEEPING}
            yield from self.parts([thing.__bases__, sorted(own.items())])
        elif isinstance(thing, FunctionType) and is_loose(module):
            names, imports = _uses(thing.__code__)
            used = {name: thing.__globals__[name] for name in names if name in thing.__globals__}
            enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
            yield from self.parts([thing.__code__, thing.__defaults__, thing.__kwdefaults__])
            yield from self.parts([used, enclosed])
            for imported in imports:
                yield from self._module(imported)

    def _module(self, module: str) -> Iterator[str]:
        if module not in self.modules:
            self.modules.add(module)
            yield from _fingerprint(module)


def _fingerprint(module: str) -> list[str]:
    package = module.partition(".")[0]
    if package not in _plugin_packages(tuple(sys.path)) and is_library(package):
        return [library_version(package)]
    return module_fingerprint(module)


def _contents(thing: Any) -> object:
    """What an object is made of, as plainer objects."""
    if isinstance(thing, staticmethod | classmethod | MethodType):
        return thing.__func__
    if isinstance(thing, property):
        return thing.fget
    if isinstance(thing, functools.cached_property):
        return thing.func
    if isinstance(thing, pd.DataFrame | pd.Series):
        return thing.to_csv()
    if hasattr(thing, "__wrapped__"):
        return thing.__wrapped__
    if hasattr(thing, "__dataclass_fields__") or hasattr(thing, "__pydantic_fields__"):
        return [type(thing), vars(thing)]
    if is_loose(type(thing).__module__) and hasattr(thing, "__dict__"):
        return [type(thing), vars(thing)]
    return [type(thing), cloudpickle.dumps(thing)]


def _uses(code: CodeType) -> tuple[list[str], list[str]]:
    """The global names and the modules that a function and its inner functions use."""
    steps = list(dis.get_instructions(code))
    names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    imports = [step.argval for step in steps if step.opname == "IMPORT_NAME" and step.argval]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            more_names, more_imports = _uses(inner)
            names, imports = names + more_names, imports + more_imports
    return names, imports
