"""The source files and libraries that a module depends on, found without importing it."""

import re
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from wqbench.fingerprint.syntax import ParsedModule, read_source

Versions = dict[str, str]
"""Maps `module NAME` to a hash of its source, and `library NAME` to its version."""

CORE = Path(__file__).parents[1] / "core"
_as_loaded: dict[str, tuple[object, str]] = {}


def dependencies(name: str, by_source: bool = False) -> Versions:
    """The module and all that it imports. `by_source` reads its package even if it is a library."""
    own = name.partition(".")[0] if by_source else None
    found: Versions = {}
    waiting, seen = {name}, set()
    while waiting:
        seen.add(module := waiting.pop())
        package = module.partition(".")[0]
        if module == "wqbench":
            waiting |= _core_modules()
        elif package != own and is_library(package):
            found[f"library {package}"] = _installed(f"library {package}")
        elif path := locate(module):
            source = source_of(module, path)
            found[f"module {module}"] = source.digest
            waiting |= source.imports
        waiting -= seen
    return found


def locate(module: str) -> Path | None:
    """The module's file, if it has one. A plugin's files can come and go, but ours cannot."""
    is_built_in = module.partition(".")[0] in built_in_packages()
    return _locate_once(module) if is_built_in else _locate(module)


@cache
def _locate_once(module: str) -> Path | None:
    return _locate(module)


def _locate(module: str) -> Path | None:
    package, *rest = module.split(".")
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    roots = [Path(folder).joinpath(*rest) for folder in spec.submodule_search_locations or []]
    candidates = [file for root in roots for file in (root / "__init__.py", Path(f"{root}.py"))]
    if not rest:
        candidates = [Path(spec.origin)] if spec.origin else []
    return next((path for path in candidates if path.is_file()), None)


def differences(versions: Versions) -> list[str]:
    """The modules and libraries of which this machine has another version, or none."""
    return sorted(item for item, version in versions.items() if _installed(item) != version)


def runs_as_keyed(versions: Versions) -> bool:
    """False if this process imported a module before or after an edit that `versions` lacks."""
    loaded = {item: _loaded(item) for item in versions if item.startswith("module ")}
    return all(version in (None, versions[item]) for item, version in loaded.items())


def _loaded(item: str) -> str | None:
    """The hash that a module's file had when the module was first seen in this process."""
    module = sys.modules.get(item.removeprefix("module "))
    if module is None:
        return None
    if item not in _as_loaded or _as_loaded[item][0] is not module.__spec__:  # a reload renews it
        _as_loaded[item] = module.__spec__, _installed(item)
    return _as_loaded[item][1]


def _installed(item: str) -> str:
    kind, _, name = item.partition(" ")
    if kind == "library":
        return library_version(name).partition("+")[0]  # torch 2.6.0+cpu is torch 2.6.0
    path = locate(name)
    return source_of(name, path).digest if path else ""


def is_library(package: str) -> bool:
    """Whether a top-level package counts by its version. A plugin counts by its source."""
    return _kind(package, tuple(sys.path)) == "library"


def is_outside(module: str) -> bool:
    """Whether it is the user's or a plugin author's: neither built in nor a library."""
    package = module.partition(".")[0]
    return package not in built_in_packages() and not is_library(package)


def is_loose(module: str) -> bool:
    """Whether a module is a script, a notebook or a stray file, which a worker cannot import."""
    return _kind(module.partition(".")[0], tuple(sys.path)) == "loose"


@cache
def built_in_packages() -> frozenset[str]:
    points = metadata.entry_points(group="wqbench")
    ours = (point.module for point in points if point.dist and point.dist.name == "wqbench")
    return frozenset(["wqbench", *ours])


@cache
def _kind(package: str, search_path: tuple[str, ...]) -> str:
    if package in sys.stdlib_module_names:
        return "library"
    if package in _plugin_packages(search_path):
        return "source"
    path = None if package == "__main__" else locate(package)
    if path is None:
        namespace = getattr(sys.modules.get(package), "__path__", [])
        installed = any(_is_installed(Path(part).parent, package) for part in namespace)
        return "library" if installed else "loose"
    in_package = path.name == "__init__.py"
    folder = path.parents[in_package]
    if _is_installed(folder, package):
        return "library"
    importable = folder in (Path(entry).absolute() for entry in search_path)
    return "source" if (in_package and importable) or path.suffix != ".py" else "loose"


def _is_installed(folder: Path, package: str) -> bool:
    return folder.name in ("site-packages", "dist-packages") or package in _distributions(folder)


@cache
def _plugin_packages(_search_path: tuple[str, ...]) -> set[str]:
    points = metadata.entry_points(group="wqbench")
    return {"wqbench", *(point.module.partition(".")[0] for point in points)}


@cache
def library_version(package: str) -> str:
    """`NAME VERSION`, or the name alone for a package that is not installed."""
    if package in sys.stdlib_module_names:
        return f"python {sys.version_info.major}.{sys.version_info.minor}"
    with suppress(metadata.PackageNotFoundError):
        return f"{package} {metadata.version(package)}"
    owners = (_distributions(Path(entry).absolute()).get(package) for entry in sys.path)
    return " ".join([package, *sorted(found.version for found in next(filter(None, owners), []))])


@cache
def _distributions(folder: Path) -> dict[str, list[metadata.Distribution]]:
    """Who installed each top-level name. `packages_distributions` takes a second to say so."""
    owners: dict[str, list[metadata.Distribution]] = {}
    for found in metadata.distributions(path=[str(folder)]):
        for name in set(re.findall(r"^(\w+)[/.]", found.read_text("RECORD") or "", re.MULTILINE)):
            owners.setdefault(name, []).append(found)
    return owners


@cache
def _core_modules() -> frozenset[str]:
    """What `import wqbench` stands for: the types that plugins are written against."""
    paths = (path.relative_to(CORE).with_suffix("") for path in CORE.rglob("*.py"))
    return frozenset(".".join(("wqbench", "core", *p.parts)) for p in paths if p.name != "__init__")


def source_of(module: str, path: Path) -> ParsedModule:
    status = path.stat()
    return _source(module, path, status.st_mtime_ns, status.st_size)


@cache
def _source(module: str, path: Path, *_edition: int) -> ParsedModule:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    built_in = module.partition(".")[0] in built_in_packages()
    return read_source(path.read_bytes(), package, built_in)
