"""The task that suits the data, under a protocol as the options change it."""

from pathlib import Path
from typing import Any

from wqbench.core.series import Series
from wqbench.core.table import Table
from wqbench.protocols.options import Options, ProtocolOptions
from wqbench.protocols.schema import Protocol, load_protocol
from wqbench.tasks.base import Task
from wqbench.tasks.classification.task import CrossValidation
from wqbench.tasks.forecasting.folds import spelt_horizons
from wqbench.tasks.forecasting.task import Backtest


def make_task(data: Series | Table, protocol: str | Path, options: Options) -> Task:
    rules = load_protocol(protocol)
    changes = protocol_changes(data, rules, options)
    if isinstance(data, Series):
        return Backtest(data, rules.changed(Backtest.name, changes), options)
    return CrossValidation(data, rules.changed(CrossValidation.name, changes), options)


def protocol_changes(data: Series | Table, rules: Protocol, options: Options) -> dict[str, Any]:
    """The options that differ from the protocol."""
    given = options.given(ProtocolOptions)
    task = CrossValidation.name
    if isinstance(data, Series):
        task = Backtest.name
        if options.horizons == spelt_horizons(rules.forecasting, data.step):
            del given["horizons"]
    return {key: new for key, new in given.items() if rules.changed(task, {key: new}) != rules}
