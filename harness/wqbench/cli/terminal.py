"""Printing. Text from users and files is never read as Rich markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

PIPED_WIDTH = 200
WORDS = ("Model", "Name", "Kind", "Task", "Status", "Summary", "Target", "Variable", "Column")


def console(stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = PIPED_WIDTH if piped else None
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def plain(value: object) -> Text:
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in str(value)))


def say(message: str, style: str = "", stderr: bool = False) -> None:
    out = console(stderr)
    out.print(plain(message), style=style, soft_wrap=not out.is_terminal)


def complain(message: str) -> None:
    say(f"Error: {message}", "red", stderr=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    table = Table(
        title=plain(title) if title else None,
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for heading in headings:
        justify = "left" if heading in WORDS else "right"
        table.add_column(plain(heading), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*map(plain, row))
    console().print(table)
