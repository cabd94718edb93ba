"""Cache keys: a hash of everything that shapes a result, data and code alike."""

import copyreg
import dis
import functools
import hashlib
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path, PurePath
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.metric import Metric
from wqbench.core.model import Model
from wqbench.fingerprint.file_names import possible_paths
from wqbench.fingerprint.journal import imported_under_watch
from wqbench.fingerprint.sources import (
    Versions,
    dependencies,
    is_loose,
    is_outside,
    locate,
    source_of,
)

CACHED_FUNCTION = type(functools.cache(print))
MODULE_NAME = re.compile(r"\w+(\.\w+)*")
PLAIN = {type(None), bool, int, float, complex, str, bytes, pd.Timestamp, pd.Timedelta}
BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__orig_bases__"),
    *("__dataclass_fields__", "__dataclass_params__", "__parameters__", "__repr__"),
    *("__abstractmethods__", "_abc_impl", "__static_attributes__"),
}


class Fingerprint(NamedTuple):
    """A key, and the modules and libraries that went into it.

    `named_files` are the paths that outside code may mean by the file names in it.
    """

    key: str
    versions: Versions
    named_files: frozenset[str]


def fingerprint(*things: object) -> Fingerprint:
    """Equal for equal content, in any process. Classes and functions count by their code."""
    hasher = _Hasher()
    hasher.add(things)
    return Fingerprint(hasher.key(), hasher.versions, hasher.named_files())


def digest(*things: object) -> str:
    hasher = _Hasher()
    hasher.add(things)
    return hasher.key()


def cached_functions(plugin: object) -> list[Any]:
    """The functions under `functools.cache` or `lru_cache` that a plugin's own code uses."""
    finder = _CachedFunctionFinder()
    finder.add(plugin)
    return finder.found


class _Hasher:
    """Packages count by their modules' source, and loose code by just the objects that it uses.

    So editing one class in a file or a notebook leaves the results of its neighbours valid.
    An outside package counts by both, because its values may have been read as it was imported.
    """

    def __init__(self) -> None:
        self.hashed = hashlib.sha256()
        self.versions: Versions = {}
        self.modules: set[tuple[str, bool]] = set()
        self.code: dict[int, tuple[int, object]] = {}
        self.enclosing: list[int] = []
        self.texts: set[str] = set()
        self.folders = {""}

    def key(self) -> str:
        self.add(sorted(self.versions.items()))
        return self.hashed.hexdigest()[:32]

    def named_files(self) -> frozenset[str]:
        """Each name in the working folder, and beside each file of outside code."""
        texts, folders = set(self.texts), set(self.folders)
        for kind, _, module in (item.partition(" ") for item in self.versions):
            if kind == "module" and is_outside(module) and (path := locate(module)):
                texts |= source_of(module, path).texts
                folders.add(str(path.parent))
        return possible_paths(texts, folders)

    def add(self, thing: Any) -> None:
        if isinstance(thing, PurePath) or type(thing) is str:
            self.texts.add(str(thing))
        if type(thing) in PLAIN or isinstance(thing, np.generic):
            self._write(repr(thing).encode())
        elif type(thing) is np.ndarray and not thing.dtype.hasobject:
            self._write(f"{thing.dtype}{thing.shape}".encode(), thing.tobytes())
        elif isinstance(thing, type | FunctionType | ModuleType):
            self._add_code(thing)
        elif id(thing) in self.enclosing:
            self._write(b"cycle")
        else:
            self.enclosing.append(id(thing))
            parts = thing if type(thing) in (tuple, list) else _contents(thing)
            self._write(f"{type(thing).__name__} of {len(parts)}".encode())
            for part in parts:
                self.add(part)
            self.enclosing.pop()

    def _write(self, *pieces: bytes) -> None:
        for piece in (b"%d:" % sum(map(len, pieces)), *pieces):
            self.hashed.update(piece)

    def _add_code(self, thing: Any) -> None:
        if id(thing) in self.code:
            self._write(b"code %d" % self.code[id(thing)][0])
            return
        self.code[id(thing)] = len(self.code), thing  # holding it keeps its id from being reused
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or "builtins"
        if not is_loose(module):
            name = getattr(thing, "__qualname__", "")
            self._write(f"{module}:{name}".encode())
            self._depend_on(module, isinstance(thing, type) and issubclass(thing, Model | Metric))
            # A name says nothing of a lambda, a closure, or a loose function that borrowed it.
            if "<" not in name and not is_outside(module) and not _is_outside_function(thing):
                return
        if isinstance(thing, FunctionType):
            self._add_function(thing)
        elif isinstance(thing, type):
            own = sorted(item for item in vars(thing).items() if item[0] not in BOOKKEEPING)
            self.add([thing.__qualname__, thing.__bases__, own])
        else:
            self.add([item for item in vars(thing).items() if not item[0].startswith("__")])

    def _add_function(self, function: FunctionType) -> None:
        self.add([function.__code__, function.__defaults__, function.__kwdefaults__])
        self.add(function.__closure__)
        if not _is_outside_function(function):
            return
        if file := function.__globals__.get("__file__"):
            self.folders.add(str(Path(file).parent))
        for step in _instructions(function.__code__):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval != "__name__":
                self.add(function.__globals__.get(step.argval))
        for module in _imported_within(function):
            self._depend_on(module)
            # If it is loaded already, no job will see what it read. Its values stand for that.
            if is_outside(module) and not imported_under_watch(module) and module in sys.modules:
                self.add(sys.modules[module])

    def _depend_on(self, module: str, by_source: bool = False) -> None:
        if (module, by_source) not in self.modules:
            self.modules.add((module, by_source))
            self.versions |= dependencies(module, by_source)


