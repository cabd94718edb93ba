"""The best model for each target and horizon, and how far the evidence for it goes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.durations import parse_duration, spell_duration
from wqbench.evaluation.ranking import across
from wqbench.evaluation.ranking.base import MARGIN, OVERALL
from wqbench.evaluation.ranking.counted import CELL, KEYS, NO_LOSS
from wqbench.evaluation.significance.outcome import holm
from wqbench.evaluation.significance.sign_flip import fewest_differences, sign_flip
from wqbench.reports.findings import FAR_BEHIND, FEWEST_STORM_READINGS, failed_coverage
from wqbench.reports.tables import counted
from wqbench.results.best import candidates, relative_losses
from wqbench.results.combining import split
from wqbench.results.results import RunResults

METRICS = ["mae", "picp_calibrated", "picp_storm"]
PValues = dict[tuple[str, Any], dict[str, float]]
"""By target and horizon, the adjusted p-value of the best model against each other one."""


class Choice(NamedTuple):
    """`horizon` is in steps, or across stations a duration such as `6h`.

    `error` is the mean absolute error, and `held` the share of readings inside the interval.
    `in_storms` is that share in storms, for each model that has one, and `behind` the share by
    which each model's CRPS exceeds the best. Those in `close` are or may be as good, and those in
    `unproven` trail without a test to confirm it.
    """

    target: str
    horizon: Any
    model: str
    error: float
    reference_error: float
    held: float
    in_storms: dict[str, float]
    behind: dict[str, float]
    close: list[str]
    unproven: list[str]
    tested: bool
    stations: int

    @property
    def error_change(self) -> float:
        """The error's change from that of the last reading, as a share of it."""
        return self.error / self.reference_error - 1 if self.reference_error > 0 else np.nan


def is_unforeseen(results: RunResults, choice: Choice) -> bool:
    return max(choice.in_storms.values(), default=1) < failed_coverage(results)


def fails_in_storms(results: RunResults, choice: Choice) -> bool:
    return choice.in_storms.get(choice.model, 1) < failed_coverage(results)


def choices(results: RunResults) -> list[Choice]:
    """A choice for each target and horizon that counts towards the ranks."""
    if not candidates(results):
        return []
    wanted = results.scores["metric"].isin([results.record["ranked_by"], *METRICS])
    results = replace(results, scores=results.scores[wanted])
    if results.across_stations:
        stations = _at_each_station(results)
        scores = _across(stations)
    else:
        scores = _at_one_station(results).assign(stations=1)
    by_cell = dict(_ordered(scores, results))
    best = {cell: rows[0]["model"] for cell, rows in by_cell.items()}
    alpha, reference = results.record["protocol"]["significance"], results.record["reference"]
    if results.across_stations:
        p_values = _tests_across(stations, best, alpha)
    else:
        p_values = _stored_tests(results.comparisons, best)
    return [
        _choice(rows, p_values.get(cell, {}), reference, alpha) for cell, rows in by_cell.items()
    ]


def _choice(
    rows: list[dict[str, Any]], p_values: dict[str, float], reference: str, alpha: float
) -> Choice:
    best, *others = rows
    least = max(best["ratio"], NO_LOSS)
    behind = {row["model"]: (row["ratio"] - best["ratio"]) / least for row in rows}
    close, unproven = [], []
    for other in others:
        p_value = p_values.get(other["model"], np.nan)
        allowed = FAR_BEHIND if p_value >= alpha else MARGIN
        if behind[other["model"]] <= allowed:
            close.append(other["model"])
        elif not p_value < alpha:
            unproven.append(other["model"])
    return Choice(
        best["target"],
        best["horizon"],
        best["model"],
        error=best["mae"],
        reference_error=next(row["mae"] for row in rows if row["model"] == reference),
        held=best["picp_calibrated"],
        in_storms={row["model"]: row["picp_storm"] for row in rows if pd.notna(row["picp_storm"])},
        behind=behind,
        close=close,
        unproven=unproven,
        tested=any(map(pd.notna, p_values.values())),
        stations=best["stations"],
    )


