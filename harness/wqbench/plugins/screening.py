"""Telling that a module will not import, without importing it."""

import ast
import sys
from importlib.util import find_spec

from wqbench.fingerprint.sources import locate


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
