"""`wqbench inspect`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wqbench
from wqbench.cli import options as o
from wqbench.cli.terminal import say, show_table
from wqbench.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

TITLES = {
    "classes": "Classes",
    "coverage": "Coverage of the grid (gaps in steps)",
    "correlations": "Correlations",
    "lead_lag": "Lead-lag peaks (the trigger leads by -lag steps)",
}
SHARES = ("coverage", "share")


def inspect(
    context: typer.Context,
    name: Annotated[
        o.Text, typer.Argument(metavar="NAME|PATH", help="A dataset or a file.")
    ] = None,
    dataset: Annotated[o.Texts, typer.Option(metavar="NAME|PATH", help="The same.")] = None,
    as_json: o.Json = False,
    data: o.Data = None,
    step: o.Step = None,
    station: o.Station = None,
    time_column: o.TimeColumn = None,
    date_format: o.DateFormat = None,
    zone: o.Zone = None,
    columns: o.Columns = None,
    roles: o.Roles = None,
    bounds: o.Bounds = None,
    label: o.Label = None,
    group: o.Group = None,
    safe: o.Safe = None,
) -> None:
    """Show what was read, what was dropped and why, and whether there is enough to benchmark."""
    named = [*filter(None, [name]), *(dataset or [])]
    if len(named) != 1:
        raise InputError("Name one dataset, file or folder: wqbench inspect sonde.csv")
    inspection = wqbench.inspect(named[0], **o.given(context, "as_json", "name", "dataset"))
    facts = inspection.to_dict()
    if as_json:
        typer.echo(json.dumps(facts, indent=1))
        return
    say(facts["name"], "bold")
    say("\n".join(_overview(facts)) + "\n")
    headings = ["Column", "Variable", "Unit", "Readings", "Mean", "Dropped"]
    show_table(headings, map(_column, facts["columns"]), "Columns as read")
    for name, table in inspection.tables.items():
        if len(table) > (name == "correlations"):
            _show(table, TITLES[name])
    for note in facts["notes"]:
        say(f"- {note}")
    if facts["ready"]:
        say("There is enough data for the standard protocol.", "bold green")
    else:
        say(f"Not ready to run. {facts['obstacle']}", "bold yellow")


def _overview(facts: dict[str, Any]) -> Iterator[str]:
    span = f" from {facts['first']} to {facts['last']}" if facts["first"] else ""
    spacing = f", usually {facts['step']} apart" if facts["step"] else ""
    yield f"{facts['rows']:,} rows{span}{spacing}."
    if grid := facts["grid"]:
        yield f"The grid has {grid['steps']:,} steps of {grid['step']}."
    if facts["stations"]:
        yield f"Stations: {', '.join(facts['stations'])}."
    if facts["credit"]:
        yield f"Credit: {facts['credit']}"


def _column(column: dict[str, Any]) -> list[str]:
    mean = "" if column["mean"] is None else f"{column['mean']:.6g}"
    dropped = ", ".join(f"{count:,} {cause}" for cause, count in column["dropped"].items())
    return [column["source"], column["variable"], column["unit"], f"{column['n']:,}", mean, dropped]


def _show(table: "pd.DataFrame", title: str) -> None:
    def cell(heading: str, value: object) -> str:
        if value != value:
            return ""
        return format(value, ".1%" if heading in SHARES else ".2f" * isinstance(value, float))

    rows = [list(map(cell, table.columns, row)) for row in table.itertuples(index=False)]
    words = (h.replace("_", " ").capitalize() for h in table.columns)
    headings = ["Variable", *table.columns[1:]] if title == TITLES["correlations"] else list(words)
    show_table(headings, rows, title)
