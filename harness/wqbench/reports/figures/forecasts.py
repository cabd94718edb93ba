"""Figures of the forecasts of the models that the reader picks."""

from typing import Any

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
from wqbench.reports.vega import FAINT, Chart, chart, layer, quantity, tips
from wqbench.results.results import RunResults
from wqbench.tasks.forecasting.details import PIT_BINS


def horizons(results: RunResults) -> Figure:
    crps, reference = tables.counted(results, "crps"), results.record["reference"]
    crps = crps.pivot_table("value", ["target", "horizon"], "model", sort=False)
    crps = crps[crps[reference] > NO_LOSS]
    cells = (1 - crps.div(crps[reference], axis=0)).stack().rename("skill").reset_index()
    size, unit = tables.step(results)
    cells["ahead"] = cells.pop("horizon").astype(float) * size
    # A window's extreme has a single horizon, which the other targets may lack.
    single = cells.groupby("target")["ahead"].transform("nunique") == 1
    panels = _by_horizon(cells[~single], unit, reference)
    for lead, rows in cells[single].groupby("ahead"):
        x = names(
            "target", rows["target"].unique(), labelAngle=-30 * (rows["target"].nunique() > 1)
        )
        panels.append(Panel([_skill_lines(rows, x, reference)], f"{lead:g} {unit} ahead"))
    title = "Skill by target" if single.all() else "Skill by horizon"
    caption = "The picked models in colour, the others in grey. Far worse skills are cut off."
    return Figure(title, caption, panels, needs_key=True)


def _by_horizon(cells: pd.DataFrame, unit: str, reference: str) -> list[Panel]:
    x = quantity("ahead", f"Horizon ({unit})", ".4~g", type="sqrt", nice=False, padding=10)
    x["axis"] |= {"values": sorted(cells["ahead"].unique())}
    groups = list(cells.groupby("target", sort=False))
    if len(groups) > 1:
        mean = cells.groupby(["model", "ahead"], as_index=False)["skill"].mean()
        groups.insert(0, ("Mean over targets", mean))
    return [Panel([_skill_lines(rows, x, reference)], name) for name, rows in groups]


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
    title, cells = "Reliability and PIT histograms", cell_choices(results, curves)
    return Figure(title, caption, panels, panel_width=250, needs_key=True, **cells)


def cell_choices(results: RunResults, rows: pd.DataFrame) -> dict[str, Any]:
    """A figure's `choices` and `horizons`, for the targets and horizons that its rows have."""
    cells = rows[["target", "horizon"]].drop_duplicates().to_numpy().tolist()
    horizons = {
        name: sorted(int(horizon) for target, horizon in cells if target == name)
        for name in results.record["dataset"]["targets"]
    }
    horizons = {name: own for name, own in horizons.items() if own}
    every = sorted({horizon for own in horizons.values() for horizon in own})
    choices = {
        "target": {name: name for name in horizons},
        "horizon": {horizon: tables.ahead(results, horizon) for horizon in every},
    }
    return {"choices": choices, "horizons": horizons}
