"""Options that several commands take. Each is a keyword of the Python API too."""

from typing import Annotated, Any

import typer


def _option(panel: str, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
    )


def _data(metavar: str, text: str, *names: str) -> Any:
    return _option("Reading the data", metavar, text, *names)


def _protocol(metavar: str, text: str) -> Any:
    return _option("Changing the protocol", metavar, text)


def _execution(metavar: str, text: str) -> Any:
    return _option("Running", metavar, text)


Text = str | None
Texts = list[str] | None

Protocol = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="standard, quick, paper, or a YAML file.")
]
Targets = Annotated[Text, typer.Option(metavar="A,B", help="Variables to forecast. Default: all.")]
Above = Annotated[Texts, typer.Option(metavar="VAR=X", help="Warn of readings above X.")]
Below = Annotated[Texts, typer.Option(metavar="VAR=X", help="Warn of readings below X.")]
Within = Annotated[
    Text, typer.Option(metavar="24h,48h", help="Warn of passing a threshold at any time that soon.")
]
Known = Annotated[
    Texts, typer.Option(metavar="VAR=24h", help="An input that is known this long ahead.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

Data = Annotated[Text, _data("PATH", "Your copy of a named dataset's files.")]
Step = Annotated[Text, _data("DURATION", "The grid's step. Default: 1h, or the data's if coarser.")]
Station = Annotated[Text, _data("NAME", "The station to use, in a file that has several.")]
TimeColumn = Annotated[Text, _data("COLUMN", "The column of time stamps.")]
DateFormat = Annotated[Text, _data("FORMAT", "How stamps are written, such as '%d/%m/%Y %H:%M'.")]
Zone = Annotated[Text, _data("ZONE", "The clock's time zone, such as America/Chicago.")]
Columns = Annotated[Texts, _data("SOURCE=VAR", "Read a column as a variable.", "--column")]
Roles = Annotated[Texts, _data("VAR=ROLE", "Make a variable a target or an input.", "--role")]
Bounds = Annotated[
    Texts, _data("VAR=LOW:HIGH", "The values that a variable can take, such as x=0:.")
]
Label = Annotated[Text, _data("COLUMN", "Classify this column of a table.")]
Group = Annotated[Text, _data("COLUMN", "Keep rows that share this column in one fold.")]
Safe = Annotated[Text, _data("CLASS", "The class that means fit to drink.")]

Horizons = Annotated[Text, _protocol("1,6|1h,1d", "How far ahead: steps, durations or 1-24.")]
Folds = Annotated[int | None, _protocol("N", "The number of folds.")]
OnlyFold = Annotated[int | None, _protocol("K", "Run one fold, counted from 0.")]
Stride = Annotated[int | None, _protocol("N", "Forecast from every Nth origin, such as 5 or 7.")]
Calibration = Annotated[
    Text, _protocol("METHOD", "adaptive, confidence-level, scale-factor, none.")
]
TrainShare = Annotated[float | None, _protocol("SHARE", "Train on this share of a table's rows.")]
Seed = Annotated[int | None, _protocol("N", "The first seed.")]
Seeds = Annotated[int | None, _protocol("N", "Repeat each fit N times and average.")]

Jobs = Annotated[int | None, _execution("N", "Workers. Default: one per core. 0 runs in process.")]
Device = Annotated[Text, _execution("NAME", "cpu, cuda, or auto: the faster for each model.")]
Timeout = Annotated[float | None, _execution("SECONDS", "Fail a job that takes longer.")]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Ignore stored results.", rich_help_panel="Running")
]
Scheduler = Annotated[Text, _execution("ADDRESS", "Run on this Dask cluster.")]


def given(context: typer.Context, *others: str) -> dict[str, Any]:
    """The command's parameters that have a value, but for `others`, as keywords for the API."""
    values = context.params.items()
    return {k: v for k, v in values if k not in others and v is not None and v not in ((), [])}
