"""The checks of a metric."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from wqbench.api.conformance import samples
from wqbench.api.conformance.base import Candidate, Check, NotApplicable, Symptom
from wqbench.core.arrays import Floats
from wqbench.core.errors import ContractError
from wqbench.core.forecasts.base import Prediction
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.core.forecasts.mixture import MixtureForecast
from wqbench.core.forecasts.point import PointForecast
from wqbench.core.forecasts.quantiles import QuantileForecast
from wqbench.core.forecasts.samples import SampleForecast
from wqbench.evaluation.scoring import pooled, score_fold
from wqbench.fingerprint.keys import digest
from wqbench.plugins.faults import require_metric_traits
from wqbench.tasks.base import Task

LEVELS = np.linspace(0.05, 0.95, 19)
SHARP = 0.05
GAPS = "`cases.truth` is NaN where nothing is scored: compute across observations in `aggregate`."


def _prediction(task: Task, shift: float = 0, noise: float = SHARP, width: float = SHARP) -> Any:
    """A forecast about the truth. By default it is nearly perfect, and honest about that."""
    trial: Any = task.trials[0]
    rng = np.random.default_rng(0)
    if task.name == "classification":
        right = np.eye(len(trial.examples.classes))[trial.truth]
        odds = np.roll(right, np.sign(shift), axis=1) + noise * rng.random(right.shape)
        return ClassProbabilities(odds / odds.sum(1, keepdims=True))
    truth = trial.truth()
    known = np.where(np.isnan(truth), np.nanmean(truth, axis=0), truth)
    unit = known.std(0) + 0.1
    return MixtureForecast.normal(
        known + unit * (shift + noise * rng.normal(size=truth.shape)), unit * width
    )


def _every_type(task: Task) -> Iterator[Prediction]:
    yield (good := _prediction(task))
    if isinstance(good, MixtureForecast):
        values = good.means + good.scales * ndtri(LEVELS)
        yield from (QuantileForecast(LEVELS, values), SampleForecast(values))
        yield PointForecast(good.mean())


def _scores(metric: Any, task: Task, prediction: Prediction) -> Floats:
    """The pooled score of each target and horizon, computed as in a run."""
    kind = type(prediction).__name__
    metrics = {"candidate": metric}
    card = pooled(task, [score_fold(task, task.trials[0], prediction, metrics)], metrics)
    if problem := card.problems.get("candidate"):
        hint = " Or set needs_distribution = True." if kind == "PointForecast" else ""
        raise Symptom(f"With a {kind} it fails: {problem}{hint}")
    values = np.array([row[4] for row in card.rows if row[2] == "all"])
    if np.isinf(values).any():
        raise Symptom(f"With a {kind} its score is infinite")
    return values


def output(candidate: Candidate) -> None:
    metric, task = candidate.make(), samples.ordinary(str(candidate.task))
    require_metric_traits(metric)
    metric.per_case(task.trials[0].cases(_prediction(task)))  # scoring would drop the traceback
    scores = [_scores(metric, task, prediction) for prediction in _every_type(task)]
    if not len(scores[0]):
        raise ContractError(f"It gives NaN for every observation. {GAPS}")


def copes_with(sample: Callable[[str], Task], candidate: Candidate) -> None:
    metric, task = candidate.make(), sample(str(candidate.task))
    scores = [_scores(metric, task, prediction) for prediction in _every_type(task)]
    if sample is samples.with_gaps and not len(scores[0]):
        raise Symptom("With some readings missing it gives no score at all")


def repeatability(candidate: Candidate) -> None:
    metric, task = candidate.make(), samples.ordinary(str(candidate.task))
    prediction = _prediction(task)
    cases = task.trials[0].cases(prediction)
    before = digest(cases, getattr(cases, "crps", None))
    metric.per_case(cases)
    if digest(cases, getattr(cases, "crps", None)) != before:
        raise ContractError("It writes to `cases`, which other metrics share. Work on a copy.")
    if not np.array_equal(_scores(metric, task, prediction), _scores(metric, task, prediction)):
        raise ContractError(
            "It scores one forecast differently each time. Give its random generator a fixed seed."
        )


def direction(candidate: Candidate) -> None:
    metric, task = candidate.make(), samples.ordinary(str(candidate.task))
    if metric.better is None:
        raise NotApplicable("It is a diagnostic, with no better direction.")
    rivals = {
        "too high": _prediction(task, shift=3),
        "too low": _prediction(task, shift=-3),
        "noisy and vague": _prediction(task, noise=9, width=1),
    }
    good = _scores(metric, task, _prediction(task)).mean()
    sign = 1 if metric.better == "lower" else -1
    margins = {}
    for name, rival in rivals.items():
        bad = _scores(metric, task, rival)
        margins[name] = sign * (bad.mean() - good) if len(bad) else 0
    noise = 1e-9 * (1 + abs(good))
    if min(margins.values()) < -noise or max(margins.values()) <= noise:
        worst = min(margins, key=margins.__getitem__)
        other = "higher" if sign == 1 else "lower"
        raise ContractError(
            f'Its direction is better = "{metric.better}", yet a nearly perfect prediction scores '
            f'no better than one that is {worst}. Set better = "{other}", or None for a diagnostic.'
        )


CHECKS = [
    Check(
        "shapes and finite output",
        output,
        "`per_case` takes `cases: wqbench.ForecastCases`, or `cases: wqbench.ClassCases` for "
        "classification, and returns an array shaped like `cases.truth`.",
    ),
    Check("direction", direction, "It must give a finite score to a poor forecast too."),
    Check("repeatability", repeatability, "It must be possible to compute it twice."),
    Check("gaps", partial(copes_with, samples.with_gaps), GAPS),
    Check(
        "constant data",
        partial(copes_with, samples.constant),
        "Return NaN where the score is undefined, as when the truth has no variance.",
    ),
    Check("short data", partial(copes_with, samples.short), "It must cope with few observations."),
]
