"""Check whether a network is undertrained: score each against itself trained three times as long.

    python benchmarks/undertraining.py

It prints each model's CRPS skill over persistence, and the geometric mean over targets and
horizons of its CRPS divided by that of the longer fit.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import pandas as pd

import wqbench
from wqbench_models import gh_mdn, neural_baselines

MODELS = [spec.name for spec in gh_mdn.SPECS + neural_baselines.SPECS]


def crps(models, dataset, fold, effort):
    """A row per target and horizon, and a column per model."""
    with TemporaryDirectory() as folder:
        protocol = Path(folder) / "protocol.yaml"
        protocol.write_text(f"name: effort-{effort}\nversion: 1\neffort: {effort}\n")
        scores = wqbench.run(models, dataset, protocol=protocol, only_fold=fold, jobs=0).scores
    pooled = scores[(scores.metric == "crps") & (scores.fold == "all")]
    return pooled.pivot(index=["target", "horizon"], columns="model", values="value")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dataset", default="synthetic")
    parser.add_argument("--fold", type=int, default=2)
    parser.add_argument("--models", nargs="+", default=MODELS, choices=MODELS)
    arguments = parser.parse_args()
    models, dataset, fold = arguments.models, arguments.dataset, arguments.fold
    usual, longer = (crps(models, dataset, fold, effort) for effort in (1, 3))
    table = pd.DataFrame(
        {
            "skill": 1 - usual.div(usual["persistence"], axis=0).mean(),
            "crps_over_longer_fit": (usual / longer).apply(geometric_mean),
        }
    )
    print(table.loc[models].round(3).to_string())


if __name__ == "__main__":
    main()
