"""The figure of how well the chances of `--within` held."""

import numpy as np
import pandas as pd

from wqbench.reports.alerts import FEW_FORECASTS, alert_heading
from wqbench.reports.figures.base import Figure, Panel, guide
from wqbench.reports.vega import BLUE, FAINT, VERMILION, Chart, chart, layer, quantity, tips
from wqbench.results.results import RunResults
from wqbench.results.windows import QUESTION, questions, window_scores
from wqbench.tasks.forecasting.alert_scores import NEAR, STATED


def reliability(results: RunResults) -> Figure | None:
    units = {asked["variable"]: asked["unit"] for asked in questions(results)}
    reference, panels = results.record["reference"], []
    for question, rows in window_scores(results).groupby(QUESTION, sort=False):
        best = rows["model"].iloc[0]
        title = f"{alert_heading(question, units[question[0]])} (blue: {best})"
        panels.append(Panel([_diagram(_marks(rows, best, reference))], title))
    caption = (
        "How often it happened, against the chance that was given. Honest chances follow the "
        f"diagonal. Blue is the model with the best chances, orange is {reference}, and grey the "
        f"others. A hollow mark rests on under {FEW_FORECASTS} forecasts."
    )
    return Figure("Reliability of the alerts", caption, panels) if panels else None


def _marks(rows: pd.DataFrame, best: str, reference: str) -> pd.DataFrame:
    """A row for each model and band of chances that it gave, at the band's middle."""
    roles = np.select([rows["model"] == best, rows["model"] == reference], [0, 1], 2)
    bands = [
        pd.DataFrame(
            {
                "model": rows["model"],
                "role": roles,
                "chance": (max(stated - NEAR, 0) + min(stated + NEAR, 100)) / 200,
                "came_true": rows[f"came_true_{stated}"],
                "forecasts": rows[f"said_{stated}"],
            }
        )
        for stated in STATED
    ]
    return pd.concat(bands).dropna().sort_values("role", ascending=False, kind="stable")


def _diagram(marks: pd.DataFrame) -> Chart:
    shades = {"domain": [0, 1, 2], "range": [BLUE, VERMILION, FAINT]}
    colour = {"field": "role", "type": "nominal", "scale": shades, "legend": None}
    few = {"test": f"datum.forecasts < {FEW_FORECASTS}", "value": "white"}
    tooltip = tips(model="", chance=".0%", came_true=".1%", forecasts=",")
    dots = {"size": 55, "opacity": 1, "filled": True}
    return chart(
        marks,
        guide(x=0, y=0, x2=1, y2=1),
        layer("line", where="datum.role == 2", stroke=colour, detail={"field": "model"}),
        layer("line", where="datum.role < 2", stroke=colour),
        layer(
            "point",
            dots | {"strokeWidth": 1.5},
            where="datum.role < 2",
            stroke=colour,
            fill=colour | {"condition": few},
            tooltip=tooltip,
        ),
        height=260,
        x=quantity("chance", "Chance given", "%", domain=[0, 1]),
        y=quantity("came_true", "Came true", "%", domain=[0, 1]),
    )
