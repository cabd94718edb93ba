"""Repeat the experiments of Guo (2025) without leaks, and put the tables into docs/replication.md.

    python benchmarks/replicate_bayes_cnn.py

It takes about five minutes on two cores. `potability` is downloaded unless WQBENCH_DATA_DIR has it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from replication_page import p_value, publish, run

import wqbench
from wqbench_datasets.tables.potability import Potability
from wqbench_datasets.tables.synthetic import SyntheticPotability, best_probability

METRICS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "AUC",
    "log_loss": "Log loss",
}
SHARES = {"80%": {}, "20%": {"train_share": 0.2}, "10%": {"train_share": 0.1}}
DEPTHS = {"bayes-cnn[layers=2]": "2", "bayes-cnn": "3", "bayes-cnn[layers=4]": "4"}
ABLATIONS = {
    "bayes-cnn": "Nothing",
    "bayes-cnn[ablation=A]": "A: left convolutions",
    "bayes-cnn[ablation=B]": "B: right convolutions",
    "bayes-cnn[ablation=C]": "C: multi-scale block",
    "bayes-cnn[ablation=D]": "D: dynamic fusion block",
}


def scores(results: wqbench.Results) -> pd.DataFrame:
    """Pooled scores in the leaderboard's order, and adjusted p-values against `bayes-cnn`."""
    pooled = results.scores[results.scores["fold"] == "all"]
    table = pooled.pivot_table("value", "model", "metric").loc[results.leaderboard["model"]]
    pairs = results.comparisons[["model_a", "model_b", "p_adjusted"]].to_numpy()
    against = {b if a == "bayes-cnn" else a: p for a, b, p in pairs if "bayes-cnn" in (a, b)}
    table = table[list(METRICS)].rename(columns=METRICS).rename_axis("Model")
    return table.assign(p=pd.Series(against).map(p_value))


def training_shares() -> pd.DataFrame:
    columns = {}
    for name, share in SHARES.items():
        table = scores(run("all", "potability", protocol="paper", **share))
        columns |= {f"{heading}, {name}": table[heading] for heading in ("Accuracy", "F1", "p")}
    return pd.DataFrame(columns).rename_axis("Model")


def variants(names: dict[str, str], heading: str) -> pd.DataFrame:
    return scores(run(names, "potability")).loc[list(names)].rename(names).rename_axis(heading)


def controls() -> pd.DataFrame:
    generated, table = SyntheticPotability().load(), Potability().load()
    best = np.mean((best_probability(generated.features) > 0.5) == generated.labels)
    found = scores(run("bayes-cnn", "synthetic-potability")).loc["bayes-cnn", "Accuracy"]
    rows = {"Best possible accuracy on `synthetic-potability`": best, "That of `bayes-cnn`": found}
    for name, share in SHARES.items():
        results = run("bayes-cnn", "synthetic-potability", protocol="paper", export=True, **share)
        samples = results.details["predictions"].query("model == 'bayes-cnn'")
        rows[f"Its mean interval width, training on {name}"] = samples.eval(
            "upper_1 - lower_1"
        ).mean()
    shuffled = replace(table, labels=np.random.default_rng(0).permutation(table.labels))
    chance = scores(run("all", shuffled, folds=2))["AUC"]
    rows["Lowest AUC of any model on `potability` with shuffled labels, two folds"] = chance.min()
    rows["The highest"] = chance.max()
    return pd.Series(rows, name="Value").rename_axis("Control").to_frame()


def main() -> None:
    publish("comparison", scores(run("all", "potability")))
    publish("training shares", training_shares())
    publish("depth", variants(DEPTHS, "Layers"))
    publish("ablation", variants(ABLATIONS, "Removed"))
    publish("controls", controls())


if __name__ == "__main__":
    main()
