"""Puts generated tables between their markers in docs/replication.md."""

import re
from pathlib import Path

import pandas as pd

import wqbench

PAGE = Path(__file__).parents[1] / "docs" / "replication.md"


def run(*arguments: object, **options: object) -> wqbench.Results:
    results = wqbench.run(*arguments, **options)
    if not results.ok:
        raise SystemExit(f"A model failed:\n{results.leaderboard[['model', 'note']]}")
    return results


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def publish(marker: str, table: pd.DataFrame) -> None:
    """Replace what stands between `<!-- marker -->` and the next `<!-- end -->`."""
    labels, table = table.index.nlevels, table.reset_index().fillna("")
    rows = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in table.to_numpy(object)
    ]
    head = [list(table.columns), ["---"] * labels + ["--:"] * (table.shape[1] - labels)]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in head + rows)
    place = re.compile(rf"(<!-- {marker} -->\n).*?(<!-- end -->)", re.DOTALL)
    page, found = place.subn(lambda m: f"{m[1]}\n{lines}\n\n{m[2]}", PAGE.read_text("utf-8"))
    if found != 1:
        raise SystemExit(f"{PAGE.name} needs exactly one <!-- {marker} -->.")
    PAGE.write_text(page, "utf-8")
