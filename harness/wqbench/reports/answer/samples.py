"""The answer for classifiers."""

import pandas as pd

from wqbench.reports import findings
from wqbench.reports.prose import some_of
from wqbench.reports.tables import percent
from wqbench.results.results import RunResults


def for_samples(results: RunResults) -> tuple[str, list[str]]:
    """The headline, and the sentences that follow it."""
    board, reference = results.leaderboard.set_index("model"), results.record["reference"]
    leader, alpha = board.index[0], results.record["protocol"]["significance"]
    best, usual = board.loc[leader], "always naming the commonest class"
    if leader == reference:
        right = f"That is right for {percent(best['accuracy'])} of the samples."
        alone = f"Only {reference} could be ranked, which means {usual}."
        return f"No model beats {usual}." if board["rank"].count() > 1 else alone, [right]
    rivals = findings.rivals(results)
    if not findings.is_tested(results):
        standing = ", but no test could be made, so that may be chance"
    elif close := rivals.level + rivals.undecided:
        standing = f", but it is too close to call with {some_of(close)}"
    elif unproven := rivals.erratic + rivals.untested:
        standing = f", though its lead over {some_of(unproven)} is not confirmed"
    else:
        standing = ", and clearly so"
    sentences = [
        f"It names the right class for {percent(best['accuracy'])} of samples that it has not "
        f"seen, against {percent(board['accuracy'][reference])} for {usual}."
    ]
    if best["p_reference"] >= alpha:
        sentences.append("It is not shown to be better than that.")
    if pd.notna(missed := best.get("unsafe_called_safe")):
        sentences.append(f"Of the samples that are not safe, it calls {percent(missed)} safe.")
    return f"{leader} did best{standing}.", sentences
