"""The table of a forecast: a row per target and step, and one per window."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.durations import spell_duration
from wqbench.core.grid import OVERDUE, months_in
from wqbench.core.series import DAY, Series
from wqbench.core.variables import Variable
from wqbench.tasks.forecasting.extremes import agreeing
from wqbench.tasks.forecasting.outlook.plan import OutlookPlan
from wqbench.tasks.forecasting.outlook.readings import Reportable
from wqbench.tasks.forecasting.outlook.trial import Latest, OutlookTrial

INTERVALS = ["lower", "upper", "lower_50", "upper_50"]
HOUR = pd.Timedelta(hours=1)


class Answer(NamedTuple):
    """A model's calibrated forecast from a trial's last origin, and the targets that it serves."""

    targets: list[str]
    trial: OutlookTrial
    latest: Latest

    @property
    def has_intervals(self) -> bool:
        return self.latest.calibrated.forecast.is_distribution


def outlook_table(
    plan: OutlookPlan, answers: Sequence[Answer], dataset: str, models: Mapping[str, str]
) -> pd.DataFrame:
    """A target without an answer has rows without numbers. `models` are by target."""
    cells = [(name, steps, name) for name in plan.series.names for steps in plan.horizons]
    cells += [(extreme.name, extreme.steps, extreme.source) for extreme in plan.extremes]
    table = pd.DataFrame(cells, columns=["target", "horizon", "source"])
    source, variables = table.pop("source"), {v.name: v for v in plan.series.variables}
    table = table[["horizon", "target"]].assign(unit=[variables[name].unit for name in source])
    table.insert(0, "time", plan.dates(len(plan.series) - 1 + table["horizon"].to_numpy()))

    only_points = answers and not any(each.has_intervals for each in answers)
    chances = dict.fromkeys(f"p_{alert.name}" for alert in plan.alerts)
    columns = ["median", *([] if only_points else INTERVALS), *chances]
    numbers = pd.concat([_numbers(answer, plan) for answer in answers] or [pd.DataFrame()])
    numbers = numbers.reindex(pd.MultiIndex.from_frame(table[["target", "horizon"]]))
    table[columns] = numbers.reindex(columns=columns).to_numpy(float)
    table = _with_agreeing_windows(table, plan)

    table["status"] = source.map({name: plan.status_of(name).value for name in variables})
    if pools_readings(plan.data):
        table["statistic"] = [statistic(plan.data, variables[name]) for name in source]
    return table.assign(dataset=dataset, model=table["target"].map(models), issued=plan.origin)


def pools_readings(series: Series) -> bool:
    """Whether a step is long enough to hide its extremes, and may hold several readings."""
    spacing = series.summary and series.summary.step
    return series.step > HOUR and (not spacing or OVERDUE * spacing <= series.step)


def statistic(series: Series, variable: Variable) -> str:
    """What the value of a step is, such as the daily mean."""
    periods = {DAY: "daily", 7 * DAY: "weekly"}
    period = periods.get(series.step, spell_duration(series.step))
    period = "monthly" if months_in(series.step) == 1 else period
    return f"{period} {'total' if variable.accumulates else 'mean'}"


def _numbers(answer: Answer, plan: OutlookPlan) -> pd.DataFrame:
    """The median, intervals and chances, as readings that the sensors can report."""
    trial, (last, windows) = answer.trial, answer.latest
    interval = last.interval() if answer.has_intervals else None
    sensors = trial.series.select(list(map(trial.source_of, trial.targets))).for_models()
    reportable = Reportable.of(sensors, interval)

    values = {"median": last.forecast.median}
    if interval:
        inner = last.latest(min(0.5, last.level)).interval()
        values |= dict(zip(INTERVALS, [*interval, *inner], strict=True))
    columns = {name: reportable.nearest(each) for name, each in values.items()}
    for alert in plan.alerts:
        thresholds, name = alert.thresholds(trial.targets, trial.extremes), f"p_{alert.name}"
        chance = windows.corrected(last.probability(reportable.edges(thresholds)), alert)
        chance = reportable.possible(chance, thresholds)
        columns[name] = np.fmax(chance, columns.get(name, np.nan))  # targets can share a column
    cells = pd.MultiIndex.from_product([trial.targets, trial.horizons])
    table = pd.DataFrame({name: each[0].T.ravel() for name, each in columns.items()}, cells)
    return table.loc[answer.targets]


def _with_agreeing_windows(table: pd.DataFrame, plan: OutlookPlan) -> pd.DataFrame:
    """Raise a window's chances and quantiles to those inside it, which may be another model's."""
    table = table.copy()
    for alert in plan.alerts:
        steps = table["target"] == alert.target
        windows = table["target"].isin([each.name for each in alert.windows(plan.extremes)])
        # A higher chance of passing below every threshold is a lower value at every quantile.
        signs = dict.fromkeys(["median", *INTERVALS], 1 if alert.side == "above" else -1)
        for column, sign in (signs | {f"p_{alert.name}": 1}).items():
            if column in table and windows.any():
                values = sign * table.set_index("horizon")[column]
                agreed = agreeing(dict(values[steps.to_numpy()]), dict(values[windows.to_numpy()]))
                table.loc[windows, column] = sign * np.array(list(agreed.values()))
    return table
