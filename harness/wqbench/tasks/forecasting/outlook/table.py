"""The table of a forecast: a row per target and step."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wqbench.core.durations import spell_duration
from wqbench.core.forecasts.base import Forecast
from wqbench.core.grid import OVERDUE, months_in
from wqbench.core.series import DAY, Series
from wqbench.core.variables import Variable
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.outlook.plan import OutlookPlan
from wqbench.tasks.forecasting.outlook.readings import Reportable
from wqbench.tasks.forecasting.trial import ForecastTrial

INTERVALS = ["lower", "upper", "lower_50", "upper_50"]
HOUR = pd.Timedelta(hours=1)


def outlook_table(plan: OutlookPlan, predictions: Sequence[Forecast]) -> pd.DataFrame:
    """`predictions` are those of the plan's trials. A faulty sensor's rows have no numbers."""
    due = plan.dates(len(plan.series) - 1 + np.array(plan.horizons))
    rows = [
        (time, horizon, variable.name, variable.unit)
        for variable in plan.series.variables
        for time, horizon in zip(due, plan.horizons, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["time", "horizon", "target", "unit"])

    intervals = INTERVALS if all(each.is_distribution for each in predictions) else []
    columns = ["median", *intervals, *dict.fromkeys(f"p_{alert.name}" for alert in plan.alerts)]
    table[columns] = np.nan
    for trial, prediction in zip(plan.trials, predictions, strict=True):
        for target, numbers in _numbers(trial, prediction, plan.alerts).groupby("target"):
            if plan.conditions[target].status.has_forecast:
                table.loc[table["target"] == target, columns] = numbers[columns].to_numpy()

    table["status"] = [plan.conditions[target].status.value for target in table["target"]]
    if pools_readings(plan.data):
        statistics = {v.name: statistic(plan.data, v) for v in plan.series.variables}
        table["statistic"] = table["target"].map(statistics)
    return table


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


def _numbers(trial: ForecastTrial, prediction: Forecast, alerts: Sequence[Alert]) -> pd.DataFrame:
    """The last origin's median, intervals and chances, as readings that the sensors can report."""
    calibrated = trial.calibrate(prediction)
    last = calibrated.latest(calibrated.level)
    interval = last.interval() if prediction.is_distribution else None
    reportable = Reportable.of(trial.series.select(trial.targets).for_models(), interval)

    values = {"median": last.forecast.median}
    if interval:
        inner = calibrated.latest(min(0.5, last.level)).interval()
        values |= dict(zip(INTERVALS, [*interval, *inner], strict=True))
    columns = {name: reportable.nearest(each) for name, each in values.items()}
    for alert in alerts:
        thresholds, name = alert.thresholds(trial.targets), f"p_{alert.name}"
        chance = reportable.possible(last.probability(reportable.edges(thresholds)), thresholds)
        columns[name] = np.fmax(chance, columns.get(name, np.nan))  # targets can share a column
    table = pd.DataFrame({name: each[0].ravel() for name, each in columns.items()})
    return table.assign(target=np.tile(trial.targets, len(trial.horizons)))
