"""Figures of the class probabilities of the models that the reader picks."""

from typing import Any

from wqbench.reports import tables
from wqbench.reports.figures.base import PICKED, Figure, Panel, by_model, guide, model_lines, names
from wqbench.reports.vega import BLUE, GREY, INK, Chart, chart, layer, quantity, tips
from wqbench.results.results import RunResults

DIAGONAL = guide(x=0, y=0, x2=1, y2=1)


def curves(results: RunResults) -> Figure | None:
    if "roc" not in results.details:
        return None
    roc = chart(
        results.details["roc"],
        DIAGONAL,
        layer("line", where=PICKED, order={"value": None}, tooltip=tips(model=""), **by_model()),
        height=300,
        x=_share("false_positive_rate", "False positive rate"),
        y=_share("true_positive_rate", "True positive rate"),
    )
    calibration = chart(
        results.details["calibration"],
        DIAGONAL,
        *model_lines(tips(model="", stated=".1%", observed=".1%", count=",")),
        height=300,
        x=_share("stated", "Stated probability"),
        y=_share("observed", "Observed frequency"),
    )
    caption = (
        "One class against the rest, over all test folds. A better ROC curve bows further to the "
        "top left. Honest probabilities follow the diagonal, though a mark with few samples strays."
    )
    panels = [Panel([roc], "ROC curve"), Panel([calibration], "Calibration")]
    return Figure("ROC and calibration", caption, panels, _classes(results), needs_key=True)


def confusion(results: RunResults) -> Figure:
    rows = results.details["confusion"]
    order, label = rows["predicted"].unique(), results.record["dataset"]["label"]
    shades = {"domain": [0, 1], "range": ["#f4f5f7", BLUE], "interpolate": "rgb"}
    colour = {"field": "share", "type": "quantitative", "scale": shades, "legend": None}
    ink = {"condition": {"test": "datum.share > 0.6", "value": "white"}, "value": INK}
    tooltip = tips(actual="", predicted="", count=",", share=".1%")
    drawing = chart(
        rows,
        layer("rect", {"stroke": "white"}, color=colour, tooltip=tooltip),
        layer("text", text={"field": "count", "format": ","}, color=ink, tooltip=tooltip),
        height=max(130, 28 * len(order)),
        x=names("predicted", order, title=f"Predicted {label}", labelAngle=-35 * (len(order) > 2)),
        y=names("actual", order, title=f"Actual {label}"),
    )
    caption = (
        "Predictions over all test folds, so a sample counts once in each repeat. The shade is "
        "the share of the actual class."
    )
    return Figure("Confusion", caption, [Panel([drawing], per_model=True)])


def samples(results: RunResults) -> Figure | None:
    if "samples" not in results.details:
        return None
    colour, y = by_model(legend=False), _share("probability", "Probability of the class")
    tooltip = tips(row="", member="", probability=".1%", lower=".1%", upper=".1%")
    outsider = {"shape": "M-1,-1L1,1M-1,1L1,-1", "size": 22, "color": GREY, "strokeWidth": 1.2}
    drawing = chart(
        results.details["samples"],
        layer("rule", {"opacity": 0.6}, y=y | {"field": "lower"}, y2={"field": "upper"}, **colour),
        layer("circle", {"opacity": 1}, where="datum.member", y=y, tooltip=tooltip, **colour),
        layer("point", outsider | {"opacity": 1}, where="!datum.member", y=y, tooltip=tooltip),
        x=quantity("percentile", "Test samples, by percentile of probability", domain=[0, 100]),
    )
    level = tables.level(results.record["protocol"]["level"])
    caption = (
        "Samples from the least to the most likely. A dot belongs to the class and a cross does "
        f"not. A model with a posterior also gives each a {level} interval."
    )
    panels = [Panel([drawing], per_model=True)]
    return Figure("Per-sample intervals", caption, panels, _classes(results))


def _share(field: str, title: str) -> Chart:
    return quantity(field, title, "%", domain=[0, 1])


def _classes(results: RunResults) -> dict[str, dict[Any, str]]:
    return {"class": {name: name for name in results.details["roc"]["class"].unique()}}
