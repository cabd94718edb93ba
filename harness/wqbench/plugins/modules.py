"""Looking at a module without importing it."""

import ast
import sys
from importlib.util import find_spec
from pathlib import Path


def locate(module: str) -> Path | None:
    """The module's file, if it has one."""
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


def looks_broken(module: str) -> bool:
    """Whether the module is missing, is not valid Python, or needs a package that is missing."""
    try:
        path = locate(module)
        body = ast.parse(path.read_bytes()).body if path else None
    except (OSError, SyntaxError, ValueError):
        return True
    return body is None or any(map(_would_fail, body))


def _would_fail(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import(names=names):
            return any(_is_missing(alias.name) for alias in names)
        case ast.ImportFrom(module=str(name), level=0):
            return _is_missing(name)
    return isinstance(statement, ast.Raise)


def _is_missing(module: str) -> bool:
    package = module.partition(".")[0]
    return package not in sys.modules and find_spec(package) is None
