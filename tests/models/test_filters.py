import numpy as np
import pytest
from scipy.signal import lfilter

from wqbench_models.fading import fading_sum


@pytest.mark.parametrize("shape", [(1,), (50,), (50, 3), (50, 4, 2), (50, 0)])
@pytest.mark.parametrize(("kind", "kept"), [(np.float32, 0.9), (float, 0.9), (complex, 0.6 + 0.7j)])
def test_a_fading_sum_is_scipys_first_order_filter(shape, kind, kept):
    values = np.random.default_rng(0).normal(size=shape).astype(kind)
    sums = fading_sum(values, kept)
    assert (sums.dtype, sums.shape) == (values.dtype, shape)
    if values.size:
        np.testing.assert_allclose(sums, lfilter([1], [1, -kept], values, axis=0), atol=1e-5)
