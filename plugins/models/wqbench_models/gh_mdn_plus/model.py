"""GH-MDN's idea of a baseline, a mixture of its errors and an event gate, learned end to end."""

from dataclasses import dataclass

from pydantic import PositiveFloat, PositiveInt

from wqbench_models.gh_mdn_plus.batches import Batches
from wqbench_models.gh_mdn_plus.forecaster import GatedForecaster
from wqbench_models.gh_mdn_plus.network import Batch, GatedMixture, Layout
from wqbench_models.neural.training import OneCycle, negative_elbo, train

WEIGHT_DECAY = 0.6  # strong, as overfitting limits accuracy more than size does


@dataclass
class GhMdnPlus(GatedForecaster):
    """Training makes `epochs` passes over the origins, or `max_steps` batches if that is fewer."""

    width: PositiveInt = 96
    epochs: PositiveFloat = 8
    max_steps: PositiveInt = 350
    rate: PositiveFloat = 0.01

    cost = 2.5

    def new_network(self, example: Batch) -> GatedMixture:
        layout = Layout(
            self.width,
            cell_width=48,
            blocks=1,
            shrinkage=0.1,
            trunk_dropout=0.3,
            horizon_dropout=0.1,
        )
        return GatedMixture(example, layout)

    def train_network(self, batches: Batches, effort: float) -> None:
        steps = min(round(self.epochs * len(batches.rows) / batches.size), self.max_steps)
        schedule = OneCycle(self.rate, steps, weight_decay=WEIGHT_DECAY)
        train(self.network, negative_elbo(self.network.model), batches, schedule, effort)
