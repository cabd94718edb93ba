"""A forecast from the last reading, for one station or for several."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.api.chosen_model import open_workplace
from wqbench.api.forecasting.models import Models
from wqbench.api.forecasting.station import Forecasting
from wqbench.api.outlook import Failure, Outlook, Outlooks
from wqbench.data.collection import DatasetsChoice, Member, collect
from wqbench.execution.cache_limit import using_cache
from wqbench.execution.workers.resources import default_slots
from wqbench.plugins.discovery import discover
from wqbench.plugins.entries import ModelChoice
from wqbench.plugins.rehearsal import patience_for
from wqbench.protocols.options import Options
from wqbench.protocols.schema import load_protocol
from wqbench.tasks.forecasting.outlook.chances import chances_not_given
from wqbench.tasks.forecasting.outlook.lateness import parse_max_age
from wqbench.tasks.forecasting.outlook.sensors import Status

WORTH_WORKERS = 10
"""Fewer stations with cached fits are done sooner than workers have imported their model."""


def forecast(
    model: ModelChoice | None = None, dataset: DatasetsChoice = (), **options: Any
) -> Outlook | Any:
    """Fit a model, or reuse its fit, calibrate it on its errors since, and forecast each next step.

    `options` are those of `wqbench forecast`, with underscores. One dataset gives an `Outlook`, or
    raises its error. A list, a dictionary or a suite gives `Outlooks`, which hold the errors.
    """
    outlooks = forecast_each(model, dataset, **options)
    if outlooks.several or isinstance(dataset, list | tuple | Mapping):
        return outlooks
    return outlooks.only()


@using_cache()
def forecast_each(
    model: ModelChoice | None,
    dataset: DatasetsChoice,
    *,
    fit_until: str | pd.Timestamp | None = None,
    max_age: str | pd.Timedelta | None = None,
    run: str | Path | None = None,
    protocol: str | Path | None = None,
    **options: Any,
) -> Outlooks:
    """Only a mistake that is no fault of any one station is raised."""
    chosen, oldest = Options.checked(options, "Options"), parse_max_age(max_age)
    registry = discover(patience_for(chosen.jobs, chosen.timeout))
    collection = collect(dataset, chosen, registry)
    members, rules = (
        collection.members,
        load_protocol(protocol or collection.protocol or "standard"),
    )
    if chosen.jobs is None and len(members) >= WORTH_WORKERS:
        chosen = chosen.model_copy(update={"jobs": default_slots()})

    with open_workplace(registry, chosen) as place:
        models = Models(model, run, place)
        forecasting = Forecasting(models, rules, fit_until, oldest, collection.several)

        def outcome_of(member: Member) -> Outlook | Failure:
            try:
                return forecasting.outlook_of(member)
            except Exception as error:  # whatever ails one station must not cost the others theirs
                return Failure(error, chances_not_given(member.name, member.options, Status.FAILED))

        # One more than there are workers, so that they have jobs while a station is loaded.
        outcomes = place.backend.each(outcome_of, members, place.backend.slots + 1)
    by_name = {member.name: outcome for member, outcome in zip(members, outcomes, strict=True)}
    return Outlooks(collection.name, by_name, collection.several, forecasting.inputs)
