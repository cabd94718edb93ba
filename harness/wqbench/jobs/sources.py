"""Fingerprints of the source that a module depends on, found without importing it."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

HARNESS = Path(__file__).parents[1]


def module_fingerprint(name: str) -> list[str]:
    """Hashes of the module and of the source it imports, and versions of the libraries it uses."""
    own = name.partition(".")[0]
    found: set[str] = set()
    waiting, seen = [name], set()
    while waiting:
        module = waiting.pop()
        if module in seen:
            continue
        seen.add(module)
        package = module.partition(".")[0]
        if module == "wqbench":
            waiting += [f"wqbench.core.{path.stem}" for path in HARNESS.glob("core/*.py")]
            waiting += [
                f"wqbench.core.forecasts.{p.stem}" for p in HARNESS.glob("core/forecasts/*.py")
            ]
        elif package not in (own, "wqbench") and is_library(package):
            found.add(library_version(package))
        elif path := _locate(module):
            digest, imported = _read(module, path, path.stat().st_mtime_ns, path.stat().st_size)
            found.add(f"{module} {digest}")
            waiting += imported
    return sorted(found)


def is_library(package: str) -> bool:
    """Whether a top-level package is installed code, as opposed to source that is being edited."""
    path = None if package in sys.stdlib_module_names else _locate(package)
    return path is None or bool({"site-packages", "dist-packages"} & set(path.parts))


@cache
def library_version(package: str) -> str:
    if package in sys.stdlib_module_names:
        return f"python {sys.version_info.major}.{sys.version_info.minor}"
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return " ".join([package, *map(metadata.version, _distributions().get(package, []))])


_distributions = cache(metadata.packages_distributions)


def _locate(module: str) -> Path | None:
    package, *rest = module.split(".")
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    roots = [Path(folder).joinpath(*rest) for folder in spec.submodule_search_locations or []]
    candidates = [
        path for root in roots for path in (root / "__init__.py", root.with_suffix(".py"))
    ]
    if not rest and spec.origin:
        candidates.insert(0, Path(spec.origin))
    return next((path for path in candidates if path.is_file()), None)


@cache
def _read(module: str, path: Path, *_version: int) -> tuple[str, list[str]]:
    content = path.read_bytes()
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imported = list(_imports(ast.parse(content), package)) if path.suffix == ".py" else []
    return hashlib.sha256(content).hexdigest(), imported


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
