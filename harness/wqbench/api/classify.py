"""Class probabilities for new samples."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wqbench.api.chosen_model import ChosenModel, open_workplace
from wqbench.core.errors import InputError
from wqbench.core.table import Table
from wqbench.data.loading import DatasetChoice, open_dataset, read_samples
from wqbench.execution.cache_limit import using_cache
from wqbench.execution.job import prediction_in
from wqbench.plugins.discovery import discover
from wqbench.plugins.entries import ModelChoice
from wqbench.plugins.rehearsal import patience_for
from wqbench.protocols.options import Options, ProtocolOptions
from wqbench.protocols.schema import load_protocol
from wqbench.tasks.classification.details import probability_table
from wqbench.tasks.classification.trial import TableTrial, prepare


@using_cache()
def classify(
    model: ModelChoice,
    dataset: DatasetChoice,
    samples: str | Path | pd.DataFrame,
    *,
    protocol: str | Path = "standard",
    **options: Any,
) -> pd.DataFrame:
    """Fit a classifier to a whole labelled dataset, and give each sample's class probabilities.

    `imputed` counts the features that a sample lacked. `options` are those of `wqbench classify`.
    """
    chosen = Options.checked(options, "Options")
    registry = discover(patience_for(chosen.jobs, chosen.timeout))
    source = open_dataset(dataset, chosen, registry)
    if not isinstance(table := source.load(), Table):
        raise InputError(f"'{source.name}' is a series. Use `wqbench forecast` on it.")
    new = read_samples(source, samples, table.columns, registry)

    rules = load_protocol(protocol).changed("classification", chosen.given(ProtocolOptions))
    examples, features = prepare(table, np.arange(len(table)), new.to_numpy(float), rules.effort)
    rows = np.arange(len(new))
    trial = TableTrial(0, examples, features, rows, np.zeros_like(rows), None, table.groups)
    with open_workplace(registry, chosen) as place:
        classifier = ChosenModel(model, "classification", place)
        stored = classifier.run(classifier.job(trial, rules))
    prediction = trial.validate(prediction_in(stored))
    chances = probability_table(prediction, table.classes, rules.level).set_axis(new.index)
    return pd.concat([new, chances], axis=1).assign(imputed=new.isna().sum(axis=1))
