"""Printing. Text from users and files is never read as Rich markup."""

import codecs
import io
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

STAND_INS = {"★": "*", "–": "-", "µ": "u", "±": "~"}
PIPED_WIDTH = 200
WORDS = {"Model", "Name", "Kind", "Task", "Status", "Summary", "Target", "Variable", "Column"}
WORDS |= {"Station", "Alert"}


def tolerate_any_encoding() -> None:
    """Redirected output on Windows, for one, cannot hold every character."""
    codecs.register_error("stand-ins", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="stand-ins")


def _stand_in(error: Any) -> tuple[str, int]:
    return STAND_INS.get(error.object[error.start], "?"), error.start + 1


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
