"""What pretraining learned, as one file of plain arrays."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from wqbench import Arrays
from wqbench_models.gh_mdn_plus.network import Layout
from wqbench_models.gh_mdn_plus.prior import SlopePrior

SHIPPED = Path(__file__).with_name("weights.npz")
LAYOUT = Layout(width=192, cell_width=128, blocks=2, trunk_dropout=0.15, horizon_dropout=0.05)


class Weights(NamedTuple):
    prior: SlopePrior
    network: Arrays

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        return cls(SlopePrior(*map(arrays.pop, SlopePrior._fields)), arrays)

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **self.prior._asdict(), **self.network)
