"""A line on what each model is, so that a report can explain its name."""

import inspect
from collections.abc import Iterable

from wqbench.plugins.entries import Entry
from wqbench.plugins.registry import Registry


def family(row: str) -> str:
    """A row's name without its parameters."""
    return row.partition("[")[0]


def summaries(
    rows: Iterable[str], entries: Iterable[Entry], registry: Registry, task: str
) -> dict[str, str]:
    """By family: a plugin's summary, or else the first line of its class's own docstring."""
    known = {family(entry.name): _first_line(entry) for entry in entries}
    known |= {name: line for name, line in offered_summaries(registry, task).items() if line}
    return {name: known[name] for name in map(family, rows) if known.get(name)}


def offered_summaries(registry: Registry, task: str) -> dict[str, str]:
    return {p.spec.name: p.spec.summary for p in registry.of("model", task) if not p.problem}


def _first_line(entry: Entry) -> str:
    if entry.model is None:
        return ""
    cls = type(entry.model)
    text = inspect.cleandoc(cls.__doc__ or "")
    # A dataclass without a docstring is given its signature for one.
    return "" if text.startswith(f"{cls.__name__}(") else text.partition("\n")[0]
