"""`wqbench list` and `wqbench protocol`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from wqbench.cli import options as o
from wqbench.cli.terminal import show_table
from wqbench.core.errors import InputError, suggest
from wqbench.plugins.discovery import discover
from wqbench.plugins.registry import Plugin
from wqbench.protocols import built_in

KINDS = ("models", "datasets", "metrics", "protocols")
MOST_FROM_ONE_MODULE = 10  # more datasets than this are a catalogue


def list_plugins(
    kind: Annotated[str | None, typer.Argument(help=", ".join(KINDS))] = None,
    as_json: o.Json = False,
    verify: Annotated[bool, typer.Option("--verify", help="Import each class too.")] = False,
) -> None:
    """List the installed models, datasets, metrics and protocols."""
    wanted = kind and kind.lower().removesuffix("s")
    if wanted and f"{wanted}s" not in KINDS:
        raise InputError(f"Cannot list '{kind}'. {suggest(f'{wanted}s', KINDS)}")
    registry = discover()
    plugins = [p for p in registry.plugins if wanted in (None, p.kind) or p.kind == "package"]
    if verify:
        plugins = [plugin.verified() for plugin in registry.rehearsed(plugins)]
    catalogued = [] if wanted or as_json else _catalogued(plugins)
    rows = [_describe(plugin) for plugin in plugins if plugin not in catalogued]
    rows += _protocols() if wanted in (None, "protocol") else []
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    for title in dict.fromkeys(row["kind"] for row in rows):
        cells = [
            (row["name"], row["task"] or "any", _remark(row))
            for row in rows
            if row["kind"] == title
        ]
        show_table(["Name", "Task", "Summary"], cells, f"{title.title()}s")
        if title == "dataset" and catalogued:
            names = ", ".join(plugin.spec.name for plugin in catalogued)
            show_table(
                ["Name"], [[names]], "More datasets, which `wqbench list datasets` describes"
            )


def _catalogued(plugins: Sequence[Plugin]) -> list[Plugin]:
    """Datasets that come in such numbers that an overview gives only their names."""
    by_module = defaultdict(list)
    for plugin in plugins:
        if plugin.kind == "dataset" and not plugin.problem:
            by_module[plugin.spec.path.partition(":")[0]].append(plugin)
    return [p for many in by_module.values() if len(many) > MOST_FROM_ONE_MODULE for p in many]


def _describe(plugin: Plugin) -> dict[str, Any]:
    spec = plugin.spec
    return {
        "kind": plugin.kind,
        "name": spec.name,
        "task": None if plugin.kind == "package" else spec.task,
        "status": "broken" if plugin.problem else "ok",
        "summary": spec.summary,
        "package": plugin.package,
        "opt_in": spec.opt_in,
        "reason": plugin.problem,
    }


def _protocols() -> list[dict[str, Any]]:
    import yaml

    contents = {name: yaml.safe_load(path.read_bytes()) for name, path in built_in().items()}
    shared = {"kind": "protocol", "task": None, "status": "ok"}
    return [shared | {"name": name, "summary": c["description"]} for name, c in contents.items()]


def _remark(row: dict[str, Any]) -> str:
    if row["status"] == "broken":
        return f"broken ({row['package']}): {row['reason']}"
    return row["summary"] + (" (opt-in)" if row.get("opt_in") else "")


def show_protocol(name: Annotated[str, typer.Argument()] = "standard") -> None:
    """Print a protocol's YAML, to copy and edit."""
    known, name = built_in(), name.lower()
    if name not in known:
        raise InputError(f"No protocol is named '{name}'. {suggest(name, known)}")
    typer.echo(known[name].read_text("utf-8"), nl=False)
