"""`wqbench cache` and `wqbench cache prune`."""

import json
from typing import Annotated

import typer

from wqbench.cli import options as o
from wqbench.cli.terminal import say, show_table
from wqbench.core.errors import InputError
from wqbench.core.locations import cache_dir
from wqbench.execution import pruning
from wqbench.execution.cache_limit import cache_limit

DEFAULT_DAYS = 30

app = typer.Typer(invoke_without_command=True)


@app.callback()
def show(context: typer.Context, as_json: o.Json = False) -> None:
    """Show the cache of fits, forecasts, scores and downloads, or prune it."""
    if context.invoked_subcommand:
        return
    usage = pruning.usage(cache_dir())
    if as_json:
        shelves = {shelf: total._asdict() for shelf, total in usage.items()}
        typer.echo(json.dumps({"folder": str(cache_dir()), **shelves}, indent=1))
        return
    say(str(cache_dir()), "bold")
    rows = [(shelf, f"{total.files:,}", _size(total.bytes)) for shelf, total in usage.items()]
    show_table(["Kind", "Files", "Size"], rows)
    say(f"Results are kept within {cache_limit():g} GB. WQBENCH_CACHE_GB changes that.")


@app.command()
def prune(
    older_than: Annotated[
        float | None,
        typer.Option(metavar="DAYS", help=f"Unused for that long. Default: {DEFAULT_DAYS}."),
    ] = None,
    max_size: Annotated[
        float | None, typer.Option(metavar="GB", help="Remove the least recently used beyond it.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Remove every result.")] = False,
) -> None:
    """Remove cached results. Downloads and the folders of runs stay."""
    if not all(limit >= 0 for limit in (older_than, max_size) if limit is not None):
        raise InputError("--older-than and --max-size must be numbers, zero or more.")
    if older_than is None and max_size is None:
        older_than = DEFAULT_DAYS
    removed = pruning.prune(cache_dir(), older_than, 0 if everything else max_size)
    say(f"Removed {removed.files:,} files, {_size(removed.bytes)}.")


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"
