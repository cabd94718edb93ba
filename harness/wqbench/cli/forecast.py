"""`wqbench forecast` and `wqbench classify`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wqbench
from wqbench.cli import options as o
from wqbench.cli.terminal import complain, console, say, show_table
from wqbench.core.errors import ChartError, InputError

if TYPE_CHECKING:
    from wqbench.api.outlook import Outlook

Model = Annotated[str, typer.Option(metavar="NAME", help="A model, or file.py:Class.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="The CSV. Default: under runs/.")]
FitUntil = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="End the fit here. A fixed date reuses one cached fit."),
]
Labelled = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME|PATH", help="The table to learn from. Default: potability."),
]
Samples = Annotated[Path, typer.Option(metavar="FILE", help="The samples to classify.")]
SHOWN_SAMPLES = 30


def forecast(
    context: typer.Context,
    dataset: o.Dataset,
    model: Model = "gh-mdn-plus",
    targets: o.Targets = None,
    above: o.Above = None,
    below: o.Below = None,
    fit_until: FitUntil = None,
    out: Out = None,
    protocol: o.Protocol = "standard",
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
    device: o.Device = None,
    timeout: o.Timeout = None,
    fresh: o.Fresh = False,
) -> None:
    """Forecast each step from the last reading, with calibrated intervals."""
    from wqbench.api.outlook import require_room_for_outlook
    from wqbench.results.run_folder import slug

    options = _for_one_dataset(context, out)
    if out:
        require_room_for_outlook(out, [Path(options["dataset"])])
    with console(stderr=True).status("Fitting and forecasting"):
        outlook = wqbench.forecast(**options)
    name = slug(f"forecast {outlook.dataset} {outlook.model} {outlook.origin:%Y%m%dT%H%M}")
    out = out or _unused(name)
    try:
        written = f"Wrote {out} and {outlook.save(out)}"
    except ChartError as error:
        written = f"Wrote {out}. {error}"
    _show(outlook)
    say(written)
    for alert in outlook.unanswered:
        status = outlook.statuses[alert.target]
        complain(
            f"No chance of {alert.target} {alert.side} {alert.limit:g} can be given: {status}."
        )
    raise typer.Exit(0 if outlook.ok else 1)


def _show(outlook: "Outlook") -> None:
    from wqbench.reports.outlook import terminal_tables, when

    for title, cells in terminal_tables(outlook.table, outlook.alerts, outlook.level, outlook.step):
        if cells.empty:
            say(f"{title}\n", "bold red")
        else:
            show_table(list(cells), cells.to_numpy().tolist(), title)
    summary = f"{outlook.model} from {when(outlook.origin, outlook.step)}."
    if outlook.fitted_until is not None:
        summary += (
            " To reuse this fit as the file grows, give "
            f"--fit-until {outlook.fitted_until:%Y-%m-%dT%H:%M}."
        )
    say(summary)
    for note in outlook.notes:
        say(note, "yellow")


def classify(
    context: typer.Context,
    samples: Samples,
    dataset: Labelled = None,
    model: Model = "bayes-cnn",
    out: Out = None,
    protocol: o.Protocol = "standard",
    data: o.Data = None,
    label: o.Label = None,
    group: o.Group = None,
    seed: o.Seed = None,
    device: o.Device = None,
    timeout: o.Timeout = None,
    fresh: o.Fresh = False,
) -> None:
    """Fit a classifier to a labelled table and give the class probabilities of new samples."""
    from wqbench.fingerprint.watch import files_read
    from wqbench.results.csv_text import csv_text
    from wqbench.results.own_files import require_csv_path, write_own
    from wqbench.results.run_folder import slug
    from wqbench.tasks.classification.task import CAUTION

    options = {"dataset": "potability"} | _for_one_dataset(context, out)
    if out:
        require_csv_path(out, "classes", [samples])
    with console(stderr=True).status("Fitting and classifying"), files_read() as inputs:
        table = wqbench.classify(**options)
    out = out or _unused(slug(f"classify {samples.stem} {model}"))
    write_own({out: csv_text(table)}, inputs, "classes")
    shown = table.loc[:, "predicted":].head(SHOWN_SAMPLES).round(3)
    show_table(["Sample", *shown], [(k + 1, *row) for k, row in enumerate(shown.to_numpy())])
    say(f"Wrote all {len(table):,} samples to {out}")
    say(CAUTION, "yellow")


def _for_one_dataset(context: typer.Context, out: Path | None) -> dict[str, Any]:
    """The command's options, once it is sure that its output has a place."""
    from wqbench.core.files import require_writable
    from wqbench.results.own_files import require_outside

    options = o.given(context, "out")
    out = out or Path("runs", "table.csv")
    require_writable(out.parent)
    if "dataset" in options:
        options["dataset"], *others = options["dataset"]
        if others:
            raise InputError(f"`wqbench {context.info_name}` takes one dataset. Run it for each.")
        require_outside(out.parent, options["dataset"])
    return options


def _unused(name: str) -> Path:
    names = (name if k == 1 else f"{name}-{k}" for k in count(1))
    return next(path for found in names if not (path := Path("runs", f"{found}.csv")).exists())
