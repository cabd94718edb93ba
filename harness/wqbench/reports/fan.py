"""The fan chart of `wqbench forecast`."""

from pathlib import Path

import pandas as pd

from wqbench.reports import tables
from wqbench.reports.outlook import heading, when
from wqbench.reports.vega import (
    BLUE,
    INK,
    VERMILION,
    Chart,
    chart,
    clock,
    layer,
    quantity,
    write_image,
)

BANDS = (("lower", "upper"), ("lower_50", "upper_50"))


def write_fan_chart(
    recent: pd.DataFrame,
    table: pd.DataFrame,
    thresholds: list[tuple[str, float]],
    level: float,
    step: pd.Timedelta,
    path: Path,
) -> None:
    """Draw each target's `recent` readings and its forecast in `table`, as SVG."""
    panels = [
        _panel(
            pd.DataFrame({"time": recent.index, "reading": recent[target].to_numpy()}),
            forecast,
            tables.with_unit(target, forecast["unit"].iloc[0]),
            [limit for name, limit in thresholds if name == target],
        )
        for target, forecast in table.groupby("target", sort=False)
    ]
    key = "Black: readings. Blue: the median"
    key += f", with its 50% and {tables.level(level)} intervals." if "lower" in table else "."
    key += " Dashed: your threshold." if thresholds else ""
    title = {"text": f"Forecast from {when(recent.index[-1], step)}", "subtitle": key}
    write_image({"title": title | {"offset": 12}, "concat": panels, "columns": 2}, path)


def _panel(
    readings: pd.DataFrame, forecast: pd.DataFrame, title: str, limits: list[float]
) -> Chart:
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
    return chart(forecast, *layers, height=170) | {"width": 420, "title": heading(forecast)}
