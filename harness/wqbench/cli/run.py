"""`wqbench run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wqbench
from wqbench.cli import options as o
from wqbench.cli.terminal import console, say, show_table

if TYPE_CHECKING:
    import pandas as pd

    from wqbench.results.results import RunResults

MODELS = (
    r"all (the default), names, 'name\[key=value]', 'name\[key=\[a,b]]' to sweep, or file.py:Class."
)
DATASETS = "A dataset, suite, file or folder. Repeat it to rank over several. Default: synthetic."
PROTOCOL = "standard (the default), suite (for a suite), cold-start, quick, paper, or a YAML file."
AGAINST = "Add the models of a published board or a run's folder, from their stored scores."
DISPENSABLE = ["F1", "Event skill", "p vs {reference}", "Log loss", "Unsafe called safe"]
DISPENSABLE += ["Interval", "Cost (s)", "Coverage", "ROC AUC", "Calibrated"]
DISPENSABLE += ["Said >90%", "Said <10%", "Gain on {reference}", "Said 50%", "Said 20%", "Said 80%"]
"""The columns that a narrow terminal goes without, first to last."""


def run(
    context: typer.Context,
    models: Annotated[o.Texts, typer.Option(metavar="A,B", help=MODELS)] = None,
    dataset: Annotated[o.Texts, typer.Option(metavar="NAME|PATH", help=DATASETS)] = None,
    protocol: Annotated[o.Text, typer.Option(metavar="NAME|FILE", help=PROTOCOL)] = None,
    against: Annotated[Path | None, typer.Option(metavar="DIR", help=AGAINST)] = None,
    targets: o.Targets = None,
    above: o.Above = None,
    below: o.Below = None,
    within: o.Within = None,
    known: o.Known = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: under runs/.")] = None,
    export: Annotated[bool, typer.Option("--export", help="Also write every prediction.")] = False,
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
    horizons: o.Horizons = None,
    folds: o.Folds = None,
    only_fold: o.OnlyFold = None,
    stride: o.Stride = None,
    calibration: o.Calibration = None,
    train_share: o.TrainShare = None,
    seed: o.Seed = None,
    seeds: o.Seeds = None,
    jobs: o.Jobs = None,
    device: o.Device = None,
    timeout: o.Timeout = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
) -> None:
    """Benchmark models on one dataset or several, and write a leaderboard."""
    from wqbench.cli.progress import showing_progress
    from wqbench.core.files import require_writable

    require_writable(out or Path("runs"))
    try:
        with showing_progress() as progress:
            results = wqbench.run(progress=progress, **o.given(context))
    except KeyboardInterrupt:
        say("Stopped. Finished jobs are kept: the same command resumes.", stderr=True)
        raise typer.Exit(130) from None
    folder = out or results.save()
    show_leaderboard(results)
    say(f"Wrote {folder / 'leaderboard.md'} and {folder / 'report.html'}")
    if results.leaderboard["rank"].count() and not (folder / "figures/skill.svg").exists():
        say(
            f"The figures could not be drawn as files. `wqbench report {folder}` says why.",
            "yellow",
        )
    if results.logs:
        say(f"Tracebacks are in {folder / 'logs'}")
    elif any("reason" in job for job in results.record["jobs"]):
        say(f"Tracebacks are in each station's logs, under {folder / 'stations'}")
    raise typer.Exit(0 if results.ok else 1)


def show_leaderboard(results: "RunResults") -> None:
    from wqbench.reports import prose, tables
    from wqbench.reports.alerts import alert_answers
    from wqbench.reports.verdict import verdict

    _show_what_fits(results, tables.ranking(results), prose.title(results))
    say(verdict(results), "bold")
    for remark in (*prose.cautions(results), *prose.notes(results)):
        say(remark, "yellow")
    for answer in alert_answers(results):
        say("")
        if len(answer.table):
            _show_what_fits(results, answer.table, answer.heading)
        say(answer.remark if len(answer.table) else f"{answer.heading}: {answer.remark}", "bold")


def _show_what_fits(results: "RunResults", table: "pd.DataFrame", title: str) -> None:
    for heading in DISPENSABLE:
        width = sum(max(len(name), *map(len, table[name])) + 2 for name in table)
        if width > console().width:
            table = table.drop(columns=heading.format_map(results.record), errors="ignore")
    show_table(list(table), table.to_numpy().tolist(), title)
