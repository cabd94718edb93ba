"""`wqbench leaderboards`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import wqbench
from wqbench.cli import options as o
from wqbench.cli.terminal import complain, say
from wqbench.core.errors import ChartError, InputError, describe

CONFIG = "Each board's name, with its options of `wqbench run`."
OUT = "Where the boards go. Default: beside the config."
PROTOCOL = "Use this protocol for every board. Needs --out."
RUNS = "Also keep each board's whole run, with its report, here."


def leaderboards(
    config: Annotated[Path, typer.Argument(help=CONFIG)] = Path("leaderboards/config.yaml"),
    only: Annotated[str, typer.Option(metavar="A,B", help="Make only these boards.")] = "",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=OUT)] = None,
    protocol: Annotated[str | None, typer.Option(metavar="NAME|FILE", help=PROTOCOL)] = None,
    runs: Annotated[Path | None, typer.Option(metavar="DIR", help=RUNS)] = None,
    jobs: o.Jobs = None,
) -> None:
    """Make the published leaderboards and their index. A board that fails stays as it was."""
    from wqbench.cli.progress import showing_progress
    from wqbench.core.files import require_writable
    from wqbench.core.notation import split
    from wqbench.reports import prose, publishing
    from wqbench.reports.verdict import verdict
    from wqbench.results.own_files import require_replaceable

    if protocol and not out:
        raise InputError("Give --out with --protocol, so that the published boards are kept.")
    boards, out = publishing.read_config(config), out or config.parent
    if runs and runs.resolve() == out.resolve():
        raise InputError("Give --runs another folder than that of the boards.")
    require_writable(out)
    require_replaceable([out / "README.md"])
    changes = {k: v for k, v in {"protocol": protocol, "jobs": jobs}.items() if v is not None}
    all_well = True
    for name, board in publishing.chosen(boards, split(only)).items():
        options: dict[str, Any] = board.model_dump(exclude_unset=True) | changes
        try:
            publishing.require_room_for_board(out / name)
            with showing_progress() as progress:
                results = wqbench.run(progress=progress, out=runs and runs / name, **options)
            publishing.write_board(results, out / name)
        except ChartError as error:
            complain(f"The board {name} lacks its figures. {error}")
            all_well = False
        except Exception as error:
            complain(f"The board {name} is left as it was. {describe(error)}")
            all_well = False
            continue
        say(f"{name}: {verdict(results)}", "bold")
        for note in prose.notes(results):
            say(note, "yellow")
        all_well &= results.ok
    publishing.write_index(out, boards)
    say(f"Wrote {out / 'README.md'}")
    raise typer.Exit(0 if all_well else 1)
