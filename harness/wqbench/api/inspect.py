"""`wqbench.inspect`: read a dataset, and see whether a benchmark could run on it."""

from typing import Any

from wqbench.core.errors import InputError
from wqbench.core.series import Series
from wqbench.core.table import Table
from wqbench.data.inspection import Inspection, summarise, tables_of
from wqbench.data.known import known_ahead
from wqbench.data.loading import DatasetChoice, open_dataset
from wqbench.plugins.discovery import discover
from wqbench.plugins.rehearsal import patience_for
from wqbench.protocols.options import Options
from wqbench.tasks.making import make_task


def inspect(dataset: DatasetChoice, **options: Any) -> Inspection:
    """Read a dataset and describe it. `options` are those of `wqbench run`, with underscores."""
    chosen = Options.checked(options, "Options")
    source = open_dataset(dataset, chosen, discover(patience_for(chosen.jobs, chosen.timeout)))
    try:
        data = source.load()
    except InputError as refusal:
        # A refusal that wraps another error is a failure, and there is nothing to survey.
        if refusal.__cause__ or not (summary := source.dataset.survey()):
            raise
        return Inspection(source.name, source.dataset.credit, summary, str(refusal))
    summary = data.summary or summarise(data)
    obstacle = _obstacle(data, chosen)
    return Inspection(source.name, source.dataset.credit, summary, obstacle, data, tables_of(data))


def _obstacle(data: Series | Table, options: Options) -> str | None:
    try:
        if isinstance(data, Series):
            data = known_ahead(data, options)
        make_task(data, "standard", options)
    except InputError as error:
        return str(error)
    return None
