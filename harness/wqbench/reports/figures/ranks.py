"""Figures of the ranking, for either task."""

from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools
from wqbench.core.errors import InputError
from wqbench.core.notation import parse
from wqbench.reports import findings, prose, tables
from wqbench.reports.figures.base import Figure, Panel, guide, names, scored, skill_range
from wqbench.reports.pairs import MOST_COMPARED, tested_pairs
from wqbench.reports.vega import (
    BLUE,
    FAINT,
    GREY,
    PALETTE,
    VERMILION,
    Chart,
    chart,
    layer,
    quantity,
    tips,
)
from wqbench.results.results import RunResults

MOST_ROWS = 60
ROW_HEIGHT = 22
SKILL_TIPS = tips(model="", skill=".1%", skill_low=".1%", skill_high=".1%")


def skill(results: RunResults) -> Figure:
    board = scored(results).head(MOST_ROWS)
    board = board.assign(
        text=board["skill"].map(tables.percent),
        kind=np.select([board["best"], board["status"] == "ranked"], ["best", "ranked"], "oracle"),
    )
    domain = skill_range(
        board["skill_low"].fillna(board["skill"]), board["skill_high"].fillna(board["skill"])
    )
    x = quantity("skill", _skill_title(results), "%", domain=domain, clamp=True, nice=False)
    colours = {"domain": ["best", "ranked", "oracle"], "range": [BLUE, GREY, VERMILION]}
    colour = {"field": "kind", "scale": colours, "legend": None}
    bar = {"strokeWidth": 2, "strokeCap": "round"}
    arrow, cut = _dots(40) | {"shape": "triangle-left"}, f"datum.skill_low < {domain[0]}"
    drawing = chart(
        board,
        guide(x=0),
        layer("rule", bar, x=x | {"field": "skill_low"}, x2={"field": "skill_high"}, color=colour),
        layer("point", arrow, where=cut, x=x | {"field": "skill_low"}, color=colour),
        layer("point", _dots(60), x=x, color=colour, shape=_off_scale(domain), tooltip=SKILL_TIPS),
        layer("text", {"align": "right", "x": "width", "dx": 52}, text={"field": "text"}),
        height=ROW_HEIGHT * len(board),
        y=names("label", board["label"], grid=True),
    )
    level = tables.level(1 - results.record["protocol"]["significance"])
    caption = "Skill alone: no test here could give it an interval."
    if (board["skill_low"] < board["skill_high"]).any():
        caption = f"Skill with its {level} confidence interval."
    if board["best"].any():
        caption += f" Blue marks {prose.starred(results)}."
    caption += " A triangle marks a skill or an interval that goes beyond the axis."
    return Figure("Skill", caption + _only_best(results, MOST_ROWS), [Panel([drawing])])


def significance(results: RunResults) -> Figure | None:
    board = scored(results).query("status == 'ranked'").head(MOST_COMPARED)
    if not findings.is_tested(results):
        return None
    labels = board.set_index("model")["label"]
    tests = tested_pairs(results)
    cells = pd.DataFrame(
        {
            "row": tests["model_a"].map(labels),
            "column": tests["model_b"].map(labels),
            "sign": np.select([~tests["clear"], tests["difference"] < 0], ["", "+"], "−"),
            "adjusted_p": tests["p_adjusted"].map(tables.p_value),
        }
    )
    colours = {"domain": ["+", "−", ""], "range": [BLUE, PALETTE[4], "#e4e8ec"]}
    tooltip = tips(row="", column="", adjusted_p="")
    ranks_only: Chart = {
        "labelExpr": "split(datum.label, '.')[0]",
        "labelAngle": 0,
        "labelOverlap": False,
    }
    ranks_only["labelFontSize"] = {"expr": f"min(11, room / {2.4 * len(board):g})"}
    colour = {"field": "sign", "scale": colours, "legend": None}
    drawing = chart(
        cells,
        layer("rect", {"stroke": "white"}, color=colour, tooltip=tooltip),
        layer("text", {"color": "white", "fontSize": 13}, text={"field": "sign"}, tooltip=tooltip),
        height=ROW_HEIGHT * len(board),
        x=names("column", labels, title="The other model, by rank", **ranks_only),
        y=names("row", labels),
    )
    caption = (
        "The row's model is significantly better (+) or worse (−) than the column's, after Holm's "
        "adjustment. Grey means no clear difference."
    )
    if len(tests) < len(board) * (len(board) - 1):
        caption += " A blank pair could not be tested."
    caption += _only_best(results, MOST_COMPARED)
    return Figure("Who beats whom", caption, [Panel([drawing])])