def _ordered(
    scores: pd.DataFrame, results: RunResults
) -> Iterator[tuple[tuple[str, Any], list[dict[str, Any]]]]:
    """Each cell's rows, best first. A model must do better than the reference to come before it."""
    reference = results.record["reference"]
    cells: dict[tuple[str, Any], list[dict[str, Any]]] = {}
    for row in scores.to_dict("records"):
        cells.setdefault((row["target"], row["horizon"]), []).append(row)
    for cell, rows in cells.items():
        yield cell, sorted(rows, key=lambda r: r["ratio"] - NO_LOSS * (r["model"] == reference))


def _at_one_station(results: RunResults) -> pd.DataFrame:
    """A row for each target, horizon and candidate, with its loss `ratio` and the `METRICS`."""
    table = relative_losses(results).rename_axis(columns="model").stack().dropna()
    table = table.rename("ratio").reset_index()
    for metric in METRICS:
        rows = counted(results, metric)
        if metric == "picp_storm":
            rows = rows[rows["n"] >= FEWEST_STORM_READINGS]
        table = table.join(rows.set_index(KEYS)["value"].rename(metric), on=KEYS)
    return table


def _at_each_station(results: RunResults) -> pd.DataFrame:
    """Horizons become durations, since the stations' steps may differ."""
    tables = []
    for run in split(results)[0]:
        if candidates(run):
            data, rows = run.record["dataset"], _at_one_station(run)
            steps = {h: parse_duration(data["step"]) * h for h in rows["horizon"].unique()}
            place = {"dataset": data["name"], "group": data["group"]}
            tables.append(rows.assign(ahead=rows["horizon"].map(steps), **place))
    rows = pd.concat(tables, ignore_index=True)
    rows = rows[rows["model"].isin(candidates(results))]
    rows = rows.assign(order=pd.factorize(rows["target"])[0])
    rows = rows.sort_values(["order", "ahead"], kind="stable")
    return rows.assign(
        horizon=rows["ahead"].map({d: spell_duration(d) for d in set(rows["ahead"])})
    )


def _across(rows: pd.DataFrame) -> pd.DataFrame:
    """Means within each group and then over the groups, which for losses are geometric."""
    losses = ["ratio", "mae"]
    logs = rows.assign(
        ratio=np.log(rows["ratio"].clip(*across.RATIO_LIMITS)),
        mae=np.log(rows["mae"].clip(lower=NO_LOSS)),
    )
    means = logs.groupby([*KEYS, "group"], sort=False)[["ratio", *METRICS]].mean()
    means = means.groupby(KEYS, sort=False).mean()
    means[losses] = np.exp(means[losses])
    return means.assign(stations=rows.groupby(KEYS, sort=False).size()).reset_index()


def _stored_tests(comparisons: pd.DataFrame, best: dict[tuple[str, Any], str]) -> PValues:
    """These are adjusted over all pairs of the cell, which allows for having picked the best."""
    tests = comparisons[comparisons["horizon"] != OVERALL.horizon]
    found: PValues = {cell: {} for cell in best}
    columns = (tests[name].tolist() for name in (*CELL, "model_a", "model_b", "p_adjusted"))
    for target, horizon, one, other, p_value in zip(*columns, strict=True):
        if (winner := best.get((target, horizon))) in (one, other):
            found[target, horizon][other if winner == one else one] = p_value
    return found


def _tests_across(rows: pd.DataFrame, best: dict[tuple[str, Any], str], alpha: float) -> PValues:
    """A board stores only the tests against its overall leader, so these are made here."""
    found: PValues = {}
    for cell, own in rows.groupby(CELL, sort=False):
        logs = across.group_logs(own.pivot(index=["group", "dataset"], columns="model")["ratio"])
        gaps = logs.drop(columns=best[cell]).sub(logs[best[cell]], axis=0)
        if len(gaps) < fewest_differences(alpha / max(1, len(gaps.columns))):
            continue  # not even a win in every group would be significant
        p_values = holm(sign_flip(gap, alpha).p_value for gap in gaps.to_numpy().T)
        found[cell] = dict(zip(gaps.columns, p_values, strict=True))
    return found
