"""Audit models with several seeds, and time the audit against fitting and predicting.

    python benchmarks/audit.py synthetic --fold 2
    python benchmarks/audit.py station.csv --protocol quick --models idea.py:Idea --seeds 10

Each model is fitted once for each fold, and audited as a run with each seed would audit it. A seed
counts as accused if any fold's audit fails. Times are CPU seconds, and those of one seed.
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wqbench import derive_seed
from wqbench.data.loading import open_dataset
from wqbench.execution.devices import one_thread
from wqbench.execution.fitting import Fitter, Stage
from wqbench.execution.store import Store
from wqbench.plugins.discovery import discover
from wqbench.plugins.entries import choose
from wqbench.protocols.options import Options
from wqbench.tasks.audit import AuditError
from wqbench.tasks.audit.replay import copy_fitted
from wqbench.tasks.making import make_task


def measure(stage, trials, seeds, store):
    seconds, accused = Counter(), {}
    for trial in reversed(trials):  # in a run's order
        if stage.declines(trial.training):
            continue
        start = time.process_time()
        model = Fitter(replace(trial.training, device="cpu"), store).fit(stage)
        seconds["fit"] += time.process_time() - start
        for run_seed in sorted(set(range(seeds)) - set(accused)):
            seed = derive_seed(run_seed, type(model).__name__, "predict")
            fresh, start = copy_fitted(model), time.process_time()
            try:
                trial.audited_prediction(fresh, seed)
            except AuditError as error:
                accused[run_seed] = str(error)
            seconds["audit"] += (time.process_time() - start) / seeds
        start = time.process_time()  # last, so that a model's caches are empty for the audit
        trial.predict(model, 0)
        seconds["predict"] += time.process_time() - start
    seconds["audit"] -= seconds["predict"]
    return {**seconds, "accused": len(accused), "message": next(iter(accused.values()), "")[:110]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("dataset")
    parser.add_argument("--models", default="all")
    parser.add_argument("--protocol", default="standard")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--fold", type=int, help="only this one")
    parser.add_argument("--stride", type=int)
    given = parser.parse_args()

    registry, options = discover(), Options(stride=given.stride)
    task = make_task(open_dataset(given.dataset, options, registry).load(), given.protocol, options)
    trials = [trial for trial in task.trials if given.fold in (None, trial.fold)]
    entries = choose(given.models, registry, task.name)
    stages = {entry.name: Stage.plan(entry.model, registry, task.name) for entry in entries}
    with tempfile.TemporaryDirectory() as folder, one_thread():
        rows = {
            name: measure(stages[name], trials, given.seeds, Store(Path(folder)))
            for name in sorted(stages, key=lambda name: stages[name].depth)
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.to_string(float_format="{:.2f}".format))
    fit, predict, audit = table[["fit", "predict", "audit"]].sum()
    print(f"Fitting {fit:.1f} s, predicting {predict:.1f} s, auditing {audit:.1f} s.")
    print(f"The audit is {audit / (fit + predict + audit):.1%} of the three.")


if __name__ == "__main__":
    main()
