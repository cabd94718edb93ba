"""M2P, a multi-task point forecaster (section 4.1.2), and its hybrid with a mixture."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import glu, huber_loss

from wqbench import Past
from wqbench_models.gh_mdn.baseline import PointStage
from wqbench_models.gh_mdn.recipe import Budget, Rate, Recipe, Settings
from wqbench_models.gh_mdn.residual import MixtureStage
from wqbench_models.gh_mdn.views import View
from wqbench_models.neural.layers import half_precision
from wqbench_models.neural.segments import Batch

BUDGETS = {"paper": Budget(0.0004, 40), "fast": Budget(0.006, 45)}
WINDOWS = {
    "paper": Recipe(window=72, scored=1, batch_size=64, dropout=0.3, l2=0),
    "fast": Recipe(window=72, scored=1, batch_size=32, dropout=0.1, l2=0),
}
SHORT_UNITS, HEADS, HEAD_WIDTH = 96, 4, 16
CLOCK_UNITS = 32
FILTERS, KERNEL = 128, 8
FUSED_UNITS, TARGET_UNITS = 128, 64


class ShortTerm(nn.Module):
    """A bidirectional LSTM, self-attention with a skip and a layer norm, and a mean over steps."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, SHORT_UNITS, batch_first=True, bidirectional=True)
        self.into_heads = nn.Linear(2 * SHORT_UNITS, 3 * HEADS * HEAD_WIDTH)
        self.out_of_heads = nn.Linear(HEADS * HEAD_WIDTH, 2 * SHORT_UNITS)
        self.norm = nn.LayerNorm(2 * SHORT_UNITS)

    def forward(self, window: Tensor) -> Tensor:
        hidden = self.lstm(window)[0].contiguous()
        heads = self.into_heads(hidden).unflatten(-1, (3, HEADS, HEAD_WIDTH))
        # On a CPU, torch's fused attention is several times slower for windows this short.
        query, key, value = heads.permute(2, 0, 3, 1, 4).contiguous()
        attended = (query @ key.mT / HEAD_WIDTH**0.5).softmax(dim=-1) @ value
        return self.norm(hidden + self.out_of_heads(attended.transpose(1, 2).flatten(2))).mean(1)


class LongTerm(nn.Module):
    """A causal convolution and a mean over steps."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(inputs, FILTERS, KERNEL)

    def forward(self, window: Tensor) -> Tensor:
        padded = nn.functional.pad(window.transpose(1, 2), (KERNEL - 1, 0))
        return self.convolution(padded).relu().mean(dim=-1)


class M2pNetwork(nn.Module):
    """From windows to (window, 1, horizon, target, 1). The short branch reads the last third.

    The means over steps hide the latest inputs until training is far along, so the `fast`
    recipe also passes those straight to the gated linear unit.
    """

    def __init__(self, view: View, horizons: int, dropout: float, fast: bool) -> None:
        super().__init__()
        readings = view.width - view.clock_width
        self.widths, self.fast = [readings, view.clock_width], fast
        self.short_term, self.long_term = ShortTerm(readings), LongTerm(readings)
        self.clock = nn.GRU(view.clock_width, CLOCK_UNITS, batch_first=True)
        joined = 2 * SHORT_UNITS + FILTERS + CLOCK_UNITS + 2 * readings + fast * view.width
        self.fuse, self.dropout = nn.Linear(joined, 2 * FUSED_UNITS), nn.Dropout(dropout)
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.Linear(FUSED_UNITS, TARGET_UNITS), nn.ReLU(), nn.Linear(TARGET_UNITS, horizons)
            )
            for _ in view.targets
        )

    def forward(self, window: Tensor) -> Tensor:
        readings = window[..., : self.widths[0]]
        recent, clock = window[:, 2 * window.shape[1] // 3 :].split(self.widths, dim=-1)
        with half_precision(self.fast and self.training):
            encoded = [self.short_term(recent), self.long_term(readings)]
        mean = recent.mean(dim=1)
        rolling = [mean, (recent - mean[:, None]).square().mean(dim=1).sqrt()]
        latest = [window[:, -1]] if self.fast else []
        joined = torch.cat([*encoded, self.clock(clock)[1][0], *rolling, *latest], dim=-1)
        fused = self.dropout(glu(self.fuse(joined)))
        return torch.stack([head(fused) for head in self.heads], dim=-1)[:, None, ..., None]


@dataclass
class M2pSettings(Settings):
    lr: Rate | None = None
    epochs: PositiveInt | None = None


@dataclass
class M2p(PointStage, M2pSettings):
    """One network for all targets. It reads backwards too, so it trains on windows."""

    l2: ClassVar[None] = None  # type: ignore[misc]  # not a parameter: no layer is penalised

    cost = 5.0

    @property
    def budget(self) -> Budget:
        return BUDGETS[self.recipe].unless(self.lr, self.epochs)

    @property
    def defaults(self) -> Recipe:
        return WINDOWS[self.recipe]

    def groups(self, past: Past) -> list[tuple[str, ...]]:
        return [past.targets]

    def build(self, view: View) -> nn.Module:
        return M2pNetwork(view, len(self.horizons), self.preset.dropout, self.fast)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return batch.mean(huber_loss(outputs[..., 0], batch.labels, reduction="none"))


@dataclass
class M2pMdn(MixtureStage, M2pSettings):
    """GH-MDN's residual network around M2P's forecast, again one for all targets."""

    cost = 2.5

    def builds_on(self) -> list[M2p]:
        return [self.stage(M2p)]

    def groups(self, past: Past) -> list[tuple[str, ...]]:
        return [past.targets]
