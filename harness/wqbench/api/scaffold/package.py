"""Filling in the templates of a plugin package."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from string import Template

from wqbench.core.errors import InputError, suggest
from wqbench.plugins.discovery import NAME, discover
from wqbench.plugins.registry import KINDS
from wqbench.plugins.specs import API_VERSION

TEMPLATES = Path(__file__).with_name("templates")
WORDS = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
LONGEST_NAME = 60
SUMMARIES = {
    "model": "The last reading, with Gaussian errors",
    "dataset": "A made-up pond with a daily cycle",
    "metric": "The 90th percentile of the absolute error",
}
RUN_OPTIONS = {
    "model": "--models {name},climatology",
    "dataset": "--models climatology --dataset {name}",
    "metric": "--models climatology",
}


def write_package(kind: str, name: str, parent: Path) -> Path:
    """Write the folder `wqbench-NAME` in `parent`, and return its path."""
    kind = kind.lower().removesuffix("s")
    words = re.split("[-_]", name.lower())
    package = "_".join(["wqbench", *words])
    folder = parent.expanduser() / package.replace("_", "-")
    _require_free(kind, name, package)
    values = {
        "kind": kind,
        "name": name,
        "package": package,
        "project": folder.name,
        "cls": "".join(map(str.title, words)).removesuffix(kind.title()) + kind.title(),
        "summary": SUMMARIES[kind],
        "run_options": RUN_OPTIONS[kind].format(name=name),
        "api_version": API_VERSION,
    }
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{package}/__init__.py": "hooks",
        f"{package}/{kind}.py": kind,
        f"tests/test_{package}.py": "test",
    }
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        raise InputError(f"{folder} already exists. Choose another name, or --dir.") from None
    try:
        for path, template in files.items():
            text = Template((TEMPLATES / f"{template}.txt").read_text("utf-8")).substitute(values)
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text, "utf-8")
    except OSError:
        shutil.rmtree(folder)
        raise
    return folder


def _require_free(kind: str, name: str, package: str) -> None:
    if kind not in KINDS:
        raise InputError(f"There is no kind of plugin named '{kind}'. {suggest(kind, KINDS)}")
    if len(name) > LONGEST_NAME or not (WORDS.fullmatch(name) and NAME.fullmatch(name)):
        raise InputError(
            f"'{name}' cannot name a plugin. Use up to {LONGEST_NAME} letters, digits and hyphens, "
            "starting with a letter, such as my-model, and neither 'all' nor 'oracle'."
        )
    taken = {plugin.spec.name.lower() for plugin in discover().plugins if plugin.kind == kind}
    if name.lower() in taken or find_spec(package):
        raise InputError(f"An installed plugin already has the name '{name}'. Choose another.")
