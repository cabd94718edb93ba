"""The two ways to train the paper's layers. All that differs between them is in these tables."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss

from wqbench_models.gh_mdn.encoding import Encoding, MinMaxEncoding, RelativeEncoding
from wqbench_models.gh_mdn.start import InformedStart, KerasStart
from wqbench_models.neural.segments import EventfulSegments, Segments
from wqbench_models.neural.training import OneCycle, Plateau

BATCHES_PER_EPOCH = 10
AMPLE_LABELS = 8000  # labelled steps; fewer get less training, or they would be learned by heart


class Budget(NamedTuple):
    lr: float
    epochs: int

    def overridden(self, lr: float | None, epochs: int | None) -> "Budget":
        return Budget(lr or self.lr, epochs or self.epochs)


def early_stopping(budget: Budget, labelled_steps: int, validation: Segments) -> Plateau:
    """Section 3.5: Keras's EarlyStopping and ReduceLROnPlateau."""
    return Plateau(budget.lr, budget.epochs, validation)


def one_cycle(budget: Budget, labelled_steps: int, validation: Segments) -> OneCycle:
    """A set number of steps, so that the cost does not grow with the series."""
    share = min(1, labelled_steps / AMPLE_LABELS) ** 0.75
    steps = ceil(budget.epochs * BATCHES_PER_EPOCH * share)
    return OneCycle(budget.lr, steps, betas=(0.8, 0.95), hold=0.3)


@dataclass(frozen=True)
class Recipe:
    """The data that a network sees, how it starts and is regularised, and how it is optimised."""

    encoding: type[Encoding]
    """How readings become inputs, and what the outputs are relative to."""
    simulated_outages: bool
    """Whether rainfall, flow and the like are hidden now and then in training."""
    trains_on_validation: bool
    """Whether the validation span is trained on, where the protocol allows it."""
    window: int
    """Each scored step follows at least this many steps, its own included."""
    whole_windows_only: bool
    """Whether the first steps of a series, which have no whole window, go without labels."""
    scored: int
    """The steps of a segment that give an output."""
    batch_size: int
    batches: type[Segments]

    start: KerasStart
    dropout: float
    l2: float
    point_loss: Callable[..., Tensor]
    bfloat16: bool
    latest_shortcut: bool
    """Whether M2P's output layers also read the latest inputs directly."""

    schedule: Callable[[Budget, int, Segments], OneCycle | Plateau]
    head_rate_factor: float
    """An output layer's learning rate over that of its LSTM."""
    joint_gate_rate_factor: float
    """In `gh-mdn-e2e`, the gate's learning rate over that of the other two networks."""
    baseline: Budget
    residual: Budget
    gate: Budget
    prior_scale: float
    """How far `gh-mdn-bayes` expects an output weight to lie from its trained value."""


PAPER = Recipe(  # Table 2
    encoding=MinMaxEncoding,
    simulated_outages=False,
    trains_on_validation=False,
    window=72,
    whole_windows_only=True,
    scored=1,
    batch_size=64,
    batches=Segments,
    start=KerasStart(),
    dropout=0.3,
    l2=1e-3,
    point_loss=mse_loss,
    bfloat16=False,
    latest_shortcut=False,
    schedule=early_stopping,
    head_rate_factor=1,
    joint_gate_rate_factor=1,
    baseline=Budget(lr=0.001, epochs=40),
    residual=Budget(lr=0.001, epochs=100),
    gate=Budget(lr=0.001, epochs=30),
    prior_scale=0.1,
)

FAST = Recipe(
    encoding=RelativeEncoding,
    simulated_outages=True,
    trains_on_validation=True,
    window=9,
    whole_windows_only=False,
    scored=32,
    batch_size=12,
    batches=EventfulSegments,
    start=InformedStart(),
    dropout=0.1,
    l2=0,
    point_loss=huber_loss,
    bfloat16=True,
    latest_shortcut=True,
    schedule=one_cycle,
    head_rate_factor=4,  # with a slow output layer, the LSTM saturates to stand in for its bias
    joint_gate_rate_factor=0.25,  # a faster gate shuts for good while the mixture is still too wide
    baseline=Budget(lr=0.04, epochs=16),
    residual=Budget(lr=0.015, epochs=10),
    gate=Budget(lr=0.03, epochs=8),
    prior_scale=0.3,
)

RECIPES = {"paper": PAPER, "fast": FAST}
