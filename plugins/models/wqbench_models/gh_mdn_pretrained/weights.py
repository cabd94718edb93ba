"""What pretraining learned, as one file of plain arrays."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from wqbench import Arrays, InputError
from wqbench_models.gh_mdn_plus.network import Layout
from wqbench_models.gh_mdn_plus.prior import SlopePrior

SHIPPED = Path(__file__).with_name("weights.npz")
LAYOUT = Layout(width=192, cell_width=128, blocks=2, shrinkage=0.01)


class Weights(NamedTuple):
    prior: SlopePrior
    network: Arrays

    @classmethod
    def read(cls, path: Path) -> Self:
        arrays = _arrays(path)
        return cls(SlopePrior(*map(arrays.pop, SlopePrior._fields)), arrays)

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, **self.prior._asdict(), **self.network)


def require_weights(path: Path) -> None:
    """Refuse a file that could not stand in for the shipped one."""
    try:
        arrays = _arrays(path)
        usable = _outline(arrays) == _outline(_arrays(SHIPPED)) and all(
            np.isfinite(values).all() for values in arrays.values()
        )
    except Exception:  # NumPy, zipfile and zlib each have errors of their own
        usable = False
    if not usable:
        raise InputError(
            f"{path} does not hold weights for this version of gh-mdn-pretrained. "
            "Make them with benchmarks/pretrain.py, or leave `weights` out."
        )


def _arrays(path: Path) -> Arrays:
    with path.open("rb") as file:
        return dict(np.load(file, allow_pickle=False))


def _outline(arrays: Arrays) -> dict[str, tuple]:
    return {name: (values.shape, values.dtype) for name, values in arrays.items()}
