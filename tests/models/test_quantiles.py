"""The naive baselines' shortcuts, against the plain way to the same answer."""

import numpy as np
import pytest

import wqbench
from toys import river
from wqbench_models.baselines.naive import SeasonalNaive
from wqbench_models.quantiles import LEVELS, at_levels


@pytest.mark.parametrize("count", [1, 2, 11, 1001])
def test_at_levels_gives_numpys_quantiles(count):
    values = np.random.default_rng(count).normal(size=count).round(1)
    np.testing.assert_allclose(at_levels(values), np.quantile(values, LEVELS), atol=1e-12)


def test_seasonal_naive_looks_back_a_week_and_then_takes_the_last_reading():
    frame = river(length=500, gaps=0.3)
    frame.iloc[0], frame.iloc[100:290, 0] = 1.0, np.nan
    series, horizons = wqbench.Series.from_frame(frame), (1, 24, 30)
    model = SeasonalNaive()
    model.fit(
        wqbench.Past(series=series, targets=series.names, horizons=horizons, validation_start=400)
    )

    found = model.repeated(series, np.arange(len(series)))
    for origin, row, target in np.ndindex(found.shape):
        known = series.values[: origin + 1, target]
        same_hour = known[(origin + horizons[row]) % 24 :: 24][-7:]
        readings = known if np.isnan(same_hour).all() else same_hour
        assert found[origin, row, target] == readings[~np.isnan(readings)][-1]