def cost(results: RunResults) -> Figure | None:
    board = scored(results).query("status == 'ranked'").head(MOST_ROWS)
    board = board.dropna(subset="fit_seconds")  # which some boards do not store
    if board.empty:
        return None
    seconds = (board["fit_seconds"] + board["predict_seconds"]).clip(lower=0.01)
    board = board.assign(seconds=seconds).sort_values("seconds", kind="stable")
    board["efficient"] = board["skill"] >= board["skill"].cummax()
    board = board.sort_values("skill")  # so that the better of two marks lies on top
    domain = skill_range(board["skill"], board["skill"])
    y = quantity("skill", _skill_title(results), "%", domain=domain, clamp=True, nice=False)
    x = quantity("seconds", "Fit and predict (seconds per fold)", "~g", type="log", padding=16)
    x["axis"]["values"] = [10.0**power for power in range(-2, 6)]
    x["scale"]["domain"] = [seconds.min() / 3, 1.5 * max(seconds.max(), 10 * seconds.min())]
    board["rank"] = board["rank"].mask(_covered(board, x["scale"]["domain"], domain), "")
    colour = {"condition": {"test": "datum.efficient", "value": BLUE}, "value": GREY}
    tooltip = tips(model="", skill=".1%", seconds=".3~g")
    front = {"color": BLUE, "interpolate": "step-after", "strokeWidth": 1}
    named = {"align": "right", "dx": -10, "dy": -12, "color": BLUE, "limit": {"expr": "room / 4"}}
    drawing = chart(
        board,
        layer("line", front, where="datum.efficient"),
        layer("text", named, where="datum.efficient", text={"field": "model"}),
        layer("point", _dots(340) | {"stroke": "white"}, color=colour, tooltip=tooltip),
        layer("text", {"color": "white", "fontSize": 10}, text={"field": "rank"}, tooltip=tooltip),
        height=320,
        x=x,
        y=y,
    )
    caption = (
        "Marks bear their models' ranks. Nothing cheaper scores better than a blue one. "
        "Far worse skills rest on the bottom edge."
    )
    return Figure("Accuracy against cost", caption, [Panel([drawing])])


def _covered(board: pd.DataFrame, seconds: list[float], skills: list[float]) -> Bools:
    """Which marks lie under a later one, where two numbers would be illegible."""
    across = np.log(board["seconds"].to_numpy()) / np.ptp(np.log(seconds))
    up = board["skill"].clip(*skills).to_numpy() / np.ptp(skills)
    near = (np.abs(across[:, None] - across) < 0.025) & (np.abs(up[:, None] - up) < 0.04)
    return np.triu(near, 1).any(1)


def sweeps(results: RunResults) -> Figure | None:
    """A panel for each parameter that takes several values in the rows of one model."""
    board = scored(results).set_index("model", drop=False)
    settings: dict[tuple[str, str], dict[str, tuple[str, str]]] = defaultdict(dict)
    for model in board.index:
        with suppress(InputError):
            choice = parse(model)
            for key, value in choice.settings.items():
                if key in choice.tuned:  # it has no one value, so no place on the axis
                    continue
                rest = ", ".join(f"{k}={v}" for k, v in choice.settings.items() if k != key)
                settings[choice.name, key][model] = value, rest
    panels = []
    for (family, key), found in settings.items():
        rows = pd.DataFrame(found.values(), list(found), ["value", "others"]).join(board)
        if rows["value"].nunique() > 1:
            panels.append(Panel([_sensitivity(rows, key, _skill_title(results))], family))
    caption = (
        "Skill and its interval as one parameter changes. A line joins rows whose other "
        "parameters are equal. Choosing the best row on these folds flatters its score."
    )
    return Figure("Sweep sensitivity", caption, panels) if panels else None


def _sensitivity(rows: pd.DataFrame, parameter: str, title: str) -> Chart:
    rows = rows.sort_values("value", key=lambda text: pd.to_numeric(text, errors="coerce"))
    x = names("value", rows["value"].unique(), title=parameter, labelAngle=0, labelOverlap=True)
    y = quantity("skill", title, "~%")
    bar = {"color": FAINT, "strokeWidth": 3}
    return chart(
        rows[["model", "value", "others", "skill", "skill_low", "skill_high"]],
        layer("rule", bar, y=y | {"field": "skill_low"}, y2={"field": "skill_high"}),
        layer("line", {"color": BLUE, "strokeWidth": 1.2}, y=y, detail={"field": "others"}),
        layer("point", _dots(45) | {"color": BLUE}, y=y, tooltip=SKILL_TIPS),
        x=x,
    )


def _dots(size: int) -> Chart:
    return {"filled": True, "opacity": 1, "size": size}


def _off_scale(domain: list[float]) -> Chart:
    beyond = {"test": f"datum.skill < {domain[0]}", "value": "triangle-left"}
    return {"condition": beyond, "value": "circle"}


def _skill_title(results: RunResults) -> str:
    return f"Skill against {results.record['reference']}"


def _only_best(results: RunResults, most: int) -> str:
    return f" Only the best {most} are shown." if len(scored(results)) > most else ""
