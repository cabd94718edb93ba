"""A forecast from the last reading: the last origin of a backtest."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.api.chosen_model import ChosenModel
from wqbench.api.outlook import Outlook
from wqbench.core.errors import InputError
from wqbench.core.forecasts.base import Forecast
from wqbench.core.series import Series
from wqbench.data.loading import DatasetChoice, open_dataset
from wqbench.execution.cache_limit import using_cache
from wqbench.execution.job import prediction_in
from wqbench.execution.store import Store, Stored
from wqbench.fingerprint.keys import digest
from wqbench.fingerprint.watch import files_read
from wqbench.plugins.entries import ModelChoice
from wqbench.plugins.registry import discover
from wqbench.plugins.rehearsal import patience_for
from wqbench.protocols.options import Options
from wqbench.protocols.schema import load_protocol
from wqbench.reports.outlook_notes import outlook_notes
from wqbench.tasks.forecasting.outlook.plan import ENOUGH_ORIGINS, plan_outlook
from wqbench.tasks.forecasting.outlook.table import outlook_table
from wqbench.tasks.forecasting.trial import ForecastTrial


@using_cache()
def forecast(
    model: ModelChoice,
    dataset: DatasetChoice,
    *,
    fit_until: str | pd.Timestamp | None = None,
    protocol: str | Path = "standard",
    **options: Any,
) -> Outlook:
    """Fit a model up to `fit_until`, calibrate it online from there, and forecast each next step.

    `options` are those of `wqbench forecast`, with underscores.
    """
    chosen = Options.checked(options, "Options")
    registry = discover(patience_for(chosen.jobs, chosen.timeout))
    forecaster = ChosenModel(model, "forecasting", registry)
    source = open_dataset(dataset, chosen, registry)
    with files_read() as inputs:
        data = source.load()
    if not isinstance(data, Series):
        raise InputError(f"'{source.name}' is a table. Use `wqbench classify` on it.")

    plan = plan_outlook(data, load_protocol(protocol), chosen, fit_until)
    predictions = [_audited_once(forecaster, trial, chosen) for trial in plan.trials]
    return Outlook(
        table=outlook_table(plan, predictions),
        model=forecaster.entry.name,
        dataset=source.name,
        origin=plan.origin,
        fitted_until=plan.fitted_until,
        step=data.step,
        level=plan.protocol.level,
        recent=plan.recent(),
        alerts=plan.alerts,
        notes=outlook_notes(plan, predictions),
        inputs=inputs,
    )


def _audited_once(forecaster: ChosenModel, trial: ForecastTrial, options: Options) -> Forecast:
    """Predict. The audit takes further predictions, so a fit that has passed is spared it."""
    job = forecaster.job(trial, trial.protocol, options)
    store, key = Store(fresh=job.fresh), digest("audited", job.stage.key, trial.training, job.seed)
    audited = store.get("forecasts", key) is not None
    stored = forecaster.run(replace(job, trial=replace(trial, audited=audited)), options)
    if not audited and len(trial.test_origins) >= ENOUGH_ORIGINS:
        with suppress(InputError):  # a full disk is no reason to withhold the forecast
            store.put("forecasts", key, Stored({}, {}, stored.reads))
    return trial.validate(prediction_in(stored))
