"""`wqbench classify`."""

from pathlib import Path
from typing import Annotated

import typer

import wqbench
from wqbench.cli import options as o
from wqbench.cli.one_table import Out, require_place, unused_path
from wqbench.cli.terminal import console, say, show_table
from wqbench.core.errors import InputError

Model = Annotated[str, typer.Option(metavar="NAME", help="A model, or file.py:Class.")]
Labelled = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME|PATH", help="The table to learn from. Default: potability."),
]
Samples = Annotated[Path, typer.Option(metavar="FILE", help="The samples to classify.")]
SHOWN_SAMPLES = 30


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
    from wqbench.tasks.classification.task import CAUTION

    labelled, *others = dataset or ["potability"]
    if others:
        raise InputError("`wqbench classify` takes one dataset. Run it for each.")
    require_place(out, [labelled])
    options = o.given(context, "out") | {"dataset": labelled}
    if out:
        require_csv_path(out, "classes", [samples])
    with console(stderr=True).status("Fitting and classifying"), files_read() as inputs:
        table = wqbench.classify(**options)
    out = out or unused_path(f"classify {samples.stem} {model}")
    write_own({out: csv_text(table)}, inputs, "classes")
    shown = table.loc[:, "predicted":].head(SHOWN_SAMPLES).round(3)
    show_table(["Sample", *shown], [(k + 1, *row) for k, row in enumerate(shown.to_numpy())])
    say(f"Wrote all {len(table):,} samples to {out}")
    say(CAUTION, "yellow")
