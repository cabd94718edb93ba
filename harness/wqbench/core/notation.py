"""The `name[key=value,key=[a,b],key=tune(a,b)]` notation."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from math import prod

from wqbench.core.errors import InputError

MAX_SWEEP = 500
TUNE = "tune("
CLOSERS = {"[": "]", "{": "}", TUNE: ")"}


@dataclass(frozen=True)
class Choice:
    """A name with parameters, still as text."""

    name: str
    settings: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = ",".join(f"{key}={value}" for key, value in self.settings.items())
        return f"{self.name}[{settings}]" if settings else self.name

    def sweep(self) -> list["Choice"]:
        """One choice for each combination of the values given as lists."""
        return self._combinations(_listed)

    def candidates(self) -> list["Choice"]:
        """One choice for each combination of the values given as `tune(a,b)`."""
        return self._combinations(_tuned)

    @property
    def tuned(self) -> list[str]:
        """The parameters that are given as `tune(a,b)`."""
        return [key for key, value in self.settings.items() if value.startswith(TUNE)]

    def _combinations(self, values_in: Callable[[str], list[str]]) -> list["Choice"]:
        axes = [values_in(value) for value in self.settings.values()]
        if not 0 < prod(map(len, axes)) <= MAX_SWEEP:
            raise InputError(f"'{self.name}' must have from 1 to {MAX_SWEEP} sets of values.")
        rows = (dict(zip(self.settings, row, strict=True)) for row in product(*axes))
        return [Choice(self.name, row) for row in rows]


def parse(text: str) -> Choice:
    name, bracket, rest = text.strip().partition("[")
    if bracket and not rest.endswith("]"):
        raise InputError(f"Cannot read '{text}'. Write it as name[key=value,key=value].")
    settings = {}
    for setting in split(rest[:-1]):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals and value) or key in settings:
            raise InputError(
                f"Cannot read '{setting}' in '{text}'. "
                "Give each parameter once, as key=value, or as key=[a,b] to sweep it."
            )
        settings[key] = value
    return Choice(name.strip(), settings)


def _listed(value: str) -> list[str]:
    if not value.startswith("["):
        return [value]
    if not value.endswith("]"):
        raise InputError(f"Cannot read '{value}'. Write a list as [a,b], with nothing after it.")
    return split(value[1:-1])


def _tuned(value: str) -> list[str]:
    if not value.startswith(TUNE):
        return [value]
    if not value.endswith(")"):
        raise InputError(f"Cannot read '{value}'. Write it as tune(a,b,c), with nothing after it.")
    return split(value[len(TUNE) : -1])


def split(text: str) -> list[str]:
    """Split at the commas that stand outside brackets, braces and `tune(...)`."""
    parts, start = [], 0
    closers: list[str] = []
    for found in re.finditer(r"\btune\(|[][{}),]", text):
        if (mark := found[0]) in CLOSERS:
            closers.append(CLOSERS[mark])
        elif closers and mark == closers[-1]:
            closers.pop()
        elif mark == "]":
            raise InputError(f"The brackets in '{text}' do not pair up.")
        elif mark == "," and not closers:
            parts.append(text[start : found.start()])
            start = found.end()
    if closers:
        raise InputError(f"The brackets in '{text}' do not pair up.")
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]
