"""What the headings and the models' names mean, for a page to say where they are met."""

from collections.abc import Iterable
from functools import cache

from wqbench.execution.plan import ORACLE
from wqbench.plugins.discovery import built_in
from wqbench.plugins.summaries import family, offered_summaries
from wqbench.reports import tables
from wqbench.results.results import RunResults

Terms = dict[str, str]

ABOUT_ORACLE = (
    "No model that you can use. It knows how this artificial data was made, and shows the best "
    "score that is possible"
)
MEANINGS = {
    "Best model": (
        "The one with the lowest CRPS on readings that it had not seen. It was picked on those "
        "same readings, so expect it to do a little worse"
    ),
    "Typical error": "How far the forecast's middle value was from the reading, on average",
    "Against the last reading": (
        "The typical error beside that of assuming no change, which is the model persistence. A "
        "model can be the best with a higher one, if its range is better"
    ),
    "Range held": (
        "The share of readings inside the model's {level} range, after it was adjusted to the "
        "model's recent errors. It should be near {level}"
    ),
    "CRPS": (
        "The continuous ranked probability score: the average error of a whole forecast, range "
        "included, in the variable's unit. Being wrong raises it, and so does being vague. Lower "
        "is better"
    ),
    "Skill": "How much lower the {loss} is than that of {reference}. 0% is no better, 100% perfect",
    "MAE": "The mean absolute error, which is the typical error of the forecast's middle value",
    "RMSE": "The root mean squared error, in which large misses count for more",
    "Event CRPS": "The CRPS of extreme readings alone",
    "Coverage": "The share of readings inside the {level} range, as the model gave it",
    "Calibrated": "That share after the range was adjusted to the model's own errors",
    "In storms": (
        "The share of storm readings inside the {level} range, as the model gave it. A storm is a "
        "surge of turbidity far above its recent level, or without turbidity a surge of the "
        "variable itself"
    ),
    "Width": (
        "The average distance from the bottom to the top of that range, in the variable's unit. "
        "Narrower is better, so long as the range holds"
    ),
    "Brier skill": (
        "How much better the chances of passing the threshold were than always giving the average "
        "chance. 0% is no better, 100% perfect"
    ),
    "Hits": "Forecasts that gave a chance of 50% or more, after which the threshold was passed",
    "Misses": "Forecasts that gave a lower chance, after which it was passed",
    "False alarms": "Forecasts that gave 50% or more, after which it was not",
    "Log loss": "A penalty for giving the true class a low probability. Lower is better",
    "Accuracy": "The share of samples whose class was named correctly",
    "ROC AUC": "How often a member of a class is rated above a non-member. 0.5 is guessing",
    "F1": "A balance of finding a class's members and of naming no others. 1 is perfect",
    "Unsafe called safe": "The share of the samples that are not safe which were called safe",
}
ACROSS_STATIONS = {
    "Typical error": ". It is the geometric mean over groups of stations",
    "Range held": ". It is the mean over groups of stations",
}


def of_columns(results: RunResults, headings: Iterable[str]) -> Terms:
    record = results.record
    facts = {
        "level": tables.level(record["protocol"]["level"]),
        "loss": tables.METRIC_NAMES[record["ranked_by"]],
        "reference": record["reference"],
    }
    added = ACROSS_STATIONS if results.across_stations else {}
    return {
        heading: f"{MEANINGS[heading].format_map(facts)}{added.get(heading, '')}."
        for heading in headings
        if heading in MEANINGS
    }


def of_models(results: RunResults, models: Iterable[str]) -> Terms:
    """By family. A folder from before runs recorded these gets those of the built-in models."""
    record = results.record
    known = _built_in(record["task"]) | record.get("summaries", {}) | {ORACLE: ABOUT_ORACLE}
    return {name: f"{known[name].rstrip('.')}." for name in map(family, models) if known.get(name)}


@cache
def _built_in(task: str) -> Terms:
    return offered_summaries(built_in(), task)
