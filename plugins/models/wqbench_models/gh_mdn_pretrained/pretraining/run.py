"""From stations to weights."""

from collections.abc import Iterator, Sequence
from itertools import islice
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
from wqbench_models.gh_mdn_pretrained.pretraining.slopes import learn_prior
from wqbench_models.gh_mdn_pretrained.weights import LAYOUT, Weights
from wqbench_models.neural.state import weights_of
from wqbench_models.neural.training import OneCycle, negative_elbo, train

FIRST_ORIGIN = 36  # so that three days of readings are within what it has seen
ORIGIN_SHARE = 0.35  # neighbouring origins are much alike
BATCH_SIZE, RATE, WEIGHT_DECAY = 512, 0.004, 0.1


class Budget(NamedTuple):
    prior_records: int = 150
    records: int = 1000
    steps: int = 12_000


def pretrain(stations: Sequence[Series], budget: Budget, seed: int) -> Weights:
    torch.manual_seed(seed)
    corpus, rng = records(stations, seed), np.random.default_rng(seed)
    prior = learn_prior(islice(corpus, budget.prior_records))
    parts = [
        part for record in islice(corpus, budget.records) for part in _examples(record, prior, rng)
    ]
    examples = {name: torch.cat([part.pop(name) for part in parts]) for name in list(parts[0])}
    network = GatedMixture(examples, LAYOUT)
    schedule = OneCycle(RATE, budget.steps, weight_decay=WEIGHT_DECAY)
    train(network, negative_elbo(network.model), Batches(examples, BATCH_SIZE), schedule)
    return Weights(prior, weights_of(network))


def _examples(record: Record, prior: SlopePrior, rng: np.random.Generator) -> Iterator[Batch]:
    """Each target's, without what belongs to one station, so that all records' fit together."""
    signals, horizons = record.signals, record.horizons
    for column in record.columns:
        origins = np.flatnonzero(signals.age[:, column] < STALENESS)[FIRST_ORIGIN:]
        origins = origins[rng.random(len(origins)) < ORIGIN_SHARE]
        picks = np.tile(np.arange(len(horizons)), (len(origins), 1))
        baseline = Baseline(signals, column, horizons, Autoregression({}, prior), STALENESS)
        examples = examples_at(signals, [baseline], origins, horizons[picks])
        batch = labelled(examples, horizons, picks, "cpu")
        yield {name: values for name, values in batch.items() if not name.startswith("station_")}
