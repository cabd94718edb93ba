"""`wqbench leaderboards`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wqbench.cli import options as o
from wqbench.cli.terminal import complain, say
from wqbench.core.errors import ChartError, InputError, describe

if TYPE_CHECKING:
    from wqbench.api.leaderboards.config import Board, OutsideEntry
    from wqbench.api.leaderboards.entries import Contestant

CONFIG = "Each board's name, with its options of `wqbench run`. entries.yaml lies beside it."
OUT = "Where the boards go. Default: beside the config."
PROTOCOL = "Use this protocol for every board. Needs --out."
RUNS = "Also keep each board's whole run, with its report, here."
ENTRY = "Run only this outside entry, store its scores, and make no board."
STORED = "Run no outside entry: take the scores that are stored."
PENDING = "Print, as JSON, the boards and the entries that need a run. Run nothing."
INDEX = "Write only the index of the boards that are there."


def leaderboards(
    config: Annotated[Path, typer.Argument(help=CONFIG)] = Path("leaderboards/config.yaml"),
    only: Annotated[str, typer.Option(metavar="A,B", help="Make only these boards.")] = "",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=OUT)] = None,
    protocol: Annotated[str | None, typer.Option(metavar="NAME|FILE", help=PROTOCOL)] = None,
    runs: Annotated[Path | None, typer.Option(metavar="DIR", help=RUNS)] = None,
    entry: Annotated[str | None, typer.Option(metavar="NAME", help=ENTRY)] = None,
    stored_entries: Annotated[bool, typer.Option("--stored-entries", help=STORED)] = False,
    pending: Annotated[bool, typer.Option("--pending", help=PENDING)] = False,
    index: Annotated[bool, typer.Option("--index", help=INDEX)] = False,
    jobs: o.Jobs = None,
) -> None:
    """Make the published leaderboards and their index. A board that fails stays as it was."""
    from wqbench.api.leaderboards.boards import contestants
    from wqbench.api.leaderboards.config import chosen, read_config, read_entries
    from wqbench.core.files import require_writable
    from wqbench.core.notation import split
    from wqbench.reports import publishing
    from wqbench.results.own_files import require_replaceable

    if protocol and not out:
        raise InputError("Give --out with --protocol, so that the published boards are kept.")
    if sum(map(bool, (entry, stored_entries, pending, index))) > 1:
        raise InputError("Give only one of --entry, --stored-entries, --pending and --index.")
    listed, out = read_config(config), out or config.parent
    if runs and runs.resolve() == out.resolve():
        raise InputError("Give --runs another folder than that of the boards.")
    changes = {k: v for k, v in {"protocol": protocol, "jobs": jobs}.items() if v is not None}
    boards = {} if index else chosen(listed, split(only), "board")
    boards = {name: board.model_copy(update=changes) for name, board in boards.items()}
    entries = chosen(read_entries(config, listed), [entry] if entry else [], "entry")
    if entry and not boards.keys() & set(entries[entry].boards):
        raise InputError(
            f"{entry} is not on those boards, but on {', '.join(entries[entry].boards)}."
        )
    if pending:
        _print_pending(boards, entries, out)
        return

    require_writable(out)
    require_replaceable([out / "README.md"])
    all_well = True
    for name, board in boards.items():
        try:
            publishing.require_room_for_board(out / name)
            outsiders = contestants(name, board, entries, out)
            if not stored_entries:
                all_well &= _run_entries(name, outsiders, config.parent)
            if not entry:
                all_well &= _make_board(name, board, outsiders, out, runs)
        except Exception as error:
            complain(f"The board {name} is left as it was. {describe(error)}")
            all_well = False
    if not entry:
        publishing.write_index(out, listed)
        say(f"Wrote {out / 'README.md'}")
    raise typer.Exit(0 if all_well else 1)


def _print_pending(
    boards: dict[str, "Board"], entries: dict[str, "OutsideEntry"], out: Path
) -> None:
    from wqbench.api.leaderboards.boards import contestants

    pending = []
    for name, board in boards.items():
        try:
            pending += [
                {"board": name, "entry": outsider.name, "failed_before": outsider.failed_before}
                for outsider in contestants(name, board, entries, out)
                if outsider.pending
            ]
        except InputError as error:  # the other boards can still be made
            complain(f"The entries of {name} cannot run. {error}")
    typer.echo(json.dumps({"boards": list(boards), "entries": pending}))


def _run_entries(board: str, outsiders: Sequence["Contestant"], listed_in: Path) -> bool:
    from wqbench.api.leaderboards.environment import EntryFailed

    all_well = True
    for outsider in outsiders:
        if not outsider.pending:
            say(f"{outsider.name} on {board} is unchanged, so its stored scores are used.")
            continue
        say(f"Installing, checking and running {outsider.name} for {board}.")
        try:
            outsider.run(listed_in)
        except EntryFailed as failure:
            say(failure.log)
            complain(f"The entry {outsider.name} failed. {failure}")
            all_well = False
    return all_well


def _make_board(
    name: str, board: "Board", outsiders: Sequence["Contestant"], out: Path, runs: Path | None
) -> bool:
    from wqbench.api.leaderboards.boards import run_board
    from wqbench.api.leaderboards.entries import forget_others
    from wqbench.cli.progress import showing_progress
    from wqbench.reports import prose, publishing
    from wqbench.reports.verdict import verdict
    from wqbench.results.run_writing import require_room_for_run

    if runs:
        require_room_for_run(runs / name)
    with showing_progress() as progress:
        results = run_board(name, board, outsiders, progress)
    if runs:
        results.save(runs / name)
    all_well = results.ok
    try:
        publishing.write_board(results, out / name)
    except ChartError as error:
        complain(f"The board {name} lacks its figures. {error}")
        all_well = False
    forget_others(out / name / "entries", [outsider.name for outsider in outsiders])
    say(f"{name}: {verdict(results)}", "bold")
    for note in prose.notes(results):
        say(note, "yellow")
    return all_well