class _CachedFunctionFinder(_Hasher):
    """Follows outside code as the hasher does, but passes over data, which may be huge."""

    LEADS_TO_CODE = (type, FunctionType, ModuleType, CACHED_FUNCTION, CellType, MethodType)
    HOLDERS = (tuple, list, dict, staticmethod, classmethod, property, functools.partial)

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Any] = []

    def add(self, thing: Any) -> None:
        if isinstance(thing, CACHED_FUNCTION) and is_outside(thing.__module__ or "builtins"):
            self.found.append(thing)
        if isinstance(thing, self.LEADS_TO_CODE + self.HOLDERS):
            super().add(thing)
        elif is_outside(type(thing).__module__):
            super().add(type(thing))
            super().add(getattr(thing, "__dict__", None))

    def _depend_on(self, module: str, by_source: bool = False) -> None:
        pass


def _imported_within(function: FunctionType) -> Iterator[str]:
    """The modules that the function's body imports, among names that are no modules."""
    steps = [step for step in _instructions(function.__code__) if step.opname != "EXTENDED_ARG"]
    imported = ""
    for position, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            dots = "." * steps[position - 2].argval  # it follows the level and the names to take
            with suppress(ImportError):  # a relative import outside a package
                imported = resolve_name(dots + step.argval, function.__globals__.get("__package__"))
                yield imported
        elif step.opname == "IMPORT_FROM":
            yield f"{imported}.{step.argval}"
    if any(step.argval == "import_module" for step in steps):
        texts = (step.argval for step in steps if step.opname == "LOAD_CONST")
        yield from (text for text in texts if isinstance(text, str) and MODULE_NAME.fullmatch(text))


def _is_outside_function(thing: object) -> bool:
    return isinstance(thing, FunctionType) and is_outside(thing.__globals__.get("__name__", ""))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _contents(thing: Any) -> list[Any]:
    """What an object is made of, as plainer objects."""
    match thing:
        case Mapping():
            return [type(thing), *thing.items()]
        case set() | frozenset():
            return sorted(thing, key=digest)
        case CodeType():
            names = thing.co_names, thing.co_varnames, thing.co_argcount
            return [thing.co_code, thing.co_consts, thing.co_exceptiontable, names]
        case CellType():
            with suppress(ValueError):  # a variable that has no value yet
                return [thing.cell_contents]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case property():
            return [thing.fget, thing.fset]
        case functools.cached_property():
            return [thing.func]
        case pd.DataFrame() | pd.Series():
            return [pd.util.hash_pandas_object(thing).to_numpy(), list(pd.DataFrame(thing))]
    if hasattr(thing, "__wrapped__"):
        return [type(thing), thing.__wrapped__]
    if hasattr(thing, "data_ptr"):  # a tensor's pickle holds its address
        return [type(thing), str(thing.dtype), thing.detach().cpu().double().numpy()]
    return [type(thing), *_as_pickled(thing)]


def _as_pickled(thing: Any) -> list[Any]:
    """The parts from which pickle would rebuild it. Pickle's bytes differ between processes."""
    reduce = copyreg.dispatch_table.get(type(thing))
    try:
        reduced = reduce(thing) if reduce else thing.__reduce_ex__(4)
    except Exception:  # a lock or an open file, which has no content to speak of
        return []
    if isinstance(reduced, str):
        return [reduced]
    parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    if len(parts) > 2 and isinstance(parts[2], dict):
        parts[2] = [item for item in parts[2].items() if not _is_memo(type(thing), item[0])]
    return parts


def _is_memo(cls: type, attribute: object) -> bool:
    return isinstance(getattr(cls, str(attribute), None), functools.cached_property)
