"""Vega-Lite charts as plain dictionaries, with DataFrames for their data.

The browser draws them in the report, and vl-convert draws the same charts as image files.
Users' text enters only as data or as a title, never as a field name or an expression.
"""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from typing import Any

import pandas as pd

from wqbench.core.errors import ChartError, InputError
from wqbench.execution.store import Store, Stored
from wqbench.fingerprint.keys import digest
from wqbench.reports.drawing import bundle_script, svgs_of

Chart = dict[str, Any]

# Okabe and Ito's palette, which colour-blind readers can tell apart, without its faint yellow.
BLUE, VERMILION, GREEN = "#0072b2", "#d55e00", "#009e73"
PALETTE = [BLUE, VERMILION, GREEN, "#cc79a7", "#e69f00", "#56b4e9"]
# Then six of Paul Tol's, for a reader who picks more models.
MODEL_COLOURS = [*PALETTE, "#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733"]
INK, GREY, FAINT = "#1c2733", "#6b7785", "#c9d0d8"
CONFIG = {
    "aria": False,
    "background": "white",
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "title": {"anchor": "start", "color": INK, "fontSize": 13, "subtitleColor": GREY},
    "text": {"color": INK, "fontSize": 11},
    "legend": {"orient": "bottom", "labelFontSize": 11, "labelLimit": 200, "title": None},
    "scale": {"zero": False},
    "axis": {
        "domainColor": FAINT,
        "tickColor": FAINT,
        "gridColor": "#eceff2",
        "labelColor": "#46525f",
        "labelFontSize": 11,
        "titleColor": "#46525f",
        "titleFontSize": 11,
        "titleFontWeight": "normal",
    },
    "axisQuantitative": {"tickCount": 5, "labelSeparation": 4},
}
LIBRARY_HEADER = (
    "// Vega, Vega-Lite and Vega-Embed, for wqbench. "
    "BSD-3-Clause, University of Washington Interactive Data Lab\n"
)
TIME_LABELS = {"hours": "%H:%M", "date": "%d %b", "week": "%d %b", "month": "%b", "quarter": "%b"}
_bundling = threading.Lock()


def chart(data: pd.DataFrame, *layers: Chart, height: int = 220, **encoding: Any) -> Chart:
    """Layers of `data`. Each has `encoding` too, but for the channels it sets, or sets to None."""
    merged = [
        part | {"encoding": {k: v for k, v in (encoding | part["encoding"]).items() if v}}
        for part in layers
    ]
    return {"data": data, "height": height, "layer": merged}


def layer(
    mark: str,
    style: dict[str, Any] | None = None,
    data: pd.DataFrame | None = None,
    where: str | None = None,
    **encoding: Any,
) -> Chart:
    made: Chart = {"mark": {"type": mark, **(style or {})}, "encoding": encoding}
    if data is not None:
        made["data"] = data
    return made | {"transform": [{"filter": where}]} if where else made


def quantity(field: str, title: str | None = None, labels: str = "", **scale: Any) -> Chart:
    """A numeric position. `labels` is a d3 number format."""
    axis = {"title": title, **({"format": labels} if labels else {})}
    return {"field": field, "type": "quantitative", "axis": axis, "scale": scale}


def clock(*ends: str | pd.Timestamp) -> Chart:
    """The `time` column, on the data's own clock whatever the reader's zone."""
    scale = {"domain": [pd.Timestamp(end).value // 10**6 for end in ends]} if ends else {}
    axis = {"title": None, "format": TIME_LABELS, "tickCount": 5, "labelSeparation": 6}
    return {"field": "time", "type": "temporal", "axis": axis, "scale": {"type": "utc"} | scale}


def tips(**formats: str) -> list[Chart]:
    """A tooltip of columns, each with its number format, or with none for text."""
    return [
        {"field": field, "title": field.replace("_", " ").capitalize()}
        | ({"type": "quantitative", "format": spec} if spec else {"type": "nominal"})
        for field, spec in formats.items()
    ]


def for_drawing(table: pd.DataFrame) -> pd.DataFrame:
    """Times as milliseconds, which no reader's time zone can shift."""
    if "time" not in table:
        return table
    times = pd.to_datetime(table["time"], format="ISO8601").dt.tz_localize(None)
    return table.assign(time=times.dt.as_unit("ms").astype("int64"))


def to_json(charts: Any) -> tuple[str, dict[str, pd.DataFrame]]:
    """The charts with a name in place of each DataFrame, and the DataFrames, each once."""
    tables: dict[int, tuple[str, pd.DataFrame]] = {}

    def by_name(table: pd.DataFrame) -> Chart:
        return {"name": tables.setdefault(id(table), (f"table{len(tables)}", table))[0]}

    return json.dumps(charts, default=by_name, allow_nan=False), dict(tables.values())


def image_spec(drawing: Chart) -> str:
    """The chart as JSON, with its data."""
    layout, tables = to_json({"config": CONFIG, "padding": 12} | drawing)
    datasets = {
        name: json.loads(for_drawing(table).to_json(orient="records"))
        for name, table in tables.items()
    }
    return json.dumps(json.loads(layout) | {"datasets": datasets})


def stored_svgs(specs: Sequence[str]) -> list[str]:
    """Drawing takes seconds, so only charts that the cache lacks are drawn."""
    images = {spec: _recall(spec) for spec in specs}
    lacking = [spec for spec, image in images.items() if not image]
    for spec, image in zip(lacking, svgs_of(lacking), strict=True):
        images[spec] = _remember(spec, image)
    return [images[spec] for spec in specs]


def library() -> str:
    """Vega-Lite as one script. Bundling it takes over a second, so the cache keeps a copy."""
    with _bundling:
        return _recall("library") or _remember("library", bundle_script())


def prepare_library() -> None:
    """Begin to put the library into the cache, and return at once."""

    def bundle() -> None:
        with suppress(ChartError):  # the page that needs it will say so
            library()

    threading.Thread(target=bundle).start()


def _key(source: str) -> str:
    return digest("vega", metadata.version("vl-convert-python"), source)


def _recall(source: str) -> str:
    kept = Store().get("scores", _key(source))
    return kept.record["text"] if kept else ""


def _remember(source: str, text: str) -> str:
    with suppress(InputError):  # a cache that cannot be written costs only time
        Store().put("scores", _key(source), Stored({"text": text}, {}))
    return text
