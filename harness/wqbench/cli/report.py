"""`wqbench report`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wqbench.cli.run import show_leaderboard
from wqbench.cli.terminal import say

FOLDERS = "Folders that `wqbench run` wrote."
OUT = "Where to write the overall table, or a single run's pages."
MIX = "Combine runs whose protocols or data differ, and say so above the table."


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help=FOLDERS)],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=OUT)] = None,
    mix: Annotated[bool, typer.Option("--mix", help=MIX)] = False,
) -> None:
    """Rebuild the pages and figures of runs. Of several, also rank models across datasets."""
    from wqbench.fingerprint.keys import digest
    from wqbench.reports.overall import write_overall
    from wqbench.reports.pages import write_pages
    from wqbench.results.gathering import gather
    from wqbench.results.run_folder import read_run

    distinct = {folder.resolve(): folder for folder in folders}.values()
    runs = {}
    for folder in distinct:
        results = read_run(folder, with_export=False)
        target = out if out and len(distinct) == 1 else folder
        problem = write_pages(results, target)
        say(f"Wrote {target / 'leaderboard.md'} and {target / 'report.html'}")
        if problem:
            say(f"{target} has no figures. {problem}", "yellow")
        needed = {name: rows for name, rows in results.details.items() if name == "stations"}
        runs[str(folder)] = replace(results, details=needed)
    if len(runs) == 1:
        return
    boards, cautions = gather(runs, mix)
    out = out or Path("runs", f"overall-{digest([b.record['id'] for b in boards], cautions)[:8]}")
    write_overall(boards, cautions, out)
    for board in boards:
        show_leaderboard(board)
    for caution in cautions:
        say(caution, "yellow")
    say(f"Wrote {out / 'overall.md'}, with overall.html and overall.csv beside it")
