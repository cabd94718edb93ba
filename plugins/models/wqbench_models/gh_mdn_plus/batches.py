"""Examples as tensors, whole or in training batches."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.examples import NetworkExamples
from wqbench_models.gh_mdn_plus.network import Batch
from wqbench_models.neural.segments import as_tensor

MIRRORED_SHARE = 0.45
IMPORTANCE_POWER = 0.4  # of a cell's scale
MOST_IMPORTANCE = 10
IMPORTANCE_PER_REPEAT = 1.5
MOST_REPEATS = 4


def tensors(examples: NetworkExamples, horizons: Ints, picks: Ints, device: str) -> Batch:
    """The network's inputs. `picks` (origin, horizon) are the examples' positions in `horizons`."""
    arrays = examples.inputs | {
        "steps_ahead": horizons[picks].astype(float),
        "orientation": np.ones(len(picks)),
    }
    batch = {name: as_tensor(values, device) for name, values in arrays.items()}
    return batch | {"picks": torch.tensor(picks, device=device)}


def rows_of(batch: Batch, rows: torch.Tensor) -> Batch:
    return {name: values.index_select(0, rows) for name, values in batch.items()}


def oriented(batch: Batch, orientation: torch.Tensor) -> Batch:
    """With the origins whose `orientation` is -1 turned upside down."""
    signed = {
        name: values * orientation.view(-1, *[1] * (values.ndim - 1))
        for name, values in batch.items()
        if name.endswith("_signed")
    }
    return batch | signed | {"orientation": orientation}


def labelled(examples: NetworkExamples, horizons: Ints, picks: Ints, device: str) -> Batch:
    """The inputs, each cell's label and importance, and how often each origin comes up a pass."""
    importance = _importance(examples, picks)
    # Events are rare and weigh much, so their origins come up more often, each time lighter.
    repeats = (importance.max(axis=(1, 2)) // IMPORTANCE_PER_REPEAT).clip(1, MOST_REPEATS)
    return tensors(examples, horizons, picks, device) | {
        "labels_signed": as_tensor(np.nan_to_num(examples.labels), device),
        "importance": as_tensor(importance / np.sqrt(repeats)[:, None, None], device),
        "repeats": torch.tensor(repeats * importance.any(axis=(1, 2)), dtype=torch.long),
    }


class Batches:
    """Shuffled origins that have a label. Some are upside down, with an `orientation` of -1.

    The network then learns a rule for rises from falls too, and can still tell them apart.
    """

    def __init__(self, examples: Batch, size: int) -> None:
        self.all, self.size = dict(examples), size
        self.rows = torch.repeat_interleave(self.all.pop("repeats")).to(examples["grid"].device)

    def __iter__(self) -> Iterator[Batch]:
        in_full_batches = max(1, len(self.rows) // self.size) * self.size
        shuffled = self.rows[torch.randperm(len(self.rows))[:in_full_batches]]
        for rows in shuffled.split(self.size):
            batch = rows_of(self.all, rows)
            mirrored = torch.rand_like(batch["orientation"]) < MIRRORED_SHARE
            yield oriented(batch, batch["orientation"].masked_fill(mirrored, -1))


def _importance(examples: NetworkExamples, picks: Ints) -> Floats:
    """Each label's weight: 0 if unknown, and 1 on average for each target and horizon.

    The ranking weighs a cell by its scale. A root of that keeps one flood from ruling the fit.
    """
    scales = np.where(np.isnan(examples.labels), np.nan, examples.scale).reshape(picks.size, -1)

    def over_horizon_mean(table: pd.DataFrame) -> pd.DataFrame:
        return table / table.groupby(picks.ravel()).transform("mean")

    weights = over_horizon_mean(pd.DataFrame(scales)) ** IMPORTANCE_POWER
    weights = over_horizon_mean(weights.clip(upper=MOST_IMPORTANCE))
    return weights.fillna(0).to_numpy().reshape(examples.labels.shape)
