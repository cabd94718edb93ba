"""Which figures a run gets. Each is a function of the results, or None with nothing to show."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from wqbench.execution.plan import ORACLE
from wqbench.reports.figures import alerts, classes, events, forecasts, ranks, readings, stations
from wqbench.reports.figures.base import Figure, scored
from wqbench.reports.tables import stored_models
from wqbench.results.results import RunResults

Maker = Callable[[RunResults], Figure | None]

RANKING: list[Maker] = [ranks.skill, ranks.significance, ranks.cost, ranks.sweeps]
ACROSS: list[Maker] = [ranks.skill, ranks.significance, stations.heat_map, ranks.cost, ranks.sweeps]
MODELS: dict[str, list[Maker]] = {
    "forecasting": [forecasts.horizons, events.largest, events.storm, forecasts.calibration],
    "classification": [classes.curves, classes.confusion, classes.samples],
}
DATA: list[Maker] = [readings.overview, readings.correlations, readings.lead_lag]
PER_MODEL = {"event_forecasts", "event_mixtures", "storm_forecasts", "pit", "reliability"}
PER_MODEL |= {"roc", "calibration", "confusion", "samples"}
MOST_ROWS = 180_000
"""The rows of models' details that a page may hold, which keeps it under 5 MB."""


class Figures(NamedTuple):
    """`models` are those that the reader may pick from, and `picked` the first choice."""

    ranking: list[Figure]
    of_models: list[Figure]
    of_data: list[Figure]
    models: list[str]
    picked: list[str]
    of_alerts: Sequence[Figure] = ()

    @property
    def in_order(self) -> list[Figure]:
        return [*self.of_alerts, *self.ranking, *self.of_models, *self.of_data]


def figures(results: RunResults) -> Figures:
    of_data = _made(DATA, results) if "overview" in results.details else []
    of_alerts = _made([alerts.reliability], results)
    if scored(results).empty:
        return Figures([], [], of_data, [], [], of_alerts)
    if results.across_stations:
        return Figures(_made(ACROSS, results), [], [], [], [], of_alerts)
    models = _models_that_fit(results)
    details = {
        name: rows[rows["model"].isin(models)].drop(columns="seed") if name in PER_MODEL else rows
        for name, rows in results.details.items()
    }
    of_models = _made(MODELS[results.record["task"]], replace(results, details=details))
    picked = _first_pick(results, models)
    return Figures(_made(RANKING, results), of_models, of_data, models, picked, of_alerts)


def _made(makers: list[Maker], results: RunResults) -> list[Figure]:
    return [figure for make in makers if (figure := make(results))]


def _models_that_fit(results: RunResults) -> list[str]:
    """The reference, and as many of the best models as the page has room for."""
    board = scored(results)
    sizes = 0 * board["skill"]
    for name in results.details.keys() & PER_MODEL:
        sizes += board["model"].map(results.details[name]["model"].value_counts()).fillna(0)
    fits = (sizes.cumsum() <= MOST_ROWS) | (board["model"] == results.record["reference"])
    return board["model"][fits].tolist()


def _first_pick(results: RunResults, models: list[str]) -> list[str]:
    """The leader, the best other model with a gate or intervals to show, and the reference.

    The oracle is passed over, and so are models from stored scores, which have no forecasts.
    """
    models = [model for model in models if model not in (*stored_models(results), ORACLE)]
    telling: set[str] = set()
    for name, column in {"event_forecasts": "event_probability", "samples": "lower"}.items():
        if column in (rows := results.details.get(name, pd.DataFrame())):
            telling |= set(rows["model"][rows[column].notna()].unique())
    others = [model for model in models[1:] if model != results.record["reference"]]
    others.sort(key=lambda model: model not in telling)
    return list(dict.fromkeys([models[0], *others[:1], results.record["reference"], *others]))[:3]
