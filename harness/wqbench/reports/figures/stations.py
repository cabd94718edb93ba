"""The figure of a board across stations."""

import pandas as pd

from wqbench.reports.figures.base import FULL_WIDTH, Figure, Panel, names, scored
from wqbench.reports.figures.ranks import MOST_ROWS, ROW_HEIGHT
from wqbench.reports.tables import MISSING, percent, shown
from wqbench.reports.vega import BLUE, INK, VERMILION, chart, layer, tips
from wqbench.results.results import RunResults

COLUMN_WIDTH = 26
NAMES_WIDTH = 200
DARK = 0.7
"""Beyond this share of the strongest colour, a number is white."""


def heat_map(results: RunResults) -> Figure | None:
    rows, board = results.details["stations"], results.leaderboard
    if rows["skill"].isna().all():
        return None
    models = board["model"].head(MOST_ROWS)
    labels = pd.Series(models.tolist(), models)
    labels.update(scored(results).set_index("model")["label"])
    rows = rows[rows["model"].isin(models)]
    stations = rows.sort_values("group", key=_order_of_appearance, kind="stable")[
        "dataset"
    ].unique()
    strongest = max(float(rows["skill"].max()), 0.05)
    cells = pd.DataFrame(
        {
            "station": rows["dataset"],
            "model": rows["model"].map(labels),
            "shade": (rows["skill"] / strongest).clip(-1, 1).fillna(0),
            "skill": shown(rows["skill"], percent).where(rows["skill"].notna(), rows["status"]),
            "text": rows["skill"].map(_short),
            "leads": rows["rank"].eq(1).fillna(False).astype(bool),
        }
    )
    shades = {"domain": [-1, 0, 1], "range": [VERMILION, "#f4f5f7", BLUE], "interpolate": "rgb"}
    colour = {"field": "shade", "type": "quantitative", "scale": shades, "legend": None}
    ink = {"condition": {"test": f"abs(datum.shade) > {DARK}", "value": "white"}, "value": INK}
    tooltip = tips(station="", model="", skill="")
    outline = {"filled": False, "stroke": INK, "strokeWidth": 1.5}
    drawing = chart(
        cells,
        layer("rect", {"stroke": "white"}, color=colour, tooltip=tooltip),
        layer("rect", outline, where="datum.leads"),
        layer("text", {"fontSize": 10}, text={"field": "text"}, color=ink, tooltip=tooltip),
        height=ROW_HEIGHT * len(labels),
        x=names("station", stations, labelAngle=-60, orient="top"),
        y=names("model", labels),
    )
    caption = (
        f"Skill against {results.record['reference']} in percent: blue is better and orange worse. "
        "A frame marks each station's leader, and a dash a model that was not scored there."
    )
    if len(board) > MOST_ROWS:
        caption += f" Only the best {MOST_ROWS} are shown."
    panel = Panel([drawing], least_width=NAMES_WIDTH + COLUMN_WIDTH * len(stations))
    return Figure("Skill at each station", caption, [panel], panel_width=FULL_WIDTH)


def _order_of_appearance(values: pd.Series) -> pd.Series:
    return pd.Series(pd.factorize(values)[0], values.index)


def _short(skill: float) -> str:
    if pd.isna(skill):
        return MISSING
    return "<-99" if skill < -0.99 else str(round(100 * skill))
