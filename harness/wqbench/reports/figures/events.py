"""Figures of the picked models' forecasts around the most extreme readings."""

from typing import Any

import numpy as np
import pandas as pd

from wqbench.reports import tables
from wqbench.reports.figures.base import ALIGNED, FULL_WIDTH, PICKED, Figure, Panel, by_model
from wqbench.reports.figures.forecasts import cell_choices
from wqbench.reports.vega import GREY, INK, Chart, chart, clock, layer, quantity, tips
from wqbench.results.results import RunResults

EVENT_NAMES = {1: "largest", 2: "second largest", 3: "third largest"}
AXES = {"readings": "fits the readings", "intervals": "fits the intervals"}
CUT_OFF = "Triangles mark where a forecast leaves the axis, and a note says how far it goes."


def largest(results: RunResults) -> Figure | None:
    if not len(results.details.get("event_forecasts", ())):
        return None
    forecasts, readings = results.details["event_forecasts"], results.details["event_readings"]
    gates = None
    if "event_probability" in forecasts:
        gates = forecasts.drop(columns=["median", "lower", "upper"], errors="ignore").dropna()
        forecasts = forecasts.drop(columns="event_probability")
    mixtures = results.details.get("event_mixtures")
    panels = []
    for (target, event), window in readings.groupby(["target", "event"], sort=False):
        x, unit = clock(*window["time"].iloc[[0, -1]]), tables.unit(results, target)
        beneath = [] if gates is None else [_gate(gates, x)]
        beneath += [] if mixtures is None else [_mixture(mixtures, x, unit)]
        peak = window["time"][window["peak"]].iloc[0][:16]
        for axis, ends in _axes(window["reading"]).items():
            layers = _bands(readings, tables.with_unit(target, unit), ends)
            about = {"target": target, "event": int(event), "axis": axis}
            charts = [chart(forecasts, *layers, x=x), *beneath]
            panels.append(Panel(charts, f"peak at {peak}", about, per_model=True))
    caption = f"The most extreme test readings, {_explained(results)}"
    if gates is not None:
        caption += " Beneath, for a model with a gate, is its probability of an event."
    if mixtures is not None:
        caption += (
            " At the shortest horizon, a mixture also shows the raw scale of each Gaussian, drawn "
            "thicker for more weight."
        )
    cells = cell_choices(results, forecasts)
    events = {int(event): EVENT_NAMES[event] for event in readings["event"].unique()}
    cells["choices"] |= {"event": events, "axis": AXES}
    return Figure("The largest events", caption, panels, **cells)


def storm(results: RunResults) -> Figure | None:
    """The variables one above the other, on one clock."""
    readings = results.details.get("storm_readings")
    if readings is None or readings["variable"].nunique() < 2:
        return None
    trigger, forecasts = readings["event_of"].iloc[0], results.details["storm_forecasts"]
    forecasts = forecasts.rename(columns={"target": "variable"})
    peaks = results.details["event_readings"].query("peak and target == @trigger")
    readings, peaks = readings.drop(columns="event_of"), peaks[["event", "time"]]
    panels = []
    for (event, name), window in readings.groupby(["event", "variable"], sort=False):
        x, unit = clock(*window["time"].iloc[[0, -1]]), tables.unit(results, name)
        if window["reading"].isna().all():
            continue
        for axis, ends in _axes(window["reading"]).items():
            peak = layer("rule", {"color": GREY, "strokeDash": [3, 3]}, peaks)
            layers = _bands(readings, unit or " ", ends, forecasts)
            drawing = chart(readings, peak, *layers, height=120, x=x)
            about = {"event": int(event), "variable": name, "axis": axis}
            panels.append(Panel([drawing], name, about))
    choices: dict[str, dict[Any, str]] = {
        "event": {int(n): f"{EVENT_NAMES[n]}, {time[:10]}" for n, time in peaks.to_numpy()}
    }
    if horizons := sorted(map(int, forecasts["horizon"].unique())):
        choices["horizon"] = {horizon: tables.ahead(results, horizon) for horizon in horizons}
    caption = (
        f"Every variable around an extreme of {trigger}, which the dashed line marks. Readings are "
        f"{_explained(results)}"
    )
    title, choices = "One storm across the variables", choices | {"axis": AXES}
    return Figure(title, caption, panels, choices, FULL_WIDTH, needs_key=True)


