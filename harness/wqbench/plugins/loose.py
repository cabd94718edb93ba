"""`path/to/file.py:Class`: a plugin that is not installed."""

import importlib.util
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from wqbench.core.errors import ContractError, InputError, suggest
from wqbench.core.training import derive_seed
from wqbench.fingerprint.sources import is_loose
from wqbench.plugins.faults import located, require_methods

_folders: set[str] = set()
_siblings: set[str] = set()


def names_a_file(name: str) -> bool:
    return ".py:" in name or name.endswith(".py")


def class_in_file(reference: str) -> type:
    """Run the file afresh and return the class. Raises `ContractError` if it is broken."""
    stem, found, name = reference.rpartition(".py:")
    if not found:
        raise InputError(f"Name the class too: {reference}:ClassName.")
    path = Path(f"{stem}.py").expanduser().resolve()
    if not path.is_file():
        raise InputError(f"There is no file {stem}.py.")
    try:
        module = _run(path)
    except (Exception, SystemExit) as error:
        raise ContractError(f"It failed to import: {located(error)}") from error
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        raise InputError(f"{stem}.py has no class '{name}'. {suggest(name, classes)}")
    require_methods(classes[name])
    return classes[name]


def _run(path: Path) -> ModuleType:
    _prefer(path.parent)
    # Forgetting the files that it imported lets a notebook see edits to those too.
    while _siblings:
        sys.modules.pop(_siblings.pop(), None)
    before = set(sys.modules)
    name = f"_{path.stem.replace('.', '_')}_{derive_seed(path)}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        with redirect_stdout(sys.stderr):
            # Compiled here because cached bytecode misses an edit made within the same second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        new = set(sys.modules) - before - {name}
        _siblings.update(other for other in new if _lies_beside(path, other))
    return module


def _lies_beside(path: Path, module: str) -> bool:
    file = getattr(sys.modules[module], "__file__", None) if is_loose(module) else None
    return file is not None and Path(file).parent == path.parent


def _prefer(folder: Path) -> None:
    """Search this folder before those of other files, but after all that is installed."""
    if str(folder) not in sys.path:
        _folders.add(str(folder))
        sys.path.append(str(folder))
    sys.path.sort(key=lambda entry: entry in _folders and entry != str(folder))
    importlib.invalidate_caches()
