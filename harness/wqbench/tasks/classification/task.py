"""A table under a protocol."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.cases import ClassCases
from wqbench.core.errors import InputError
from wqbench.core.table import Table
from wqbench.protocols.options import Options
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import Cell, Task, chosen_folds
from wqbench.tasks.classification import details
from wqbench.tasks.classification.splits import Split, make_splits
from wqbench.tasks.classification.trial import TableTrial, prepare

CAUTION = "These models learn from one table. This is no test of whether water is safe to drink."


class CrossValidation(Task):
    """Ranks by log loss. A single hold-out split ranks by accuracy, which McNemar's test tests."""

    name = "classification"
    reference = "majority"
    trials: list[TableTrial]

    def __init__(self, table: Table, protocol: Protocol, options: Options) -> None:
        if options.targets or options.above or options.below or options.within:
            raise InputError(
                "--targets, --above, --below and --within do not apply to classification."
            )
        if options.known:
            raise InputError("--known does not apply to classification. Leave it out.")
        self.table, self.protocol = table, protocol
        splits = make_splits(table, protocol.classification, protocol.seed)
        folds = chosen_folds(len(splits), protocol.only_fold)
        self.trials = [self._trial(fold, splits[fold]) for fold in folds]
        self.hold_out = len(splits) == 1
        self.tested_metrics = ["accuracy" if self.hold_out else "log_loss"]
        self.cells = [Cell(table.label, "")]
        self.notes = []
        shares = [len(trial.rows) / len(trial.examples.labels) for trial in self.trials]
        self.test_over_train = float(np.mean(shares)) if len(shares) > 1 else 0.0

    def _trial(self, fold: int, split: Split) -> TableTrial:
        table, rows = self.table, split.test
        examples, features = prepare(table, split.train, table.features[rows], self.protocol.effort)
        safe = None if table.safe is None else table.classes.index(table.safe)
        in_file = rows if table.source_rows is None else table.source_rows[rows]
        groups = None if table.groups is None else table.groups[split.train]
        return TableTrial(fold, examples, features, in_file, table.labels[rows], safe, groups)

    def by_cell(self, trial: TableTrial, values: Floats) -> Floats:
        return values[:, None]

    def facts(self) -> dict[str, Any]:
        table = self.table
        counts = np.bincount(table.labels, minlength=len(table.classes)).tolist()
        known = (~np.isnan(table.features)).mean(0).tolist()
        return {
            "rows": len(table),
            "label": table.label,
            "classes": dict(zip(table.classes, counts, strict=True)),
            "safe": table.safe,
            "caution": CAUTION,
            "variables": [
                {"name": name, "unit": "", "coverage": share}
                for name, share in zip(table.columns, known, strict=True)
            ],
        }

    def model_details(self, folds: Sequence[ClassCases]) -> dict[str, pd.DataFrame]:
        rows = np.concatenate([trial.rows for trial in self.trials])
        return details.figure_tables(self.table.classes, rows, folds, self.protocol.level)

    def export(self, trial: TableTrial, cases: ClassCases) -> pd.DataFrame:
        classes = self.table.classes
        truth = [classes[k] for k in trial.truth]
        samples = pd.DataFrame({"fold": trial.fold, "row": trial.rows, "truth": truth})
        return samples.join(details.probability_table(cases.forecast, classes, self.protocol.level))
