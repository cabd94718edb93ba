"""`leaderboard.tex`: the ranking as a table for a paper. It needs only the package booktabs."""

import re
import unicodedata
from collections.abc import Iterable

from wqbench.reports import findings, prose, tables
from wqbench.reports.contents import Contents
from wqbench.reports.verdict import partial

HEADER = r"% A leaderboard from wqbench. It needs \usepackage{booktabs}."
LEFT_OUT = ["Event skill", "Calibrated", "F1", "Unsafe called safe", "p vs {reference}"]
"""The columns for which a printed page has no room."""
ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # at the start of a row, these two would belong to the `\\` before it
    "*": "{*}",
    "★": r"$\star$",
    "–": r"\textendash{}",
    "μ": r"\textmu{}",
    "µ": r"\textmu{}",
    "°": r"\textdegree{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
}
ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}


def text(value: str) -> str:
    """Any text as ASCII that every LaTeX engine prints, and does nothing else with."""
    characters = unicodedata.normalize("NFC", " ".join(value.split()))
    return re.sub("-(?=-)", "-{}", "".join(map(_character, characters)))  # `--` is a dash


def _character(character: str) -> str:
    if character in ESCAPES:
        return ESCAPES[character]
    if character.isascii() and character.isprintable():
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]"  # pdflatex stops at a character that its fonts lack


def leaderboard(contents: Contents) -> str:
    left_out = [heading.format_map(contents.results.record) for heading in LEFT_OUT]
    cells = contents.ranking.drop(columns=left_out, errors="ignore")
    cells = cells.loc[:, (cells != tables.MISSING).any()]
    words = [heading in tables.WORDS for heading in cells]
    lines = [
        HEADER,
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{text(_caption(contents))}}}",
        rf"\begin{{tabular}}{{{''.join('l' if word else 'r' for word in words)}}}",
        r"\toprule",
        _row(cells.columns, words),
        r"\midrule",
        *(_row(row, words) for row in cells.to_numpy()),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str], words: list[bool]) -> str:
    escaped = [
        text(cell) if word else re.sub(r"-(?=\d)", "$-$", text(cell))
        for cell, word in zip(cells, words, strict=True)
    ]
    return " & ".join(escaped) + r" \\"


def _caption(contents: Contents) -> str:
    results = contents.results
    sentences = [f"{contents.title}.", partial(results)]
    skill = f"Skill is 1 minus the {prose.relative_loss(results)}"
    if results.across_stations:
        skill += ", as a geometric mean over groups of stations"
    sentences.append(f"{skill}.")
    if findings.is_tested(results):
        sentences.append(f"P-values have Holm's adjustment. ★ marks {prose.starred(results)}.")
    if results.across_stations:
        sentences += contents.data_summary
    return " ".join(filter(None, sentences))
