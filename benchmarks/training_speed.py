"""Time GH-MDN's default recipe against the paper's, on one core, and compare their scores.

    python benchmarks/training_speed.py synthetic-paper.csv

The file is the paper's synthetic river as a clean hourly CSV. The paper's recipe takes minutes,
so its results are kept in results/training_speed.json and measured only for a target that the
file lacks. Naming one target in each of two processes measures them side by side.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
import torch
from filelock import FileLock

from wqbench import Past, Series, cache_dir, derive_seed
from wqbench_models.gh_mdn.baseline import Lstm, LstmConstantVariance
from wqbench_models.gh_mdn.model import GhMdn
from wqbench_models.gh_mdn.residual import HybridMdn

RESULTS = Path(__file__).parent / "results" / "training_speed.json"
MODELS = {
    "lstm": Lstm,
    "lstm-constvar": LstmConstantVariance,
    "hybrid-mdn": HybridMdn,
    "gh-mdn": GhMdn,
}
FOLD, SEEDS = 2, (0, 1, 2)


def fit(model, past, fits):
    """Fit `model` and what it builds on, once each. `fits` gains (model, CPU seconds)."""
    name = type(model).__name__
    if name not in fits:
        upstream = tuple(fit(earlier, past, fits) for earlier in model.builds_on())
        start = time.process_time()
        model.fit(replace(past, seed=derive_seed(past.seed, name), upstream=upstream))
        fits[name] = model, time.process_time() - start
    return fits[name][0]


def score(forecast, truth):
    errors = forecast.median - truth
    scores = {
        "crps": forecast.crps(truth).mean(),
        "mae": np.abs(errors).mean(),
        "rmse": np.sqrt((errors**2).mean()),
    }
    if forecast.is_distribution:
        scores["coverage"] = forecast.interval(0.95).covers(truth).mean()
    return {name: round(float(value), 4) for name, value in scores.items()}


def measure(series, target, recipe, seed):
    span = len(series) // 6
    start = len(series) - (5 - FOLD) * span
    past = Past(
        series=series.head(start),
        targets=(target,),
        horizons=(1,),
        validation_start=start - start // 5,
        train_on_validation=False,
        seed=seed,
    )
    origins = np.arange(start - 1, start + span - 1)
    truth = series.select([target]).ahead([1])[origins]
    history, fits = series.head(origins[-1] + 1), {}
    scores = {
        name: score(fit(kind(recipe=recipe), past, fits).predict(history, origins), truth)
        for name, kind in MODELS.items()
    }
    trained = {name: done for name, done in fits.items() if hasattr(done[0], "steps")}
    return {
        "cpu_seconds": {name: round(seconds, 3) for name, (_, seconds) in trained.items()},
        "steps": {name: model.steps[0] for name, (model, _) in trained.items()},
        "scores": scores,
    }


def stored():
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {"paper": {}, "fast": {}}


def store(recipe, target, runs):
    with FileLock(cache_dir() / "training_speed.lock"):
        results = stored()
        results[recipe][target] = runs
        RESULTS.write_text(json.dumps(results, indent=2) + "\n")


def report(results, targets):
    def mean(recipe, target, pick):
        return fmean(pick(run) for run in results[recipe][target])

    for target in targets:
        paper, fast = (
            mean(recipe, target, lambda run: sum(run["cpu_seconds"].values()))
            for recipe in ("paper", "fast")
        )
        print(f"{target}: {paper:.0f} s against {fast:.2f} s, {paper / fast:.0f} times faster")
    for name in MODELS:
        crps = {
            recipe: [mean(recipe, t, lambda run, n=name: run["scores"][n]["crps"]) for t in targets]
            for recipe in results
        }
        ratio = geometric_mean(crps["fast"]) / geometric_mean(crps["paper"])
        print(f"{name}: CRPS is {ratio:.3f} of the paper's recipe's")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("targets", nargs="*", default=["turbidity", "conductivity"])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    series = Series.from_frame(pd.read_csv(arguments.file, index_col=0, parse_dates=True))
    measure(series.head(600), arguments.targets[0], "fast", seed=0)  # loads torch's lazy modules
    for target in arguments.targets:
        if target not in stored()["paper"]:
            store("paper", target, [measure(series, target, "paper", seed=0)])
        store("fast", target, [measure(series, target, "fast", seed) for seed in SEEDS])
    report(stored(), arguments.targets)


if __name__ == "__main__":
    main()
