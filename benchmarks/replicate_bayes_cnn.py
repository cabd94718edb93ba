"""Repeat the experiments of Guo (2025) without leaks, and write results/replicate_bayes_cnn.md.

    python benchmarks/replicate_bayes_cnn.py [--jobs N]

It takes about 9 minutes of one core. `potability` is downloaded unless WQBENCH_DATA_DIR has it.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import wqbench
from wqbench_datasets.tables.potability import Potability

RESULTS = Path(__file__).parent / "results" / "replicate_bayes_cnn.md"
PAPER_METRICS = ["accuracy", "precision", "recall", "f1"]
SHARES = {"80%": {}, "20%": {"train_share": 0.2}, "10%": {"train_share": 0.1}}
DEPTHS = {"bayes-cnn[layers=2]": "2", "bayes-cnn": "3", "bayes-cnn[layers=4]": "4"}
ABLATIONS = {
    "bayes-cnn": "nothing",
    "bayes-cnn[ablation=A]": "A: left convolutions",
    "bayes-cnn[ablation=B]": "B: right convolutions",
    "bayes-cnn[ablation=C]": "C: multi-scale block",
    "bayes-cnn[ablation=D]": "D: dynamic fusion block",
}


def scores(results, metrics):
    """Pooled scores, a row per model in the leaderboard's order."""
    if not results.ok:
        raise SystemExit(f"A model failed:\n{results.leaderboard[['model', 'note']]}")
    pooled = results.scores[results.scores["fold"] == "all"]
    table = pooled.pivot(index="model", columns="metric", values="value")
    return table.loc[results.leaderboard["model"], metrics]


def with_p_values(results, metrics):
    """Adds each model's Holm-adjusted p-value against the full `bayes-cnn`."""
    pairs = results.comparisons[["model_a", "model_b", "p_adjusted"]].to_numpy()
    against = {b if a == "bayes-cnn" else a: p for a, b, p in pairs if "bayes-cnn" in (a, b)}
    table = scores(results, metrics)
    shown = {name: "<0.001" if p < 0.001 else f"{p:.3f}" for name, p in against.items()}
    return table.assign(p=[shown.get(name, "") for name in table.index])


def interval_width(results):
    rows = results.details["predictions"].query("model == 'bayes-cnn'")
    return (rows["upper_1"] - rows["lower_1"]).mean()


def section(title, text, table):
    rows = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in table.itertuples()
    ]
    head = [[table.index.name, *table.columns], ["---", *["---:"] * table.shape[1]]]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in head + rows)
    return f"## {title}\n\n{text}\n\n{lines}\n"


def comparison(run):
    metrics = [*PAPER_METRICS, "roc_auc", "log_loss", "unsafe_called_safe"]
    table = with_p_values(run("all", "potability"), metrics)
    yield section(
        "Comparison",
        "`potability` under `standard`. The p-value is for log loss against `bayes-cnn`. The paper "
        "reports accuracy 0.98, precision 0.96, recall 0.98 and F1 0.97. The best accuracy of any "
        f"model here is {table['accuracy'].max():.3f}.",
        table,
    )


def training_shares(run):
    for name, share in SHARES.items():
        results = run("all", "potability", protocol="paper", export=True, **share)
        yield section(
            f"Training on {name} of the rows",
            "`potability` under `paper`, always tested on the same 20%. The p-value is McNemar's, "
            "for accuracy against `bayes-cnn`, whose 95% intervals have a mean width of "
            f"{interval_width(results):.3f}.",
            with_p_values(results, [*PAPER_METRICS, "roc_auc", "log_loss"]),
        )


def variants(run):
    for title, heading, names in (("Depth", "layers", DEPTHS), ("Ablation", "removed", ABLATIONS)):
        table = with_p_values(run(names, "potability"), [*PAPER_METRICS, "roc_auc", "log_loss"])
        yield section(
            title,
            "`potability` under `standard`. The p-value is for log loss against the default.",
            table.loc[list(names)].rename(names).rename_axis(heading),
        )


def controls(run):
    known = run("bayes-cnn", "synthetic-potability")
    yield section(
        "Control: a known best score",
        f"`synthetic-potability` under `standard`. {known.record['dataset']['notes'][0]}",
        scores(known, ["accuracy", "roc_auc", "log_loss", "calibration_error"]),
    )
    split = partial(run, "bayes-cnn", "synthetic-potability", protocol="paper", export=True)
    widths = {name: interval_width(split(**share)) for name, share in SHARES.items()}
    yield section(
        "Control: less data, wider intervals",
        "`bayes-cnn` on `synthetic-potability` under `paper`.",
        pd.Series(widths).rename_axis("training share").to_frame("mean width of the 95% interval"),
    )
    table = Potability().load()
    shuffled = replace(table, labels=np.random.default_rng(0).permutation(table.labels))
    yield section(
        "Control: shuffled labels",
        "`potability` with its labels shuffled, under `standard` with two folds. A leak would "
        "lift the AUC above 0.5.",
        scores(run("all", shuffled, folds=2), ["roc_auc", "log_loss"]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int)
    run = partial(wqbench.run, jobs=parser.parse_args().jobs)
    title = "# The Bayesian CNN's experiments\n\nWritten by `benchmarks/replicate_bayes_cnn.py`.\n"
    parts = (comparison, training_shares, variants, controls)
    text = "\n".join([title, *(table for part in parts for table in part(run))])
    RESULTS.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
