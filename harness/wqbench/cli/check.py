"""`wqbench check`."""

from collections import Counter
from typing import Annotated

import typer

from wqbench.cli.terminal import say

STYLES = {"passed": "green", "failed": "red", "skipped": "yellow"}


def check(
    name: Annotated[str, typer.Argument(help=r"A name, 'name\[key=value]' or file.py:Class.")],
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each check.")] = 600,
    verbose: Annotated[bool, typer.Option("--verbose", help="Print tracebacks.")] = False,
) -> None:
    """Run the conformance checks on a model, a dataset or a metric."""
    from wqbench.api.conformance.suite import examine

    plugin, counts = None, Counter[str]()
    for finding in examine(name, in_process=False, timeout=timeout):
        if finding.plugin != plugin:
            say(plugin := finding.plugin, "bold")
        remark = f": {finding.message}" if finding.message else ""
        say(f"  {finding.status:<8}{finding.check}{remark}", STYLES[finding.status])
        if verbose and finding.log:
            say(finding.log)
        counts[finding.status] += 1
    if failures := counts["failed"]:
        say(f"{failures} failed." + ("" if verbose else " Add --verbose for tracebacks."))
        raise typer.Exit(1)
    say(f"{counts['passed']} passed." if counts["passed"] else "Nothing could be checked.")
