"""`wqbench report`."""

from pathlib import Path
from typing import Annotated

import typer

from wqbench.cli.terminal import say, show_table

FOLDERS = "Folders that `wqbench run` wrote."
OUT = "Where to write the overall table, or a single run's pages."
MIX = "Combine runs whose protocols or data differ, and say so above the table."


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help=FOLDERS)],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=OUT)] = None,
    mix: Annotated[bool, typer.Option("--mix", help=MIX)] = False,
) -> None:
    """Rebuild the pages of runs. Of several, also compare the models across datasets."""
    from wqbench.api.results import Results
    from wqbench.fingerprint.keys import digest
    from wqbench.reports.overall import METHOD, Outcome, Overall
    from wqbench.reports.pages import write_pages

    distinct = {folder.resolve(): folder for folder in folders}.values()
    outcomes = {}
    for folder in distinct:
        results = Results.load(folder)
        target = out if out and len(distinct) == 1 else folder
        write_pages(results, target)
        say(f"Wrote {target / 'leaderboard.md'} and {target / 'report.html'}")
        outcomes[str(folder)] = Outcome.of(results)
    if len(outcomes) == 1:
        return
    overall = Overall.of(outcomes, mix)
    out = out or Path("runs", f"overall-{digest(repr(overall))[:8]}")
    overall.save(out)
    for heading, cells in overall.sections():
        show_table(list(cells), cells.to_numpy().tolist(), heading)
    say(METHOD)
    for caution in overall.cautions:
        say(caution, "yellow")
    say(f"Wrote {out / 'overall.md'}, with overall.html and overall.csv beside it")
