"""The fan chart of `wqbench forecast`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from wqbench.reports import tables
from wqbench.reports.drawing import svgs_of
from wqbench.reports.outlook import event, heading, issue_line, percent
from wqbench.reports.vega import (
    BLUE,
    INK,
    VERMILION,
    Chart,
    chart,
    clock,
    image_spec,
    layer,
    quantity,
)
from wqbench.results.own_files import write_own
from wqbench.tasks.forecasting.outlook.chances import Chance

BANDS = (("lower", "upper"), ("lower_50", "upper_50"))


def fan_chart(
    recent: pd.DataFrame,
    table: pd.DataFrame,
    chances: Sequence[Chance],
    level: float,
    step: pd.Timedelta,
) -> Chart:
    """A panel for each variable, with its `recent` readings and its forecast in `table`."""
    panels = [
        _panel(
            pd.DataFrame({"time": recent.index, "reading": readings.to_numpy()}),
            table[table["target"] == target],
            [chance for chance in chances if chance.variable == target],
        )
        for target, readings in recent.items()
    ]
    key = "Black: readings. Blue: the median"
    key += f", with its 50% and {tables.level(level)} intervals." if "lower" in table else "."
    key += " Dashed: your threshold." if chances else ""
    title = {"text": issue_line(table, step), "subtitle": key, "offset": 12}
    return {"title": title, "concat": panels, "columns": 2}


def write_charts(charts: Mapping[Path, Chart]) -> None:
    """As SVG, and all at once, since the drawing program is slow to start."""
    images = svgs_of(list(map(image_spec, charts.values())))
    write_own(dict(zip(charts, images, strict=True)))


def _panel(readings: pd.DataFrame, forecast: pd.DataFrame, chances: list[Chance]) -> Chart:
    title = tables.with_unit(*forecast[["target", "unit"]].iloc[0])
    limits = list(dict.fromkeys(chance.threshold for chance in chances))
    # An area needs two steps, so a single step's interval is a thick stroke.
    mark = "area" if len(forecast) > 1 else "rule"
    style = {"color": BLUE, "opacity": 0.22, "strokeWidth": 8}
    bands = [
        layer(mark, style, x=clock(), y=quantity(low, title), y2={"field": high})
        for low, high in BANDS
        if low in forecast
    ]
    median = {"color": BLUE, "point": {"color": BLUE, "size": 12}}
    past = {"color": INK, "strokeWidth": 1.2, "point": {"color": INK, "size": 6}}
    dashed = {"color": VERMILION, "strokeDash": [5, 3]}
    layers = [layer("line", past, readings, x=clock(), y=quantity("reading", title))]
    if forecast["median"].notna().any():
        layers = [
            *bands,
            layer("line", median, x=clock(), y=quantity("median", title)),
            *layers,
            layer("rule", dashed, pd.DataFrame({"limit": limits}), y=quantity("limit", title)),
        ]
    risks = [f"Chance of {event(chance)}: {percent(chance)}" for chance in chances]
    caption = {"text": heading(forecast), "subtitle": risks}
    drawn = chart(forecast.drop(columns="issued"), *layers, height=170)
    return drawn | {"width": 420, "title": caption}
