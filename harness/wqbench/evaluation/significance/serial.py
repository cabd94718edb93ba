"""Inference on losses that are correlated in time."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy.fft import dct
from scipy.special import ndtr, stdtrit

from wqbench.core.arrays import Floats
from wqbench.evaluation.significance.outcome import Difference, student

RESAMPLES = 2000
FEWEST_BLOCKS = 8


def diebold_mariano(losses: Floats, alpha: float) -> Iterator[Difference]:
    """Test each pair of rows of (model, origin) losses, in the order of `combinations`.

    The long-run variance is the mean square of the difference's slowest cosine components, with
    Student-t critical values (Lazarus, Lewis, Stock and Watson, 2018).
    """
    count = losses.shape[1]
    cosines = dct(losses, norm="ortho")
    for a, b in combinations(range(len(losses)), 2):
        difference = losses[a] - losses[b]
        terms = min(cosine_terms(difference), count - 1)
        slowest = cosines[a, 1 : terms + 1] - cosines[b, 1 : terms + 1]
        variance = slowest @ slowest / max(terms, 1)
        yield student(float(difference.mean()), float(np.sqrt(variance / count)), terms, alpha)


def cosine_terms(values: Floats) -> int:
    """The usual 0.4 n^(2/3), or fewer where the values are so persistent that it would mislead."""
    count, centred = len(values), values - values.mean()
    power = centred @ centred
    lag_one = max(0.0, centred[1:] @ centred[:-1] / power) if power else 0.0
    return int(max(3, min(0.4 * count ** (2 / 3), count * (1 - lag_one) / (4 * (1 + lag_one)))))


def skill_interval(losses: Floats, reference: Floats, alpha: float) -> tuple[float, float]:
    """Block-bootstrap 1 - mean(loss / reference), resampling numerator and denominator together.

    Both are shaped (origin, cell), with zero where a cell is not scored. Too few origins give NaN.
    """
    count = len(losses)
    if count < FEWEST_BLOCKS:
        return np.nan, np.nan
    difference = (losses - reference) @ (1 / reference.sum(0))
    blocks = max(FEWEST_BLOCKS, min(cosine_terms(difference), int(np.sqrt(count))))
    starts = np.arange(blocks) * count // blocks
    own, base = (_picks(blocks) @ np.add.reduceat(values, starts) for values in (losses, reference))
    ratios = np.ma.masked_array(own, base == 0) / base
    # Percentiles of a few blocks are too narrow, unless they are widened as a t interval is.
    tail = ndtr(np.sqrt(blocks / (blocks - 1)) * stdtrit(blocks - 1, alpha / 2))
    low, high = np.quantile((1 - ratios.mean(1)).compressed(), [tail, 1 - tail])
    return float(low), float(high)


@lru_cache(8)
def _picks(blocks: int) -> Floats:
    """How often each resample holds each block."""
    chances = np.full(blocks, 1 / blocks)
    return np.random.default_rng(0).multinomial(blocks, chances, RESAMPLES).astype(float)
