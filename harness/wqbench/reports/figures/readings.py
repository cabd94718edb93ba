"""Figures of a series itself."""

import pandas as pd

from wqbench.reports import tables
from wqbench.reports.figures.base import ALIGNED, FULL_WIDTH, Figure, Panel, names
from wqbench.reports.vega import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    Chart,
    chart,
    clock,
    layer,
    quantity,
    tips,
)
from wqbench.results.results import RunResults

STRONGEST_PAIRS = 10
CORRELATION = {
    "field": "correlation",
    "type": "quantitative",
    "scale": {
        "domain": [-1, 0, 1],
        "range": [PALETTE[4], "#f4f5f7", PALETTE[5]],
        "interpolate": "rgb",
    },
    "legend": None,
}


def overview(results: RunResults) -> Figure:
    rows, starts = results.details["overview"], results.details["test_starts"]
    first, second = map(pd.Timestamp, rows["time"].head(2))
    last, width = pd.Timestamp(rows["time"].iloc[-1]), second - first
    ends = {"calculate": f"time(datum.time) + {width.total_seconds() * 1000}", "as": "end"}
    missing = {"field": "missing", "type": "quantitative", "legend": None}
    shade = missing | {"scale": {"domain": [0, 1], "range": [0.08, 0.5]}}
    gaps = layer(
        "rect", {"color": PALETTE[4]}, x2={"field": "end", "type": "temporal"}, opacity=shade
    )
    gaps["transform"] = [{"filter": "datum.missing > 0"}, ends]
    envelope = {"color": BLUE, "stroke": BLUE, "strokeWidth": 0.8, "strokeJoin": "round"}
    panels = []
    for name in rows["variable"].unique():
        y = quantity("low", tables.unit(results, name) or None)
        y["axis"] |= ALIGNED | {"tickCount": 3, "title": y["axis"]["title"] or " "}
        drawing = chart(
            rows,
            gaps,
            layer("area", envelope | {"strokeCap": "round"}, y=y, y2={"field": "high"}),
            layer("rule", {"color": INK, "strokeDash": [3, 3]}, starts, tooltip=tips(fold="")),
            height=80,
            x=clock(first, last + width),
        )
        panels.append(Panel([drawing], name, {"variable": name}))
    caption = (
        "The range of the readings in each short stretch of time, so that every spike shows. "
        "Gaps are amber, and each dashed line starts a test span."
    )
    return Figure("Readings and gaps", caption, panels, panel_width=FULL_WIDTH)


def correlations(results: RunResults) -> Figure | None:
    rows = results.details["correlations"]
    order = rows["variable"].unique()
    if len(order) < 2:
        return None
    tooltip = tips(variable="", other="", correlation=".2f")
    figures = {"field": "correlation", "format": ".2f"}
    drawing = chart(
        rows.dropna(),
        layer("rect", {"stroke": "white"}, color=CORRELATION, tooltip=tooltip),
        layer("text", {"fontSize": {"expr": f"min(11, room / {5 * len(order)})"}}, text=figures),
        height=30 * len(order),
        x=names("other", order, labelAngle=-35),
        y=names("variable", order),
    )
    caption = "Pearson's correlation, over the steps at which both variables were observed."
    return Figure("Correlations", caption, [Panel([drawing])])


def lead_lag(results: RunResults) -> Figure | None:
    rows = results.details["lead_lag"].head(STRONGEST_PAIRS)
    if rows.empty:
        return None
    size, unit = tables.step(results)
    rows = rows.assign(pair=rows["trigger"] + " → " + rows["target"], lead=-rows["lag"] * size)
    rows["text"] = rows["correlation"].map("r = {:.2f}".format)
    x = quantity("lead", f"Lead of the first variable ({unit})", zero=True)
    x["axis"]["tickMinStep"] = size
    dot: Chart = {"filled": True, "opacity": 1, "size": 60, "color": BLUE}
    y = names("pair", rows["pair"], labelExpr="truncate(datum.label, room / 13, 'center')")
    drawing = chart(
        rows,
        layer("rule", {"color": GREY}, x=x, x2={"datum": 0}),
        layer("point", dot, x=x, tooltip=tips(pair="", lead="~g", correlation=".2f")),
        layer("text", {"align": "right", "x": "width", "dx": 56}, text={"field": "text"}),
        height=22 * len(rows),
        y=y,
    )
    caption = (
        "The delay at which each of the most correlated pairs peaks. A shared daily or yearly "
        "cycle can make such a peak: it shows no cause."
    )
    return Figure("Lead and lag", caption, [Panel([drawing])])
