"""Where a forecast starts, and which targets can have one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wqbench.core.arrays import Ints
from wqbench.core.series import DAY, Series
from wqbench.protocols.options import Options, ProtocolOptions
from wqbench.protocols.schema import Protocol
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.extremes import Extreme
from wqbench.tasks.forecasting.folds import (
    horizons_for,
)
from wqbench.tasks.forecasting.outlook.fitting import Fitting
from wqbench.tasks.forecasting.outlook.foresight import (
    Foresight,
    foresight_at_end,
    without_poor_foresight,
)
from wqbench.tasks.forecasting.outlook.lateness import Present
from wqbench.tasks.forecasting.outlook.origin import last_read, origin_of
from wqbench.tasks.forecasting.outlook.sensors import Condition, Status, condition_of
from wqbench.tasks.forecasting.outlook.trial import OutlookTrial
from wqbench.tasks.forecasting.targets import ForecastRequest

ENOUGH_ORIGINS = 100
"""The origins that online calibration needs to settle, and the audit to be conclusive."""
CHART_SPANS = 3
"""The chart shows this many times as far back as ahead."""


@dataclass(frozen=True, eq=False)
class OutlookPlan:
    """`data` is all that the protocol uses, and `series` the measured targets up to the origin.

    Each of `trials` is a backtest whose last origin is the forecast. The first serves most
    targets, and a sensor that started too late for it has its own.
    """

    data: Series
    series: Series
    horizons: tuple[int, ...]
    alerts: list[Alert]
    extremes: tuple[Extreme, ...]
    protocol: Protocol
    conditions: dict[str, Condition]
    present: Present
    too_old: dict[str, pd.Timedelta]
    """The age of each last reading that is past `--max-age`."""
    foresight: list[Foresight]
    trials: list[OutlookTrial]

    @property
    def origin(self) -> pd.Timestamp:
        return self.dates(np.array([len(self.series) - 1]))[0]

    @property
    def fitted_until(self) -> pd.Timestamp | None:
        return self.trials[0].training.series.times[-1] if self.trials else None

    def status_of(self, variable: str) -> Status:
        """A broken sensor is named as such even in old data."""
        status = self.conditions[variable].status
        is_old = variable in self.too_old or self.present.is_stale(self.series)
        return Status.STALE if is_old and status.is_working else status

    def has_forecast(self, variable: str) -> bool:
        return self.conditions[variable].status.is_working and variable not in self.too_old

    def dates(self, steps: Ints) -> pd.DatetimeIndex:
        """The stamps of those steps. A step of a day or more has a date, and no hour."""
        times = self.series.times_at(steps)
        return times.normalize() if self.series.step >= DAY else times

    def recent(self) -> pd.DataFrame:
        readings = self.series.to_frame().set_axis(self.dates(np.arange(len(self.series))))
        return readings.tail(CHART_SPANS * max(*self.horizons, self.series.cycle))


def plan_outlook(
    data: Series,
    protocol: Protocol,
    options: Options,
    fit_until: str | pd.Timestamp | None,
    max_age: pd.Timedelta | None = None,
    pretrained: bool = False,
) -> OutlookPlan:
    request, present = ForecastRequest.of(data, options), Present.for_data(data)
    series, targets, alerts = request
    series = series.head(origin_of(series, targets, present.now) + 1)
    protocol = protocol.changed("forecasting", options.given(ProtocolOptions) | {"stride": 1})
    horizons = horizons_for(protocol.forecasting, series.step)
    horizons = horizons if options.horizons else tuple(range(1, max(horizons) + 1))
    fitting = Fitting(horizons, request.extremes(options), protocol, fit_until, pretrained)
    foresight = foresight_at_end(series, fitting.reach)
    series = without_poor_foresight(series, foresight)
    first = fitting.first_step(series)
    data, series = data.since(first), series.since(first)

    seen, staleness = series.for_models(), protocol.forecasting.staleness
    conditions = {name: condition_of(seen.select([name]), staleness) for name in targets}
    working = [name for name in targets if conditions[name].status.is_working]
    ages = {name: present.age(series, last_read(seen, [name])) for name in working}
    too_old = {name: age for name, age in ages.items() if max_age and age > max_age}
    trials, unlearnable = fitting.trials(series, targets, set(working) - set(too_old))
    return OutlookPlan(
        data=data,
        series=series.select(targets),
        horizons=horizons,
        alerts=alerts,
        extremes=fitting.extremes,
        protocol=protocol,
        conditions=conditions | dict.fromkeys(unlearnable, Condition(Status.TOO_FEW_READINGS)),
        present=present,
        too_old=too_old,
        foresight=foresight,
        trials=trials,
    )
