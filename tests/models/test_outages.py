"""Flow and rainfall gauges that fail after training."""

import numpy as np
import pandas as pd
import pytest

from networks import fitted, past_of
from wqbench import Series
from wqbench_models.bayes_cnn.forecaster import BayesCnnForecaster
from wqbench_models.gh_mdn.baseline import Lstm
from wqbench_models.gh_mdn.residual import HybridMdn
from wqbench_models.neural.outages import with_outages

TRAINING, ORIGINS = 2250, np.arange(2260, 2999)


def catchment():
    """Turbidity follows flow an hour later."""
    rng = np.random.default_rng(1)
    rainfall = np.where(rng.random(3000) < 0.05, rng.exponential(8, 3000), 0)
    frame = pd.DataFrame({"rainfall": rainfall}, pd.date_range("2020", periods=3000, freq="h"))
    frame["flow"] = 5 + 10 * frame["rainfall"].ewm(halflife=5).mean()
    frame["turbidity"] = frame["flow"].shift(1) * np.exp(0.1 * rng.normal(size=3000))
    return frame


def trained(model, **settings):
    data = Series.from_frame(catchment()).head(TRAINING)
    return fitted(model, past_of(data, ("turbidity",), (1,), **settings))


@pytest.mark.parametrize("model", [HybridMdn(), BayesCnnForecaster(steps=400, draws=4)])
def test_a_network_still_beats_the_last_reading_when_its_inputs_fail_in_a_storm(model):
    frame = catchment()
    frame.iloc[2259, 0], frame.iloc[2260:, :2] = 30, np.nan
    forecast = trained(model).predict(Series.from_frame(frame), ORIGINS)
    last, truth = (frame["turbidity"].to_numpy()[ORIGINS + h, None, None] for h in (0, 1))
    assert forecast.crps(truth).mean() < np.abs(truth - last).mean()


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_missing_rainfall_is_none(recipe):
    model, frame = trained(Lstm(recipe=recipe, window=4), effort=0.02), catchment()
    frame.iloc[2259, 0], frame.iloc[2260:, 0] = 30, np.nan
    missing, dry = (
        model.predict(Series.from_frame(f), ORIGINS) for f in (frame, frame.fillna({"rainfall": 0}))
    )
    np.testing.assert_array_equal(missing.values, dry.values)


def test_no_target_is_hidden():
    past = past_of(Series.from_frame(catchment().dropna()), ("turbidity", "flow"))
    hidden = with_outages(past).series.to_frame().isna().mean()
    assert hidden.to_dict() == pytest.approx({"rainfall": 1 / 6, "flow": 0, "turbidity": 0}, 0.05)
