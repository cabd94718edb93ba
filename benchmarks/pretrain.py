"""Make the weights of gh-mdn-pretrained, from `stations-dev` and synthetic rivers.

    python benchmarks/pretrain.py
    python benchmarks/pretrain.py --hold-out york tualatin --out held-out.npz

The first command replaces the weights in the package. The second leaves out two groups of stations,
so that `gh-mdn-pretrained[weights=held-out.npz]` can be tried on them fairly.
"""

import argparse
import time
from pathlib import Path

import torch

from wqbench_datasets.catalogue.datasets import dataset_class
from wqbench_datasets.catalogue.entries import read_catalogue
from wqbench_models.gh_mdn_pretrained.pretraining.run import Budget, pretrain
from wqbench_models.gh_mdn_pretrained.weights import SHIPPED


def main() -> None:
    entries = [entry for entry in read_catalogue() if entry.suite == "stations-dev"]
    groups = sorted({entry.group for entry in entries})
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--hold-out", nargs="+", default=[], choices=groups, metavar="GROUP")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--seed", type=int, default=0)
    for name, default in Budget()._asdict().items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
    arguments = parser.parse_args()

    torch.set_num_threads(1)  # so that the weights do not depend on the number of cores
    kept = [entry for entry in entries if entry.group not in arguments.hold_out]
    stations = [dataset_class(entry)().load() for entry in kept]
    budget = Budget(*(getattr(arguments, name) for name in Budget._fields))
    pretrain(stations, budget, arguments.seed).write(arguments.out)
    size, minutes = arguments.out.stat().st_size / 1e6, time.process_time() / 60
    print(f"{len(stations)} stations, {size:.2f} MB, {minutes:.1f} CPU minutes: {arguments.out}")


if __name__ == "__main__":
    main()
