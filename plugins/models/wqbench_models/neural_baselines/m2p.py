"""M2P, a multi-task point forecaster (section 4.1.2), and its hybrid with a mixture."""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import glu, huber_loss

from wqbench import Past
from wqbench_models.gh_mdn.baseline import PointForecaster
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.recipe import FAST, PAPER, Budget, Recipe
from wqbench_models.gh_mdn.residual import MixtureForecaster
from wqbench_models.gh_mdn.settings import LearningRate, Settings
from wqbench_models.neural.inputs import PLAIN_FEATURES
from wqbench_models.neural.layers import half_precision

RECIPES = {
    "paper": replace(PAPER, l2=0, point_loss=huber_loss, baseline=Budget(lr=0.0004, epochs=40)),
    "fast": replace(FAST, window=72, scored=1, batch_size=32, baseline=Budget(lr=0.008, epochs=22)),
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

    The means over steps hide the latest inputs until training is far along, so a recipe with
    `latest_shortcut` also passes those straight to the gated linear unit. The features of the
    daily cycle, which sum up days already, go that way alone.
    """

    def __init__(self, encoding: Encoding, horizons: int, recipe: Recipe) -> None:
        super().__init__()
        self.widths = [encoding.width - encoding.clock_width, encoding.clock_width]
        self.sources, self.recipe = len(encoding.sources), recipe
        readings = self.sources * min(encoding.source_width, PLAIN_FEATURES)
        self.short_term, self.long_term = ShortTerm(readings), LongTerm(readings)
        self.clock = nn.GRU(encoding.clock_width, CLOCK_UNITS, batch_first=True)
        joined = 2 * SHORT_UNITS + FILTERS + CLOCK_UNITS + 2 * readings
        joined += encoding.width if recipe.latest_shortcut else 0
        self.fuse, self.dropout = nn.Linear(joined, 2 * FUSED_UNITS), nn.Dropout(recipe.dropout)
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.Linear(FUSED_UNITS, TARGET_UNITS), nn.ReLU(), nn.Linear(TARGET_UNITS, horizons)
            )
            for _ in encoding.targets
        )

    def forward(self, window: Tensor) -> Tensor:
        features, clock = window.split(self.widths, dim=-1)
        readings = features.unflatten(-1, (self.sources, -1))[..., :PLAIN_FEATURES].flatten(2)
        last_third = slice(2 * window.shape[1] // 3, None)
        recent, clock = readings[:, last_third], clock[:, last_third]
        with half_precision(self.recipe.bfloat16 and self.training):
            encoded = [self.short_term(recent), self.long_term(readings)]
        mean = recent.mean(dim=1)
        rolling = [mean, (recent - mean[:, None]).square().mean(dim=1).sqrt()]
        latest = [window[:, -1]] if self.recipe.latest_shortcut else []
        joined = torch.cat([*encoded, self.clock(clock)[1][0], *rolling, *latest], dim=-1)
        fused = self.dropout(glu(self.fuse(joined)))
        return torch.stack([head(fused) for head in self.heads], dim=-1)[:, None, ..., None]


@dataclass
class M2pSettings(Settings):
    lr: LearningRate | None = None
    epochs: PositiveInt | None = None


@dataclass
class M2p(PointForecaster, M2pSettings):
    """One network for all targets. It reads backwards too, so it trains on windows."""

    l2: ClassVar[None] = None  # type: ignore[misc]  # not a parameter: no layer is penalised

    cost = 2.5
    recipes = RECIPES

    @property
    def budget(self) -> Budget:
        return self.chosen_recipe.baseline.overridden(self.lr, self.epochs)

    def target_groups(self, past: Past) -> list[tuple[str, ...]]:
        return [past.targets]

    def build(self, encoding: Encoding) -> nn.Module:
        return M2pNetwork(encoding, len(self.horizons), self.chosen_recipe)


@dataclass
class M2pMdn(MixtureForecaster, M2pSettings):
    """GH-MDN's residual network around M2P's forecast, again one for all targets."""

    cost = 1.5

    def builds_on(self) -> list[M2p]:
        return [self.part(M2p)]

    def target_groups(self, past: Past) -> list[tuple[str, ...]]:
        return [past.targets]
