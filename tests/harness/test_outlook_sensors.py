"""Forecasts from faulty, coarse and bounded sensors, and of days and months."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wqbench
from toys import Last, lately, river
from wqbench import InputError, Series
from wqbench.tasks.forecasting.outlook.sensors import condition_of

pytestmark = pytest.mark.usefixtures("no_audit")

FRAME = river(length=900)
STEP = np.arange(900)
OXYGEN = FRAME["dissolved_oxygen"]
ALERT = {"below": "dissolved_oxygen=7"}


def forecast(frame, model=Last, **options):
    return wqbench.forecast(model, Series.from_frame(frame), **{"horizons": "1,2"} | options)


def one(name, values):
    return pd.DataFrame({name: values}, FRAME.index)


@pytest.mark.parametrize("targets", [None, "dissolved_oxygen"])
@pytest.mark.parametrize(("fault", "status"), [(np.nan, "dead"), (8.25, "stuck")])
def test_a_faulty_sensor_gives_no_number(fault, status, targets):
    frame = FRAME.assign(dissolved_oxygen=OXYGEN.where(STEP < 800, fault))
    outlook = forecast(frame, targets=targets, **ALERT)
    rows = outlook.table.query("target == 'dissolved_oxygen'")
    assert set(rows["status"]) == {status}
    assert rows.loc[:, "median":"p_below_7"].isna().all(axis=None)
    assert (outlook.origin, outlook.ok) == (frame.index[-1], False)
    assert [(each.probability, each.status) for each in outlook.unanswered] == [(None, status)]
    assert forecast(frame, above="turbidity=20").ok


def test_rows_without_readings_end_in_a_dead_sensor():
    weeks = one("dissolved_oxygen", OXYGEN.where(STEP < 400)).assign(flow=2.0)
    assert forecast(weeks).statuses == {"dissolved_oxygen": "dead"}
    days = weeks.assign(dissolved_oxygen=OXYGEN.where(STEP < 830))
    assert forecast(lately(days)).statuses == {"dissolved_oxygen": "dead"}


@pytest.mark.parametrize(
    ("goes_on", "hours", "status"),
    [("flow", 12, "silent"), ("flow", 30, "dead"), ("rainfall", 100, "dead"), ("flow", 1, "ok")],
)
def test_inputs_that_outlast_every_sensor_show_its_age(goes_on, hours, status):
    frame = one("dissolved_oxygen", OXYGEN.where(900 - hours > STEP)).assign(**{goes_on: 2.0})
    outlook = forecast(lately(frame), **ALERT)
    assert (outlook.statuses, outlook.ok) == ({"dissolved_oxygen": status}, status != "dead")


@pytest.mark.parametrize(("times", "flicker"), [(5, 0), (1, 0.01)])
def test_a_probe_that_often_sticks_or_whose_last_digit_flickers_is_stuck(times, flicker):
    oxygen = river(length=3000)[["dissolved_oxygen"]].round(2)
    for end in 3000 - 500 * np.arange(times):
        oxygen.iloc[end - 100 : end, 0] = 8.25 + flicker * (np.arange(100) % 20 == 5)
    assert condition_of(Series.from_frame(oxygen), staleness=24).status == "stuck"


def test_a_forecast_of_flow_on_a_clock_behind_ours_does_not_silence_the_sensors():
    frame = one("dissolved_oxygen", OXYGEN.where(STEP < 852)).assign(flow=2.0)
    frame = lately(frame, hours_ago=-40)
    assert forecast(frame).origin == frame.index[851]


def test_four_equal_daily_means_are_a_stuck_sensor():
    frame = river(length=24 * 100)
    frame.iloc[-24 * 4 :, 1] = 8.25
    assert forecast(frame, step="1d").statuses["dissolved_oxygen"] == "stuck"


def test_future_rows_that_hold_only_inputs_are_mentioned():
    frame = FRAME.where(pd.Series(STEP < 852, FRAME.index), axis=0).assign(rainfall=1.0)
    outlook = forecast(frame, **ALERT)
    assert (outlook.origin, outlook.ok) == (frame.index[851], True)
    assert "hold rainfall, for 48 steps" in outlook.notes[1]
    assert outlook.notes[1].endswith("use them with --known rainfall=2h.")


@pytest.mark.parametrize(
    ("name", "readings", "status"),
    [
        ("ph", (7 + 0.2 * np.sin(STEP / 90)).round(1), "ok"),
        ("dissolved_oxygen", (OXYGEN - STEP / 70).clip(lower=0), "ok"),
        ("dissolved_oxygen", OXYGEN.where(STEP < 800, 0), "stuck"),
        ("dissolved_oxygen", OXYGEN.where(STEP % 450 < 300, 8.25), "stuck"),
        ("dissolved_oxygen", OXYGEN.where(STEP < 895, 8.25), "ok"),
        ("rainfall", np.where(STEP < 300, STEP % 3, 0), "ok"),
        ("dissolved_oxygen", 10 - STEP.clip(max=700) / 256, "stuck"),
        ("nitrate", (2 - STEP / 256).clip(0.1), "ok"),
        ("turbidity", np.where(STEP < 800, 5 + STEP % 2 / 4 + 50 * (STEP % 90 == 0), 0), "stuck"),
    ],
    ids=[
        *("coarse", "anoxic", "drops to zero", "twice", "briefly", "dry"),
        *("freezes while falling", "detection limit", "drops by less than in a storm"),
    ],
)
def test_a_resting_sensor_is_told_from_a_stuck_one(name, readings, status):
    assert condition_of(Series.from_frame(one(name, readings)), staleness=24).status == status


@pytest.mark.parametrize("fit_until", [None, "2024-01-20"])
def test_a_sensor_that_starts_late_is_forecast(fit_until):
    frame = FRAME.assign(dissolved_oxygen=OXYGEN.where(STEP >= 700))
    outlook = forecast(frame, fit_until=fit_until, **ALERT)
    rows = outlook.table.query("target == 'dissolved_oxygen'")
    assert outlook.ok
    assert rows["median"].tolist() == [OXYGEN.iloc[-1]] * 2
    assert rows["p_below_7"].between(0.01, 0.5).all()


def test_a_sensor_with_a_handful_of_readings_leaves_its_alert_unanswered():
    outlook = forecast(lately(FRAME.assign(dissolved_oxygen=OXYGEN.where(STEP >= 890))), **ALERT)
    assert outlook.statuses == {"turbidity": "ok", "dissolved_oxygen": "too_few_readings"}
    assert not outlook.ok


@pytest.mark.parametrize("blips", [0, 0.1])
def test_chances_agree_with_an_interval_of_one_rounded_reading(blips):
    frame = one("ph", 7 + blips * (STEP % 100 == 50))
    table = forecast(frame, Last(0.01), above="ph=7", below="ph=7").table
    assert set(table["lower"]) == set(table["upper"]) == {7}
    assert (table[["p_above_7", "p_below_7"]] < 0.025).all(axis=None)


@pytest.mark.parametrize(
    ("name", "shift", "bounds", "floor"),
    [
        ("dissolved_oxygen", 0, None, 0),
        ("turbidity", 0.1, None, 0),
        ("turbidity", -0.2, None, -0.2),
        ("phycocyanin", 0.1, None, 0),
        ("phycocyanin", 0.1, "phycocyanin=-1:", -1),
        ("phycocyanin", -0.2, None, None),
        ("temperature", 0.1, None, None),
        ("air_temp", 0.1, None, None),
    ],
)
def test_the_floor_is_what_the_sensor_can_report(name, shift, bounds, floor):
    frame = one(name, (OXYGEN - 8).clip(lower=0) + shift)
    below = {name: -1 if floor is None else floor}
    table = forecast(frame, Last(3), below=below, bounds=bounds, calibration="none").table
    chance = table.filter(like="p_").iloc[0, 0]
    if floor is None:
        assert table["lower"].max() < -4
        assert chance > 0.2
    else:
        assert (set(table["lower"]), chance) == ({floor}, 0)


def test_bounds_reach_the_variable_and_drop_what_lies_outside():
    frame = one("share", np.where(STEP == 5, 999, 50.0))
    series = wqbench.inspect(Series.from_frame(frame), bounds={"Share": (0, 100)}).data
    assert series.variables[0].bounds == (0, 100)
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [5]


@pytest.mark.parametrize(
    ("bounds", "message"),
    [("turbidity=5", "LOW:HIGH"), ("turbidity=5:1", "lower bound"), ("mud=0:1", "no variable")],
)
def test_bad_bounds_are_explained(bounds, message):
    with pytest.raises(InputError, match=message):
        forecast(FRAME, bounds=bounds)


def test_a_daily_forecast_is_of_the_mean_and_starts_with_the_unfinished_day():
    frame = river(length=24 * 100 + 9)
    outlook = forecast(frame, step="1d", **ALERT)
    first = outlook.table.query("target == 'dissolved_oxygen'").iloc[0]
    assert (outlook.origin, first["time"]) == tuple(pd.to_datetime(["2024-04-09", "2024-04-10"]))
    assert first["median"] == pytest.approx(frame.loc["2024-04-09", "dissolved_oxygen"].mean())
    assert first["statistic"] == "daily mean"
    assert "2024-04-10 are unfinished" in outlook.notes[1]
    assert "of the daily mean" in outlook.notes[2]


def test_a_monthly_forecast_names_the_next_months():
    frame = FRAME.iloc[:120].set_axis(pd.date_range("2010-01-31", periods=120, freq="ME"))
    times = forecast(frame, targets="turbidity").table["time"]
    assert times.astype(str).tolist() == ["2020-01-01", "2020-02-01"]


def test_a_coarser_step_keeps_the_marks_of_doubted_readings():
    series = Series.from_frame(FRAME)
    doubted = np.zeros(series.values.shape, bool)
    doubted[100, 1] = True
    coarser = wqbench.inspect(replace(series, doubted=doubted), step="6h").data
    assert np.argwhere(coarser.doubted).tolist() == [[17, 1]]  # the hours 97 to 102
    assert np.isnan(coarser.for_models().values).sum() == 1
