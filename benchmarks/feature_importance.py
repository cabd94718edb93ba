"""Measure what each of gh-mdn-plus's named features earns, on development data.

    python benchmarks/feature_importance.py dev/*.csv --synthetic 1 2
    python benchmarks/feature_importance.py dev/*.csv --without shock mean_error

Each file is a CSV with a time column first, then a column per variable. The model is fitted to the
first half of its last two years, and scored on the second. Every figure is the change of CRPS in
per cent, as a geometric mean over targets and horizons.

By default each feature in turn is shuffled among the origins, which needs one fit per station.
Features that are alike can cover for each other, so confirm a removal with `--without`, which fits
again without those named.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from wqbench import Past, Series
from wqbench_datasets.river.dataset import SyntheticRiver
from wqbench_models.gh_mdn_plus.model import GhMdnPlus

STEPS = 17_544  # two years of hours
HORIZONS = (1, 6, 24)
STRIDE = 5  # shares no factor with 24, so origins fall on every hour
TARGETS = ("turbidity", "dissolved_oxygen", "conductivity", "ph", "temperature")


class Station:
    """One record, split in half."""

    def __init__(self, frame):
        frame = frame.tail(STEPS)
        half = len(frame) // 2
        first_half, second_half = frame[:half].count(), frame[half:].count()
        self.series = Series.from_frame(frame.loc[:, first_half > 0])
        targets = tuple(n for n in self.series.names if n in TARGETS and second_half[n] > 0)
        self.past = Past(
            series=self.series.head(half), targets=targets, horizons=HORIZONS, validation_start=half
        )
        self.origins = np.arange(half - 1, len(self.series), STRIDE)
        self.truth = self.series.select(targets).ahead(HORIZONS, self.past.staleness)[self.origins]

    def fit(self, model, seed):
        torch.manual_seed(seed)
        model.fit(self.past)
        return model

    def log_crps(self, model):
        """In per cent, so that a difference of two is a relative change."""
        losses = model.predict(self.series, self.origins).crps(self.truth)
        return 100 * np.log(np.nanmean(losses, axis=0)).mean()


@dataclass
class Without(GhMdnPlus):
    """Is never given the features that are `removed`."""

    removed: tuple[str, ...] = ()

    def examples(self, *arguments):
        examples = super().examples(*arguments)
        known = {name for names in examples.feature_names.values() for name in names}
        if unknown := set(self.removed) - known:
            raise SystemExit(f"There is no feature named {', '.join(sorted(unknown))}.")
        for table, names in examples.feature_names.items():
            examples.inputs[table] = examples.inputs[table][..., ~np.isin(names, self.removed)]
        return examples


class Shuffling(GhMdnPlus):
    """With `shuffled` set, repeats its last examples with that feature taken from other origins."""

    shuffled = None

    def examples(self, *arguments):
        if self.shuffled is None:
            self.last_examples = super().examples(*arguments)
            return self.last_examples
        examples = self.last_examples
        order = np.random.default_rng(0).permutation(len(examples.base))
        inputs = dict(examples.inputs)
        for table, names in examples.feature_names.items():
            if self.shuffled in names:
                chosen = np.array(names) == self.shuffled
                inputs[table] = np.where(chosen, inputs[table][order], inputs[table])
        return examples._replace(inputs=inputs)


def cost_of_shuffling(station, seed):
    model = station.fit(Shuffling(), seed)
    intact = station.log_crps(model)
    costs = {}
    for names in model.last_examples.feature_names.values():
        for name in dict.fromkeys(names):
            model.shuffled = name
            costs[name] = station.log_crps(model) - intact
    return costs


def cost_of_removing(station, seed, names):
    without = station.log_crps(station.fit(Without(removed=tuple(names)), seed))
    return {"removed": without - station.log_crps(station.fit(GhMdnPlus(), seed))}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+", help="hourly CSV files")
    parser.add_argument("--synthetic", type=int, nargs="+", default=[], metavar="SEED")
    parser.add_argument("--without", nargs="+", metavar="FEATURE", help="fit again without these")
    parser.add_argument("--seed", type=int, default=0, help="of the network")
    parser.add_argument("--out", type=Path, help="CSV file for the figures of every station")
    arguments = parser.parse_args()

    frames = {
        path.name: pd.read_csv(path, index_col=0, parse_dates=True) for path in arguments.files
    }
    for seed in arguments.synthetic:
        frames[f"synthetic[seed={seed}]"] = SyntheticRiver(seed=seed).load().to_frame()

    costs = {}
    for name, frame in frames.items():
        if arguments.without:
            costs[name] = cost_of_removing(Station(frame), arguments.seed, arguments.without)
        else:
            costs[name] = cost_of_shuffling(Station(frame), arguments.seed)
    table = pd.DataFrame(costs)
    if arguments.out:
        table.round(4).to_csv(arguments.out)
    summary = table.agg(["mean", "sem", "min", "max"], axis=1).sort_values("mean")
    print(summary.rename(columns={"sem": "standard error"}).round(3).to_string())


if __name__ == "__main__":
    main()
