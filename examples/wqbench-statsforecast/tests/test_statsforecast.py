"""Short contexts on a made-up river."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsforecast import StatsForecast
from statsforecast.models import ARIMA, MSTL
from wqbench_statsforecast.models import LEVELS, Mstl, Statistical

import wqbench


def river(missing=slice(0)):
    rain, noise = np.random.default_rng(0).normal(size=(2, 400))
    cycle = 20 * np.sin(np.arange(400) * np.pi / 12)
    values = np.column_stack([rain, 500 + cycle + noise.cumsum()])
    values[missing, 1] = np.nan
    variables = tuple(map(wqbench.Variable.named, ["rainfall", "conductivity"]))
    return wqbench.Series(values, variables, pd.Timestamp("2024-01-01"), pd.Timedelta("1h"))


def forecast(model, series, origins, horizons=(1, 6), **protocol):
    span = {"series": series.head(200), "validation_start": 160}
    model.fit(wqbench.Past(targets=("conductivity",), horizons=horizons, **span, **protocol))
    return model.predict(series, np.array(origins))


def assert_equals_the_library(ours, model, frame):
    """The library's own backtest has the origins 295, 344 and 393."""
    theirs = StatsForecast([model], freq=1).cross_validation(
        h=6, df=frame, n_windows=3, step_size=49, input_size=120, level=[80, 95]
    )
    theirs = theirs[(theirs.ds - theirs.cutoff).isin([1, 6])]
    for level in (80, 95):
        for side, bound in zip(("lo", "hi"), ours.interval(level / 100), strict=True):
            np.testing.assert_allclose(bound.ravel(), theirs[f"{model}-{side}-{level}"], rtol=1e-5)


def long(series):
    return pd.DataFrame({"unique_id": 0, "ds": range(len(series)), "y": series.values[:, 1]})


def test_mstl_equals_the_library_called_directly():
    ours = forecast(Mstl(context=120), river(), [295, 344, 393])
    assert_equals_the_library(ours, MSTL(24), long(river()))


@pytest.mark.parametrize(("lead", "delay"), [(0, 6), (4, 2), (6, 0), (24, 0)])
def test_a_model_with_regressors_equals_the_library_given_the_delayed_inputs(lead, delay):
    model = Statistical("ARIMA", context=120, settings={"order": (1, 1, 0)})
    frame = long(river()).assign(rain=np.roll(river().values[:, 0], delay))
    ours = forecast(model, river().with_lead("rainfall", lead), [295, 344, 393])
    assert_equals_the_library(ours, ARIMA((1, 1, 0), season_length=24), frame)


def test_an_input_that_is_known_ahead_cuts_the_error():
    rain, noise = np.random.default_rng(0).normal(size=(2, 400))
    series = replace(river(), values=np.column_stack([rain, 500 - 10 * rain + noise]))
    origins = np.arange(300, 390, 9)
    truth = series.ahead((1, 6))[origins, :, 1:]
    blind, told = (
        forecast(Statistical("ARIMA", context=120), data, origins).crps(truth).mean()
        for data in (series, series.with_lead("rainfall", 6))
    )
    assert told < blind / 4


def test_mstl_conforms():
    findings = wqbench.check(Mstl(context=72), in_process=True)
    assert {f.check for f in findings if f.status != "passed"} == {"cached fit"}


def test_a_trend_model_that_takes_inputs_gets_them():
    given, withheld = (
        forecast(Mstl(context=72, inputs=inputs, trend="ARIMA"), river(), [300]).values
        for inputs in (True, False)
    )
    assert not np.allclose(given, withheld)


def test_a_model_without_intervals_gets_conformal_ones():
    model = Statistical("WindowAverage", settings={"window_size": 3})
    lower, upper = forecast(model, river(), [300]).interval(0.8)
    assert (lower < upper).all()
    np.testing.assert_allclose((lower + upper) / 2, river().values[298:301, 1].mean())


def test_a_gap_at_the_origin_is_forecast_through():
    series = river(missing=slice(301, 306))
    from_the_gap = forecast(Mstl(), series, [305], horizons=(1,))
    from_the_last_reading = forecast(Mstl(), series, [300], horizons=(6,))
    np.testing.assert_allclose(from_the_gap.values, from_the_last_reading.values)


@pytest.mark.parametrize(("allowed", "end"), [(True, 200), (False, 160)])
def test_a_context_without_readings_falls_back_on_the_trainable_span(allowed, end):
    series = river(missing=slice(250, None))
    found = forecast(Mstl(context=120), series, [399], train_on_validation=allowed)
    np.testing.assert_allclose(found.values[0, 0, 0], np.quantile(series.values[:end, 1], LEVELS))


def test_effort_shortens_the_context():
    halved = forecast(Mstl(context=360), river(), [399], effort=0.5)
    np.testing.assert_allclose(halved.values, forecast(Mstl(context=180), river(), [399]).values)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"model": "AutoEts"}, "AutoETS"),
        ({"model": "WindowAverage"}, "needs 'window_size'"),
        ({"settings": {"dampd": True}}, "damped"),
    ],
)
def test_wrong_parameters_are_refused(arguments, advice):
    with pytest.raises(wqbench.InputError, match=advice):
        Statistical(**arguments)