def _explained(results: RunResults) -> str:
    level = tables.level(results.record["protocol"]["level"])
    return (
        f"in black, with each model's median and calibrated {level} interval as issued one horizon "
        f"earlier. {CUT_OFF}"
    )


def _axes(readings: pd.Series) -> dict[str, list[float] | None]:
    """The ends of each of `AXES`. The first is one for all models, which no wild interval sets."""
    low, high = readings.min(), readings.max()
    margin = 0.3 * (high - low) or 1
    floor = -margin / 4 if low >= 0 else -np.inf
    return {"readings": [float(max(low - margin, floor)), float(high + margin)], "intervals": None}


def _bands(
    readings: pd.DataFrame,
    title: str,
    ends: list[float] | None,
    overlaid: pd.DataFrame | None = None,
) -> list[Chart]:
    """Layers of the chart's own forecasts, of one model, or else of all picked ones `overlaid`."""
    scale: Chart = {"domain": ends, "nice": False} if ends else {}
    y = _aligned(quantity("median", title, **scale))
    rows: Chart = {"data": overlaid, "where": PICKED, **by_model(legend=overlaid is not None)}
    band = {"opacity": 0.28 if overlaid is None else 0.15, "clip": True}
    observed = {"color": INK, "strokeWidth": 1, "point": {"color": INK, "size": 14}}
    layers = [
        layer("area", band, y=y | {"field": "lower"}, y2={"field": "upper"}, **rows),
        layer("line", {"clip": True, "strokeWidth": 1.8}, y=y, **rows),
        layer("line", observed, readings, y=y | {"field": "reading"}, tooltip=tips(reading=".6~g")),
    ]
    if ends:
        layers += _cut_off("lower", ends[0], rows) + _cut_off("upper", ends[1], rows)
    return layers


def _cut_off(end: str, limit: float, rows: Chart) -> list[Chart]:
    """Triangles along the edge that forecasts pass, and a note of the farthest that they go."""
    above = end == "upper"
    edge, direction = (0, "up") if above else ("height", "down")
    reach = {"calculate": f"isValid(datum.{end}) ? datum.{end} : datum.median", "as": "reach"}
    beyond = f"{PICKED} && isValid(datum.reach) && datum.reach {'>' if above else '<'} {limit}"
    farthest = {"op": "max" if above else "min", "field": "reach", "as": "reach"}
    said = f"'cut off: {direction} to ' + format(datum.reach, ',.3~r')"
    triangles = {"shape": f"triangle-{direction}", "filled": True, "size": 30, "y": edge}
    corner = {"align": "right", "x": "width"} if above else {"align": "left", "x": 0}
    note = corner | {"y": 0, "dy": -10, "fontSize": 10}  # above the plot, clear of the lines
    steps = [reach, {"filter": beyond}]
    summed = [{"aggregate": [farthest]}, {"filter": "isValid(datum.reach)"}]
    return [
        layer("point", triangles, **rows) | {"transform": steps},
        layer("text", note, rows["data"], x=None, text={"field": "said"})
        | {"transform": [*steps, *summed, {"calculate": said, "as": "said"}]},
    ]


def _gate(gates: pd.DataFrame, x: Chart) -> Chart:
    y = _aligned(quantity("event_probability", "Gate", "%", domain=[0, 1]), values=[0, 0.5, 1])
    area = {"opacity": 0.7, "interpolate": "step"}
    return chart(gates, layer("area", area, **by_model(legend=False)), height=55, x=x, y=y)


def _mixture(mixtures: pd.DataFrame, x: Chart, unit: str) -> Chart:
    y = quantity("scale", tables.with_unit("Scale", unit), "~g", type="log")
    y = _aligned(y, tickCount=3, grid=False)
    widths = {"domain": [0, 1], "range": [0.8, 7]}
    weight = {"field": "weight", "type": "quantitative", "scale": widths, "legend": None}
    tooltip = tips(part="", weight=".1%", mean=".4~g", scale=".3~g")
    return chart(
        mixtures,
        layer("trail", {"opacity": 0.7}, size=weight, detail={"field": "part"}),
        layer("point", {"opacity": 0}, tooltip=tooltip),
        height=80,
        x=x,
        y=y,
        **by_model(legend=False),
    )


def _aligned(position: Chart, **axis: Any) -> Chart:
    return position | {"axis": position["axis"] | ALIGNED | axis}
