"""`wqbench forecast`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wqbench.cli import options as o
from wqbench.cli.one_table import Out, require_place, unused_path
from wqbench.cli.terminal import complain, console, say, show_table
from wqbench.core.errors import ChartError

if TYPE_CHECKING:
    from wqbench.api.outlook import Outlook, Outlooks

DATASETS = "A dataset, suite, file or folder, or a YAML list of them. Repeat it for more stations."
MODEL = "A model, file.py:Class, or best: each target's best in a run. Default: gh-mdn-pretrained."
RUN = "The run's folder for --model best. Default: the station's newest under runs/."
MAX_AGE = "Give no forecast from older readings, such as 3h, and exit with 1."
FIT_UNTIL = "End the fit here. Default: keep the last fit until a new one is due."
CHART = "Whether to draw the fan chart. Default: yes, but not with --json."
PROTOCOL = "standard (the default), suite (for a suite), quick, paper, or a YAML file."


def forecast(
    context: typer.Context,
    dataset: Annotated[list[str], typer.Option(metavar="NAME|PATH", help=DATASETS)],
    model: Annotated[o.Text, typer.Option(metavar="NAME", help=MODEL)] = None,
    run: Annotated[Path | None, typer.Option(metavar="DIR", help=RUN)] = None,
    targets: o.Targets = None,
    above: o.Above = None,
    below: o.Below = None,
    within: o.Within = None,
    known: o.Known = None,
    max_age: Annotated[o.Text, typer.Option(metavar="DURATION", help=MAX_AGE)] = None,
    fit_until: Annotated[o.Text, typer.Option(metavar="DATE", help=FIT_UNTIL)] = None,
    out: Out = None,
    as_json: o.Json = False,
    chart: Annotated[bool | None, typer.Option(help=CHART, show_default=False)] = None,
    protocol: Annotated[o.Text, typer.Option(metavar="NAME|FILE", help=PROTOCOL)] = None,
    data: o.Data = None,
    step: o.Step = None,
    station: o.Station = None,
    time_column: o.TimeColumn = None,
    date_format: o.DateFormat = None,
    zone: o.Zone = None,
    columns: o.Columns = None,
    roles: o.Roles = None,
    bounds: o.Bounds = None,
    horizons: o.Horizons = None,
    calibration: o.Calibration = None,
    seed: o.Seed = None,
    jobs: o.Jobs = None,
    device: o.Device = None,
    timeout: o.Timeout = None,
    fresh: o.Fresh = False,
) -> None:
    """Forecast from each station's last reading, with calibrated intervals and chances."""
    from wqbench.api.forecast import forecast_each
    from wqbench.api.outlook import chart_beside
    from wqbench.results.own_files import require_csv_path, require_replaceable

    draws = not as_json if chart is None else chart
    writes = bool(out) or draws or not as_json
    if writes:
        require_place(out, dataset)
    if out:
        require_csv_path(out, "forecast", [Path(each) for each in dataset])
        require_replaceable([chart_beside(out)])
    options = o.given(context, "model", "dataset", "out", "as_json", "chart")
    # What a plugin prints must not end up in the JSON.
    with console(stderr=True).status("Fitting and forecasting"), redirect_stdout(sys.stderr):
        outlooks = forecast_each(model, dataset, **options)

    if as_json:
        typer.echo(json.dumps(outlooks.to_dict(), indent=1, allow_nan=False))
    if not outlooks.several:
        outlooks.only()  # its error ends the command as any other command's would
    written = _save(outlooks, out, draws) if writes else None
    if not as_json:
        _show(outlooks)
    if written:
        say(written, stderr=as_json)
    _complain_of(outlooks)
    raise typer.Exit(0 if outlooks.ok else 1)


def _save(outlooks: "Outlooks", out: Path | None, draws: bool) -> str:
    """Returns what to tell the user."""
    description = f"forecast {outlooks.name}"
    if issued := [outlook.origin for outlook in outlooks.values()]:
        description += "" if outlooks.several else f" {outlooks.only().model}"
        description += f" {max(issued):%Y%m%dT%H%M}"
    out = out or unused_path(description)
    try:
        charts = outlooks.save(out, charts=draws)
    except ChartError as error:
        return f"Wrote {out}. {error}"
    if len(charts) > 1:
        return f"Wrote {out}, and {len(charts)} charts beside it"
    return f"Wrote {' and '.join(map(str, [out, *charts]))}"


def _show(outlooks: "Outlooks") -> None:
    """One station gets its steps too. Several get a line each."""
    if outlooks.several:
        _show_stations(outlooks)
    else:
        _show_steps(outlooks.only())
    if outlooks.chances:
        _show_chances(outlooks)
    for name, outlook in outlooks.items():
        for note in outlook.notes:
            say(f"{name}: {note}" if outlooks.several else note, "yellow")


def _show_steps(outlook: "Outlook") -> None:
    from wqbench.reports.outlook import on_the_clock, terminal_tables, when

    for title, cells in terminal_tables(outlook.table, outlook.alerts, outlook.level, outlook.step):
        if cells.empty:
            say(f"{title}\n", "bold red")
        else:
            say(title, "bold")
            show_table(list(cells), cells.to_numpy().tolist())
    if outlook.fitted_until is not None:
        say(f"The fit is to the readings up to {when(outlook.fitted_until, outlook.step)}.")
    if outlook.utc_offset is not None:
        say(on_the_clock(outlook.utc_offset))


def _show_stations(outlooks: "Outlooks") -> None:
    from wqbench.reports.outlook import when

    rows = [
        (name, outlook.model, when(outlook.origin, outlook.step), outlook.status)
        for name, outlook in outlooks.items()
    ]
    rows += [(name, "", "", "failed") for name in outlooks.failures]
    show_table(["Station", "Model", "Issued", "Status"], rows)


def _show_chances(outlooks: "Outlooks") -> None:
    from wqbench.reports.outlook import event, percent, when

    rows = [
        (
            chance.dataset,
            f"{chance.variable} {event(chance)}",
            percent(chance),
            chance.status,
            chance.model or "",
            when(chance.issued, outlooks[chance.dataset].step) if chance.issued else "",
        )
        for chance in outlooks.chances
    ]
    show_table(["Station", "Alert", "Chance", "Status", "Model", "Issued"], rows)


def _complain_of(outlooks: "Outlooks") -> None:
    """Say on standard error, which a scheduler passes on, why the exit status is not 0."""
    for name, reason in outlooks.failures.items():
        complain(f"{name} failed. {reason}")
    for name, outlook in outlooks.items():
        problems = [
            f"No chance of {each.variable} {each.side} {each.threshold:g} can be given at {name}: "
            f"{each.status}."
            for each in outlook.unanswered
        ]
        if not (outlook.ok or problems):
            problems = [f"Nothing can be forecast at {name}: {outlook.status}."]
        for problem in dict.fromkeys(problems):
            complain(problem)
