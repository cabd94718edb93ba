"""What a figure is made of, and what several figures share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from wqbench.reports.tables import NOT_USABLE
from wqbench.reports.vega import GREY, MODEL_COLOURS, Chart, layer
from wqbench.results.results import RunResults

STATIC_WIDTH = 620
FULL_WIDTH = 2000
"""A panel of this width has its row of the page to itself."""
ALIGNED = {"minExtent": 42, "maxExtent": 42}
PICKED = "indexof(picked, datum.model) >= 0"
"""Charts may use two parameters: `picked` lists the reader's models, and `room` is the width."""


@dataclass(frozen=True)
class Panel:
    """Charts one above the other. They draw only the rows that agree with `about`.

    A panel that is `per_model` is repeated for each picked model. One that has less room than its
    `least_width`, in pixels, scrolls sideways.
    """

    charts: Sequence[Chart]
    title: str = ""
    about: dict[str, Any] = field(default_factory=dict)
    per_model: bool = False
    least_width: int = 0


@dataclass(frozen=True)
class Figure:
    """`choices` map a column to its values and their labels. The reader selects one of each.

    The panels stand in as many columns, of at least `panel_width` pixels, as there is room for.
    `horizons` are those that may be chosen for each target. A figure `needs_key` if only colour
    tells its models apart.
    """

    title: str
    caption: str
    panels: Sequence[Panel]
    choices: dict[str, dict[Any, str]] = field(default_factory=dict)
    panel_width: int = 300
    horizons: dict[str, list[int]] = field(default_factory=dict)
    needs_key: bool = False

    @property
    def is_wide(self) -> bool:
        several = len(self.panels) != 1 or self.panels[0].per_model
        return several or self.panel_width == FULL_WIDTH

    def still(self, picked: Sequence[str]) -> Chart | None:
        """The chart for an image file, or None with nothing to show.

        It shows the first of each choice, and of panels per model only the first model's.
        """
        state = {name: next(iter(values)) for name, values in self.choices.items()}
        labels = [f"{name}: {values[state[name]]}" for name, values in self.choices.items()]
        if any(panel.per_model for panel in self.panels):
            state["model"] = picked[0]
            labels.insert(0, picked[0])
        charts: list[Chart] = []
        for panel in self.panels:
            if (panel.about | state) == (state | panel.about):  # they agree where both speak
                charts += _still_panel(panel, state | panel.about)
        drawing = {
            "title": {"text": self.title, "subtitle": " · ".join(labels), "offset": 10},
            "params": [{"name": "picked", "value": picked}, {"name": "room", "value": 900}],
            "vconcat": charts,
        }
        return drawing if charts else None


def _still_panel(panel: Panel, state: dict[str, Any]) -> list[Chart]:
    narrow: dict[int, pd.DataFrame] = {}  # layers that share a table go on sharing one

    def narrowed(part: Chart) -> Chart:
        if "data" not in part:
            return part
        rows = whole = part["data"]
        if id(whole) not in narrow:
            for name in state.keys() & set(rows):
                rows = rows[rows[name] == state[name]]
            narrow[id(whole)] = rows
        return part | {"data": narrow[id(whole)]}

    width = max(STATIC_WIDTH, panel.least_width)
    charts = [
        chart | {"layer": list(map(narrowed, chart["layer"])), "width": width}
        for chart in map(narrowed, panel.charts)
        if len(chart["data"])
    ]
    if charts and panel.title:
        charts[0]["title"] = {"text": panel.title, "fontSize": 11}
    return charts


def scored(results: RunResults) -> pd.DataFrame:
    """The leaderboard's rows that have a skill, each with a `label` that starts with its rank."""
    board = results.leaderboard.dropna(subset="skill")
    ranks = board["rank"].astype("string")
    labels = (ranks + ". ").fillna("") + board["model"].replace(NOT_USABLE)
    return board.assign(label=labels, rank=ranks.fillna(""))


def by_model(*channels: str, legend: bool = True) -> Chart:
    """Each picked model's colour, and its shape for readers who cannot rely on colour."""
    ranges: dict[str, Sequence[Any]] = {
        "color": MODEL_COLOURS,
        "shape": ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"],
    }
    return {
        channel: {
            "field": "model",
            "type": "nominal",
            "scale": {"domain": {"expr": "picked"}, "range": ranges[channel]},
        }
        | ({} if legend else {"legend": None})
        for channel in ("color", *channels)
    }


def model_lines(tooltip: list[Chart], **style: Any) -> list[Chart]:
    """A line through marks for each picked model."""
    marks = {"filled": True, "size": 55, "opacity": 1} | style
    return [
        layer("line", style, where=PICKED, **by_model()),
        layer("point", marks, where=PICKED, tooltip=tooltip, **by_model("shape")),
    ]


def guide(**position: float) -> Chart:
    """A dashed line at a value of `x` or `y`, or from there to `x2` and `y2`."""
    unset: dict[str, Any] = dict.fromkeys(("x", "y"))
    ends: Chart = unset | {
        channel: {"datum": value, "type": "quantitative"} for channel, value in position.items()
    }
    return layer("rule", {"color": GREY, "strokeDash": [4, 3]}, pd.DataFrame({"n": [1]}), **ends)


def names(field: str, order: Sequence[str], **axis: Any) -> Chart:
    """An axis of names, shortened in the middle where there is little room."""
    shortened = "truncate(datum.label, room / 16, 'center')"
    plain = {"title": None, "ticks": False, "domain": False, "labelPadding": 6, "labelLimit": 0}
    return {
        "field": field,
        "type": "nominal",
        "scale": {"domain": list(order)},
        "axis": plain | {"labelExpr": shortened} | axis,
    }


def skill_range(low: pd.Series, high: pd.Series) -> list[float]:
    """From zero or below to the best, without letting a few dire models squash the others."""
    top, worst_shown = max(high.max(), 0), min(-0.3, 1.5 * low.median())
    bottom = min(0, max(low.min(), worst_shown))
    margin = 0.04 * (top - bottom) or 0.01
    return [float(bottom - margin), float(top + margin)]
