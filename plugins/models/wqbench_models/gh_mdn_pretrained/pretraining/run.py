"""From stations to weights."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from wqbench import Series
from wqbench_models.gh_mdn_plus.autoregression import Autoregression
from wqbench_models.gh_mdn_plus.baseline import Baseline
from wqbench_models.gh_mdn_plus.batches import Batches, labelled
from wqbench_models.gh_mdn_plus.examples import examples_at
from wqbench_models.gh_mdn_plus.network import Batch, GatedMixture
from wqbench_models.gh_mdn_plus.prior import SlopePrior
from wqbench_models.gh_mdn_pretrained.pretraining.corpus import STALENESS, Record, records
from wqbench_models.gh_mdn_pretrained.pretraining.muon import Muon
from wqbench_models.gh_mdn_pretrained.pretraining.slopes import learn_prior
from wqbench_models.gh_mdn_pretrained.weights import LAYOUT, Weights
from wqbench_models.neural.state import weights_of
from wqbench_models.neural.training import OneCycle, negative_elbo, train

BATCH_SIZE, RATE, WEIGHT_DECAY = 1024, 0.002, 0.15


class Budget(NamedTuple):
    prior_records: int = 150
    records: int = 1400
    steps: int = 15_000


def pretrain(stations: Sequence[Series], budget: Budget, seed: int) -> Weights:
    prior = learn_prior(records(stations, seed, range(budget.prior_records)))
    others = records(stations, seed, (budget.prior_records + n for n in range(budget.records)))
    parts = [part for record in others for part in _examples(record, prior)]
    examples = {name: torch.cat([part.pop(name) for part in parts]) for name in list(parts[0])}
    torch.manual_seed(seed)
    network = GatedMixture(examples, LAYOUT)
    loss, batches = negative_elbo(network.model), Batches(examples, BATCH_SIZE)
    schedule = OneCycle(RATE, budget.steps, warm_up=0.03, hold=0.2)
    train(network, loss, batches, schedule, optimiser=Muon(network, WEIGHT_DECAY))
    return Weights(prior, weights_of(network))


def _examples(record: Record, prior: SlopePrior) -> Iterator[Batch]:
    """Each target's, without what belongs to one station, so that all records' fit together."""
    signals, horizons = record.signals, record.horizons
    for column, origins in record.origins.items():
        picks = np.tile(np.arange(len(horizons)), (len(origins), 1))
        baseline = Baseline(signals, column, horizons, Autoregression({}, prior), STALENESS)
        examples = examples_at(signals, [baseline], origins, horizons[picks], shapes=True)
        batch = labelled(examples, horizons, picks, "cpu")
        # The features are most of the memory that pretraining takes, and need few digits.
        yield {
            name: values.half() if name in examples.feature_names else values
            for name, values in batch.items()
            if not name.startswith("station_")
        }
