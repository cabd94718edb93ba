"""The models that understand a lead, on a river whose temperature follows the air's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

import wqbench
from networks import fitted, past_of
from wqbench_models.baselines.boosting import Boosting

HORIZONS, TRAINING, LEAD = (2, 6), 900, 12
ORIGINS = np.arange(TRAINING, 1170)


def river():
    rng = np.random.default_rng(0)
    air = 15 + lfilter([1], [1, -0.8], rng.normal(size=1200))
    water = 12 + lfilter([0, 0.3], [1, -0.7], air - 15) + rng.normal(0, 0.03, 1200)
    times = pd.date_range("2024", periods=1200, freq="h")
    return wqbench.Series.from_frame(pd.DataFrame({"temperature": water, "air": air}, times))


class Linear(wqbench.SklearnForecaster):
    def estimator(self, past):
        return Ridge()


@dataclass
class Windowed(wqbench.WindowForecaster):
    """A regression on each variable's latest value at every step up to the longest horizon."""

    window: int = 24

    def fit(self, past):
        windows, labels = self.training_windows(past)[:]
        whole = ~np.isnan(labels).any(axis=(1, 2))
        self.ridge = Ridge().fit(self.features(windows)[whole], labels[whole, :, 0])

    def features(self, windows):
        return np.hstack([windows.latest(step) for step in range(max(HORIZONS) + 1)])

    def forecast(self, windows):
        return wqbench.PointForecast(self.ridge.predict(self.features(windows))[..., None])


def trained(model, series):
    return fitted(model, past_of(series.head(TRAINING), ("temperature",), HORIZONS))


def errors(model, series):
    truth = series.select(["temperature"]).ahead(HORIZONS)[ORIGINS]
    return trained(model, series).predict(series, ORIGINS).crps(truth).mean(axis=0)


@pytest.mark.parametrize("model", [Linear, Windowed, Boosting])
def test_knowing_the_air_ahead_cuts_the_error_at_each_horizon(model):
    ratios = errors(model(), river().with_lead("air", LEAD)) / errors(model(), river())
    assert (ratios < [[0.8], [0.5]]).all()


@pytest.mark.parametrize("model", [Linear(), Windowed(), Boosting(trees=10)], ids=type)
def test_a_value_beyond_the_lead_changes_nothing(model):
    """The lead is shorter than a horizon, so that the model would gain from more."""
    origin, lead = 1000, 4

    def forecast(first_changed):
        values = river().values.copy()
        values[first_changed:, 1] += 5
        series = replace(river(), values=values).with_lead("air", lead)
        return trained(model, series).predict(series, np.array([origin])).median

    np.testing.assert_array_equal(forecast(origin + lead + 1), forecast(1200))
    assert (forecast(origin + lead) != forecast(1200)).any()


def test_a_window_that_is_shorter_than_the_lead_says_so():
    with pytest.raises(wqbench.ContractError, match="`window` of 13 or more"):
        trained(Windowed(window=12), river().with_lead("air", LEAD))
