"""The command line: a thin shell over the Python API.

Commands import what they need inside their functions, so that `--help` and `list` stay instant.
"""

import gc
import sys
from typing import Annotated

import typer

import wqbench
from wqbench.cli import (
    cache,
    check,
    classify,
    forecast,
    inspect,
    leaderboards,
    listing,
    new_plugin,
    report,
    run,
)
from wqbench.cli.terminal import complain, tolerate_any_encoding
from wqbench.core.errors import ContractError, InputError
from wqbench.core.garbage import collect_rarely

app = typer.Typer(
    help="Benchmark probabilistic water-quality forecasters and potability classifiers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.run)
app.command("forecast")(forecast.forecast)
app.command("classify")(classify.classify)
app.command("inspect")(inspect.inspect)
app.command("report")(report.report)
app.command("leaderboards")(leaderboards.leaderboards)
app.command("list")(listing.list_plugins)
app.command("protocol")(listing.show_protocol)
app.command("new-plugin")(new_plugin.new_plugin)
app.command("check")(check.check)
app.add_typer(cache.app, name="cache")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"wqbench {wqbench.__version__}")
        raise typer.Exit


VERSION = typer.Option("--version", help="Show the version.", is_eager=True, callback=_show_version)


@app.callback()
def _before_any_command(version: Annotated[bool, VERSION] = False) -> None:
    pass


def main() -> None:
    """Exit with 0 if all went well, 1 if a job or a check failed, and 2 for bad input."""
    tolerate_any_encoding()
    collect_rarely()
    try:
        app()
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except ContractError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        sys.exit(2)
    finally:
        gc.freeze()  # or Python searches all that was imported for garbage as it exits
