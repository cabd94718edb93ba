"""Figures of the forecasts of the models that the reader picks."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from wqbench.evaluation.ranking.forecasting import NO_LOSS
from wqbench.reports import tables
from wqbench.reports.figures.base import (
    Figure,
    Panel,
    by_model,
    guide,
    model_lines,
    names,
    skill_range,
)
from wqbench.reports.vega import FAINT, INK, Chart, chart, clock, layer, quantity, tips
from wqbench.results.results import RunResults
from wqbench.tasks.forecasting.details import PIT_BINS

EVENT_NAMES = {1: "largest", 2: "second largest", 3: "third largest"}
ALIGNED = {"minExtent": 42, "maxExtent": 42}


def horizons(results: RunResults) -> Figure:
    crps, reference = tables.counted(results, "crps"), results.record["reference"]
    crps = crps.pivot_table("value", ["target", "horizon"], "model", sort=False)
    crps = crps[crps[reference] > NO_LOSS]
    cells = (1 - crps.div(crps[reference], axis=0)).stack().rename("skill").reset_index()
    size, unit = tables.step(results)
    cells["ahead"] = cells.pop("horizon").astype(float) * size
    leads = sorted(cells["ahead"].unique())
    if len(leads) == 1:
        x = names("target", cells["target"].unique(), labelAngle=-30)
        panels = [Panel([_skill_lines(cells, x, reference)], f"{leads[0]:g} {unit} ahead")]
    else:
        x = quantity("ahead", f"Horizon ({unit})", ".4~g", type="sqrt", nice=False, padding=10)
        x["axis"] |= {"values": leads}
        groups = list(cells.groupby("target", sort=False))
        if len(groups) > 1:
            mean = cells.groupby(["model", "ahead"], as_index=False)["skill"].mean()
            groups.insert(0, ("Mean over targets", mean))
        panels = [Panel([_skill_lines(rows, x, reference)], name) for name, rows in groups]
    title = "Skill by horizon" if len(leads) > 1 else "Skill by target"
    caption = "The picked models in colour, the others in grey. Far worse skills are cut off."
    return Figure(title, caption, panels)


def _skill_lines(rows: pd.DataFrame, x: Chart, reference: str) -> Chart:
    domain = skill_range(rows["skill"], rows["skill"])
    tooltip = tips(model="", skill=".1%")
    faint = {"color": FAINT, "strokeWidth": 1, "clip": True}
    return chart(
        rows,
        layer("line", faint, detail={"field": "model"}, tooltip=tooltip),
        *model_lines(tooltip, clip=True),
        height=190,
        x=x,
        y=quantity("skill", f"Skill against {reference}", "~%", domain=domain, nice=False),
    )


def calibration(results: RunResults) -> Figure | None:
    if "pit" not in results.details:
        return None
    curves = results.details["reliability"]
    pit = results.details["pit"].assign(bin_end=lambda bins: bins["bin_start"] + 1 / PIT_BINS)
    reliability = chart(
        curves,
        guide(x=0, y=0, x2=1, y2=1),
        *model_lines(tips(model="", nominal=".0%", observed=".1%")),
        x=quantity("nominal", "Nominal coverage", "%", domain=[0, 1]),
        y=quantity("observed", "Observed coverage", "%", domain=[0, 1]),
    )
    bars = {"stroke": "white", "strokeWidth": 0.5}
    histogram = chart(
        pit,
        layer("rect", bars, x2={"field": "bin_end"}, y2={"datum": 0}, **by_model(legend=False)),
        guide(y=1 / PIT_BINS),
        x=quantity("bin_start", "PIT: forecast chance below the reading", domain=[0, 1]),
        y=quantity("share", "Share of readings", "~%", zero=True),
    )
    caption = (
        "Before calibration. Intervals under the diagonal are too narrow. An honest histogram is "
        "flat: a U means overconfidence, a hump means caution, and a slope means bias. "
        "Point forecasts have neither."
    )
    panels = [Panel([reliability], "Reliability"), Panel([histogram], per_model=True)]
    choices = _cell_choices(results, curves)
    return Figure("Reliability and PIT histograms", caption, panels, choices, panel_width=250)


def events(results: RunResults) -> Figure | None:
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
        x = clock(*window["time"].iloc[[0, -1]])
        unit = tables.unit(results, target)
        charts = [_bands(forecasts, readings, x, _height(window["reading"], target, unit))]
        charts += [] if gates is None else [_gate(gates, x)]
        charts += [] if mixtures is None else [_mixture(mixtures, x, unit)]
        peak = window["time"][window["peak"]].iloc[0][:16]
        about = {"target": target, "event": int(event)}
        panels.append(Panel(charts, f"peak at {peak}", about, per_model=True))
    level = tables.level(results.record["protocol"]["level"])
    caption = (
        "The most extreme test readings, in black, with each model's median and calibrated "
        f"{level} interval as issued one horizon earlier."
    )
    if gates is not None:
        caption += " Beneath, for a model with a gate, is its probability of an event."
    if mixtures is not None:
        caption += (
            " At the shortest horizon, a mixture also shows the raw scale of each Gaussian, drawn "
            "thicker for more weight."
        )
    counted = {"event": {int(event): EVENT_NAMES[event] for event in readings["event"].unique()}}
    return Figure(
        "The largest events", caption, panels, _cell_choices(results, forecasts) | counted
    )


def _height(readings: pd.Series, target: str, unit: str) -> Chart:
    """One axis for all models, set by the readings, so that a wild interval hides nothing."""
    low, high = readings.min(), readings.max()
    margin = 0.3 * (high - low) or 1
    floor = -margin / 4 if low >= 0 else -np.inf
    domain = [float(max(low - margin, floor)), float(high + margin)]
    return _aligned(quantity("median", tables.with_unit(target, unit), domain=domain, nice=False))


def _bands(forecasts: pd.DataFrame, readings: pd.DataFrame, x: Chart, y: Chart) -> Chart:
    colour = by_model(legend=False)
    band = {"opacity": 0.28, "clip": True}
    observed = {"color": INK, "strokeWidth": 1, "point": {"color": INK, "size": 14}}
    ends: Chart = {"y": y | {"field": "lower"}, "y2": {"field": "upper"}}
    return chart(
        forecasts,
        layer("area", band, **ends, **colour),
        layer("line", {"clip": True, "strokeWidth": 1.8}, y=y, **colour),
        layer("line", observed, readings, y=y | {"field": "reading"}, tooltip=tips(reading=".6~g")),
        x=x,
    )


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


def _cell_choices(results: RunResults, rows: pd.DataFrame) -> dict[str, dict[Any, str]]:
    steps: Iterable[int] = sorted(map(int, rows["horizon"].unique()))
    present = set(rows["target"].unique())
    return {
        "target": {name: name for name in results.record["dataset"]["targets"] if name in present},
        "horizon": {horizon: tables.ahead(results, horizon) for horizon in steps},
    }
