"""Features as tensors, whole or in training batches."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.features import Features
from wqbench_models.gh_mdn_plus.network import Batch
from wqbench_models.neural.segments import as_tensor

BATCH_SIZE = 128
MIRRORED = 0.45
MOST_REPEATS = 4


def tensors(found: Features, horizons: Ints, picks: Ints, device: str) -> Batch:
    """The network's inputs at every origin."""
    extra = {"horizon": horizons[picks].astype(float), "side": np.ones(len(picks))}
    batch = {name: as_tensor(values, device) for name, values in (found.inputs | extra).items()}
    return batch | {"picks": torch.tensor(picks, device=device)}


def rows_of(batch: Batch, rows: torch.Tensor) -> Batch:
    return {name: values.index_select(0, rows) for name, values in batch.items()}


class Batches:
    """Shuffled origins that have a label. Some are turned upside down, and `side` says which.

    The network then learns a rule for rises from falls too, and can still tell them apart.
    """

    def __init__(self, found: Features, horizons: Ints, picks: Ints, device: str) -> None:
        importance = _importance(found, picks)
        # Events are rare and weigh much, so their origins come up more often, each time lighter.
        repeats = (importance.max(axis=(1, 2)) // 1.5).clip(1, MOST_REPEATS).astype(int)
        labelled = np.flatnonzero(importance.any(axis=(1, 2)))
        self.rows = torch.tensor(labelled.repeat(repeats[labelled]), device=device)
        self.all = tensors(found, horizons, picks, device) | {
            "labels_signed": as_tensor(np.nan_to_num(found.labels), device),
            "importance": as_tensor(importance / np.sqrt(repeats)[:, None, None], device),
        }

    def __iter__(self) -> Iterator[Batch]:
        full = max(1, len(self.rows) // BATCH_SIZE) * BATCH_SIZE
        for rows in self.rows[torch.randperm(len(self.rows))[:full]].split(BATCH_SIZE):
            batch = rows_of(self.all, rows)
            side = batch["side"].masked_fill_(torch.rand_like(batch["side"]) < MIRRORED, -1)
            for name, values in batch.items():
                if name.endswith("_signed"):
                    values *= side.view(-1, *[1] * (values.ndim - 1))
            yield batch


def _importance(found: Features, picks: Ints) -> Floats:
    """Each label's weight: 0 if unknown, and 1 on average for each target and horizon.

    The ranking weighs a cell by its scale. A root of that keeps one flood from ruling the fit.
    """
    scales = np.where(np.isnan(found.labels), np.nan, found.scale).reshape(picks.size, -1)

    def relative(table: pd.DataFrame) -> pd.DataFrame:
        return table / table.groupby(picks.ravel()).transform("mean")

    weights = relative((relative(pd.DataFrame(scales)) ** 0.4).clip(upper=10))
    return weights.fillna(0).to_numpy().reshape(found.labels.shape)
