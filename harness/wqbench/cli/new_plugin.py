"""`wqbench new-plugin`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from wqbench.cli.terminal import say


def new_plugin(
    kind: Annotated[str, typer.Argument(help="model, dataset or metric.")],
    name: Annotated[str, typer.Argument(help="Its name in wqbench, such as my-model.")],
    parent: Annotated[
        Path, typer.Option("--dir", metavar="DIR", help="Where to make its folder.")
    ] = Path(),
) -> None:
    """Write an installable plugin package with a working example, a test and a README."""
    from wqbench.api.scaffold.package import write_package

    folder = write_package(kind, name, parent)
    say(f"Wrote {folder}. Next:")
    # The `pip` on the PATH may belong to another environment than wqbench.
    say("  " + shlex.join([sys.executable, "-m", "pip", "install", "-e", str(folder.absolute())]))
    say(f"  wqbench check {name}")
