"""The tables of a leaderboard, with every cell as plain text."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.durations import in_whole_units, parse_duration
from wqbench.evaluation.leaderboard import has_overlap
from wqbench.evaluation.ranking.base import both_ways
from wqbench.evaluation.ranking.counted import counted_scores
from wqbench.execution.plan import ORACLE
from wqbench.results.results import RunResults
from wqbench.tasks.forecasting.alert_scores import COUNTS

MISSING = "–"
WORDS: tuple[str, ...] = ("Model", "Variable", "Column", "Unit", "Dropped", "Dataset", "Verdict")
WORDS += ("Station", "Group", "Water", "Span", "Targets", "Leader", "Credit")
WORDS += ("Best model", "Against", "Finding", "Against the last reading")
"""The headings of columns that hold words, not numbers."""
METRIC_NAMES = {"crps": "CRPS", "log_loss": "log loss", "accuracy": "error rate"}
NOT_USABLE = {ORACLE: f"{ORACLE} (not usable)"}
Format = Callable[[Any], str]
Section = tuple[str, str, pd.DataFrame]
"""A table, after the name of its section and its own heading."""


class Numeral(str):
    """A number as it is shown, which keeps its exact `value` for a page to sort on."""

    value: float


def numeral(text: str, value: float) -> Numeral:
    made = Numeral(text)
    made.value = float(value)
    return made


def rounded(value: float) -> str:
    """To three significant digits, for a reader who wants only the size."""
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}".rstrip(".")


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def chance(value: float) -> str:
    """Never rounded to a certainty."""
    return "<0.1%" if value < 0.001 else ">99.9%" if value > 0.999 else f"{value:.1%}"


def level(value: float) -> str:
    """A nominal level such as 95% or 97.5%."""
    return f"{100 * value:g}%"


def seconds(value: float) -> str:
    return "<0.1" if value < 0.1 else f"{value:,.1f}"


percent: Format = "{:.1%}".format
decimal: Format = "{:.3f}".format
whole: Format = "{:,.0f}".format

HEADLINES: dict[str, tuple[str, Format]] = {
    "win_rate": ("Win rate", percent),
    "event_skill": ("Event skill", percent),
    "picp": ("Coverage", percent),
    "picp_calibrated": ("Calibrated", percent),
    "log_loss": ("Log loss", decimal),
    "accuracy": ("Accuracy", decimal),
    "roc_auc": ("ROC AUC", decimal),
    "f1": ("F1", decimal),
    "unsafe_called_safe": ("Unsafe called safe", percent),
}
CELL_COLUMNS: dict[str, tuple[str, Format]] = {
    "crps": ("CRPS", number),
    "mae": ("MAE", number),
    "rmse": ("RMSE", number),
    "twcrps": ("Event CRPS", number),
    "picp": ("Coverage", percent),
    "picp_calibrated": ("Calibrated", percent),
    "picp_storm": ("In storms", percent),
    "mpiw": ("Width", number),
}
FOLD_COLUMNS = {
    "mae": "MAE",
    "rmse": "RMSE",
    "crps_minmax": "CRPS (min-max)",
    "picp_calibrated": "Calibrated coverage",
    "mpiw_calibrated_minmax": "Calibrated width (min-max)",
}


def shown(values: pd.Series, style: Format) -> pd.Series:
    pairs = zip(values.tolist(), values.isna().tolist(), strict=True)
    cells = [MISSING if missing else numeral(style(value), value) for value, missing in pairs]
    return pd.Series(cells, values.index, dtype=object)


def sorting_on(values: pd.Series, texts: pd.Series) -> pd.Series:
    """Texts that hold more than one number, with the value that each sorts on."""
    return pd.Series(map(numeral, texts, values.astype(float)), texts.index, dtype=object)


def oracle_last(table: pd.DataFrame) -> pd.DataFrame:
    """Marked and out of the way, so that nobody takes it for a model to use."""
    if "Model" not in table or ORACLE not in table["Model"].tolist():
        return table
    table = table.sort_values("Model", key=lambda names: names == ORACLE, kind="stable")
    return table.assign(Model=table["Model"].replace(NOT_USABLE))


def ranking(results: RunResults) -> pd.DataFrame:
    board = results.leaderboard
    has_interval = board["skill_low"] < board["skill_high"]
    interval = shown(board["skill_low"], percent) + " to " + shown(board["skill_high"], percent)
    marks = board["best"].map({True: " ★", False: ""})
    pretrained = board["pretrained"].map({True: " (pretrained)", False: ""})
    marks += pretrained.mask(has_overlap(board), " (pretrained on this data)")
    marks += board["model"].isin(stored_models(results)).map({True: " (stored)", False: ""})
    columns = {
        "Rank": shown(board["rank"], whole),
        "Model": board["model"].replace(NOT_USABLE) + marks,
        "Skill": shown(board["skill"], percent).where(board["skill"].notna(), board["status"]),
        "Interval": sorting_on(board["skill_low"], interval).where(has_interval, MISSING),
        "p vs leader": shown(board["p_leader"], p_value),
        f"p vs {results.record['reference']}": shown(board["p_reference"], p_value),
    }
    for name, (heading, style) in HEADLINES.items():
        if name in board and board[name].notna().any():
            columns[heading] = shown(board[name], style)
    if results.across_stations and board["stations"].min() < (total := len(counting(results))):
        columns["Stations"] = shown(board["stations"], lambda own: f"{whole(own)} of {total}")
    columns["Cost (s)"] = shown(board["fit_seconds"] + board["predict_seconds"], seconds)
    return pd.DataFrame(columns)


def stored_models(results: RunResults) -> list[str]:
    """The models that `--against` added from stored scores."""
    return results.record.get("against", {}).get("models", [])


def counting(results: RunResults) -> pd.DataFrame:
    """The `dataset` and `group` of each station that counts towards the ranks."""
    return (
        results.details["stations"].dropna(subset="skill")[["dataset", "group"]].drop_duplicates()
    )


def pooled(results: RunResults) -> pd.DataFrame:
    """The scores over all folds: a row per target, horizon and model, and a column per metric."""
    scores = results.scores[results.scores["fold"] == "all"]
    keys = ["target", "horizon", "model"]
    return scores.pivot_table("value", keys, "metric", sort=False)


def counted(results: RunResults, metric: str) -> pd.DataFrame:
    """A metric for each model, target and horizon, without what the ranks leave out."""
    return counted_scores(results.scores, metric, results.record["dataset"].get("left_out", []))


def sections(results: RunResults) -> Iterator[Section]:
    """The tables that follow the ranking of one dataset."""
    if results.scores.empty:
        return
    scores = pooled(results)
    if results.record["task"] == "classification":
        rest = scores.droplevel(["target", "horizon"]).reindex(results.leaderboard["model"])
        styles = {name: (name, decimal) for name in rest}
        yield "All metrics", "", _styled(rest.dropna(how="all"), styles)
        return
    yield from (("Alerts", *table) for table in _alerts(results, scores))
    if (results.comparisons["test"] == "wilcoxon").any():
        yield "The paper's test beside ours", "", _both_tests(results)
        yield from (("Mean ± sd over folds", *table) for table in _over_folds(results))
    yield from (("By target and horizon", *table) for table in _cells(results, scores))


def _styled(scores: pd.DataFrame, styles: dict[str, tuple[str, Format]]) -> pd.DataFrame:
    columns = {
        h: shown(scores[name], style) for name, (h, style) in styles.items() if name in scores
    }
    return pd.DataFrame(columns, index=scores.index).reset_index().rename(columns=_heading)


def _heading(name: str) -> str:
    return name.title() if name in ("model", "horizon") else name


def unit(results: RunResults, name: str) -> str:
    return next(v["unit"] for v in results.record["dataset"]["variables"] if v["name"] == name)


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def step(results: RunResults) -> tuple[float, str]:
    """The length of a step, and its unit."""
    return in_whole_units(parse_duration(results.record["dataset"]["step"]))


def ahead(results: RunResults, horizon: int) -> str:
    return numeral(f"{lead_time(results, horizon)} ahead", horizon)


def in_seconds(duration: str) -> float:
    return float(pd.Timedelta(parse_duration(duration)).total_seconds())


def lead_time(results: RunResults, horizon: Any) -> Numeral:
    """A horizon, which across stations is a duration already."""
    if results.across_stations:
        size, name = in_whole_units(parse_duration(horizon))
        return numeral(f"{size:g} {name}", in_seconds(horizon))
    size, name = step(results)
    return numeral(f"{horizon * size:g} {name}", horizon)


def cell_heading(results: RunResults, target: str, horizon: int) -> str:
    return f"{with_unit(target, unit(results, target))}, {ahead(results, horizon)}"


def _cells(results: RunResults, scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    ranked_on = set(counted(results, "crps").set_index(["target", "horizon"]).index)
    place = scores.groupby(["target", "horizon"], sort=False).ngroup()
    every = _styled(scores.iloc[np.lexsort([scores["crps"], place])], CELL_COLUMNS)
    for (target, horizon), rows in every.groupby(["target", "Horizon"], sort=False):
        remark = "" if (target, horizon) in ranked_on else " (left out of the ranks)"
        yield cell_heading(results, target, horizon) + remark, rows.loc[:, "Model":]


def _alerts(results: RunResults, scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for alert in results.record["dataset"]["alerts"]:
        styles = {
            f"{measure}_{alert['name']}": (measure.replace("_", " ").capitalize(), whole)
            for measure in ("brier_skill", *COUNTS)
        }
        styles[f"brier_skill_{alert['name']}"] = ("Brier skill", percent)
        rows = scores[scores.index.get_level_values("target") == alert["target"]]
        if rows.empty:  # a note says that the target has too few readings
            continue
        heading = f"{alert['target']} {alert['side']} {alert['limit']:g}"
        heading = f"{heading} {unit(results, alert['target'])}".strip()
        rows = (
            rows.droplevel("target")
            .sort_values("crps")
            .sort_index(level=0, sort_remaining=False, kind="stable")
        )
        yield heading, _styled(rows.rename(lambda steps: ahead(results, steps), level=0), styles)


def _over_folds(results: RunResults) -> Iterator[tuple[str, pd.DataFrame]]:
    scores = results.scores
    scores = scores[(scores["fold"] != "all") & scores["metric"].isin(FOLD_COLUMNS)]
    for (target, horizon), rows in scores.groupby(["target", "horizon"], sort=False):
        values = rows.groupby(["model", "metric"])["value"]
        text = shown(values.mean(), number) + " ± " + shown(values.std(), "{:.2g}".format)
        table = sorting_on(values.mean(), text).unstack().filter(FOLD_COLUMNS).fillna(MISSING)
        table = table.rename(columns=FOLD_COLUMNS).rename_axis(index="Model", columns=None)
        yield cell_heading(results, target, horizon), table.reset_index()


def _both_tests(results: RunResults) -> pd.DataFrame:
    """Each model against the leader: Wilcoxon on min-max CRPS, and Diebold-Mariano."""
    board, tests = results.leaderboard.set_index("model"), results.comparisons
    leader, tests = board.index[0], tests[tests["test"] == "wilcoxon"]
    both = both_ways(tests)
    rows = both[both["model_b"] == leader].set_index("model_a").rename_axis("model")
    styles: dict[str, tuple[str, Format]] = {
        "difference": (f"Min-max CRPS above {leader}", number),
        "ci_low": ("Bootstrap low", number),
        "ci_high": ("Bootstrap high", number),
        "p_adjusted": ("Wilcoxon p", p_value),
        "p_leader": ("Diebold-Mariano p", p_value),
    }
    return _styled(rows.join(board["p_leader"]).sort_values("difference"), styles)


def variables(results: RunResults) -> pd.DataFrame:
    """What was read, what was dropped, and how complete each variable is."""
    data = results.record["dataset"]
    read = {column["variable"]: column for column in data["columns"]}
    rows = []
    for variable in data["variables"]:
        column = read.get(variable["name"], {})
        dropped = ", ".join(f"{n:,} {cause}" for cause, n in column.get("dropped", {}).items())
        source, unit = column.get("source"), variable["unit"]
        observed = numeral(percent(variable["coverage"]), variable["coverage"])
        rows.append((variable["name"], source or "", unit or "", observed, dropped))
    headings = ["Variable", "Column", "Unit", "Observed", "Dropped"]
    table = pd.DataFrame(rows, columns=headings, dtype=object)
    return table.loc[:, (table != "").any()]
