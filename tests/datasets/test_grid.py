import numpy as np
import pandas as pd
import pytest

from wqbench import InputError, Series


def grid(times, values=None, step=None, name="ph"):
    index = pd.DatetimeIndex(times)
    values = np.arange(len(index), dtype=float) if values is None else values
    return Series.from_frame(pd.DataFrame({name: values}, index=index), step=step)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("name", "how"), [("ph", "mean"), ("rainfall", "sum")])
def test_hours_agree_with_pandas_in_any_row_order(seed, name, how):
    rng = np.random.default_rng(seed)
    times = pd.date_range("2021-03-01 00:05", periods=900, freq="5min")[rng.permutation(900)[:300]]
    readings = pd.Series(rng.random(300), times)
    hours = readings.resample("1h", closed="right", label="right")
    expected = hours.agg(how).where(hours.count() > 0)
    series = grid(times, readings.to_numpy(), name=name)
    assert series.start == expected.index[0]
    np.testing.assert_allclose(series.values[:, 0], expected, atol=1e-9)


def test_only_two_minutes_of_jitter_are_snapped_back():
    series = grid(["2021-03-01 00:02:00", "2021-03-01 00:59:58", "2021-03-01 01:02:01"], step="1h")
    assert series.start == pd.Timestamp("2021-03-01")
    assert series.values[:, 0].tolist() == [0, 1, 2]


def test_a_fine_step_forgives_jitter_but_takes_no_later_reading():
    late = pd.date_range("2021-03-01 00:00:01", periods=9, freq="15min")
    assert grid(late, step="15min").start == pd.Timestamp("2021-03-01")
    minutes = pd.date_range("2021-03-01", periods=11, freq="1min")
    assert grid(minutes, step="5min").values[:, 0].tolist() == [0, 3, 8]


@pytest.mark.parametrize(
    ("first", "spacing", "step", "start"),
    [
        ("2021-03-01 00:17", "1h", "1h", "2021-03-01 01:00"),
        ("2021-03-01 01:00", "2h", "2h", "2021-03-01 01:00"),
        ("2021-03-01 00:00", "1D", "1D", "2021-03-01 00:00"),
        ("2021-03-01 09:30", "1D", "1D", "2021-03-01 10:00"),
        ("2021-03-02 12:00", "7D", "7D", "2021-03-02 12:00"),
    ],
)
def test_coarse_data_keeps_its_own_step(first, spacing, step, start):
    series = grid(pd.date_range(first, periods=50, freq=spacing))
    assert (series.step, series.start) == (pd.Timedelta(step), pd.Timestamp(start))
    assert series.values[:, 0].tolist() == list(range(50))


def test_visits_at_varying_hours_and_months_get_a_step_each_never_an_earlier_one():
    hours = pd.to_timedelta(np.random.default_rng(0).integers(7 * 60, 16 * 60, 200), unit="min")
    daily = pd.date_range("2021-01-01", periods=200) + hours
    for times in (daily, pd.date_range("2001-01-01", periods=200, freq="MS")):
        series = grid(times)
        assert series.values[:, 0].tolist() == list(range(200))
        assert (series.times + pd.Timedelta("2min") >= times).all()


@pytest.mark.parametrize("spacing", ["1h", "1D"])
def test_a_zone_is_put_on_standard_time(spacing):
    series = grid(pd.date_range("2021-11-06 12:00", periods=60, freq=spacing, tz="America/Chicago"))
    assert series.start == pd.Timestamp("2021-11-06 " + ("11:00" if spacing == "1h" else "12:00"))
    assert series.values[:, 0].tolist() == list(range(60))


@pytest.mark.parametrize("step", ["", "6", "0h", "-1h", "soon", "1ms", "9999d", "1 month"])
def test_a_bad_step_is_refused(step):
    with pytest.raises(InputError, match="not a usable step"):
        grid(["2021-03-01", "2021-03-02"], step=step)


@pytest.mark.parametrize("step", ["1d", "1D", "24H", "1 day", "1440min"])
def test_a_step_may_be_spelt_in_the_usual_ways(step):
    assert grid(["2021-03-01", "2021-03-02"], step=step).step == pd.Timedelta(days=1)


@pytest.mark.parametrize(("name", "how"), [("ph", "mean"), ("rainfall", "sum")])
@pytest.mark.parametrize(("step", "rule"), [("1d", "D"), ("7d", "W-MON"), ("730.5h", "MS")])
def test_days_weeks_and_months_are_those_of_the_calendar(step, rule, name, how):
    times = pd.date_range("2021-02-01", "2021-10-31 23:00", freq="h")
    readings = pd.Series(np.random.default_rng(0).random(len(times)), times)
    expected = readings.resample(rule, closed="left", label="left").agg(how)
    series = grid(times, readings.to_numpy(), step, name)
    assert series.times.tolist() == expected.index.tolist()
    np.testing.assert_allclose(series.values[:, 0], expected, atol=1e-9)


def test_a_day_that_a_sensor_has_not_finished_has_no_mean():
    frame = pd.DataFrame(
        {"ph": 7.0, "flow": 2.0}, pd.date_range("2021-03-01", periods=96, freq="h")
    )
    frame.loc["2021-03-03 09:00":, "ph"] = np.nan
    means = Series.from_frame(frame, step="1d").to_frame()
    assert means.count().to_dict() == {"ph": 2, "flow": 4}


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2001-01-01", periods=200, freq="MS", tz="America/Chicago"),
        pd.date_range("2001-01-31", periods=200, freq="ME"),
        pd.date_range("2001-01-01", periods=200, freq="MS") + pd.Timedelta("14D 9h"),
    ],
)
def test_a_monthly_reading_is_stamped_with_its_month(times):
    series = grid(times)
    assert series.times.tolist() == pd.date_range("2001-01-01", periods=200, freq="MS").tolist()
    assert series.values[:, 0].tolist() == list(range(200))


def test_a_daily_summary_written_before_midnight_keeps_its_date():
    series = grid(pd.date_range("2021-03-01 23:59", periods=50))
    assert series.start == pd.Timestamp("2021-03-01")
    assert series.values[:, 0].tolist() == list(range(50))


def test_an_oversized_grid_and_a_stray_century_are_refused():
    with pytest.raises(InputError, match="limit is 2,000,000"):
        grid(["2021-01-01", "2022-01-01"], step="1s")
    with pytest.raises(InputError, match="2121-03-01"):
        grid(["2021-03-01 01:00", "2121-03-01 02:00", "2021-03-01 03:00"])
