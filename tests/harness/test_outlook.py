import numpy as np
import pandas as pd
import pytest

import wqbench
from toys import Last, lately, river
from wqbench import InputError, Series

FRAME = river(length=900, gaps=0.03)


def forecast(frame=FRAME, model=Last, **options):
    return wqbench.forecast(model, Series.from_frame(frame), **options)


@pytest.mark.parametrize("model", ["ar-garch", "gh-mdn-plus"])
def test_a_cut_file_gives_the_backtest_forecast_for_that_origin(model, monkeypatch, tmp_path):
    settings = {"horizons": "1,6,24", "protocol": "quick"}
    backtest = wqbench.run(
        model, Series.from_frame(FRAME), only_fold=1, export=True, jobs=0, **settings
    )
    monkeypatch.setenv("WQBENCH_CACHE_DIR", str(tmp_path / "elsewhere"))
    outlook = forecast(FRAME.iloc[:801], model, fit_until=FRAME.index[599], **settings)

    rows = backtest.details["predictions"].query("model == @model and origin == @outlook.origin")
    keys, columns = ["target", "horizon", "time"], ["median", "lower", "upper"]
    expected, found = (t.set_index(keys).sort_index()[columns] for t in (rows, outlook.table))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-5, check_index_type=False)
    assert not np.allclose(rows["upper"], rows["raw_upper"])


class Counted(Last):
    def fit(self, past):
        super().fit(past)
        with open("fits.txt", "a") as file:  # noqa: PTH123
            file.write("x")

    def state(self):
        return {}

    def restore(self, past, state):
        super().fit(past)


def test_a_fixed_date_reuses_one_fit_as_the_file_grows(tmp_path):
    for length in (800, 801, 850):
        forecast(FRAME.iloc[:length], Counted, fit_until="2024-01-25")
    assert (tmp_path / "fits.txt").read_text() == "x"


class Asked(Last):
    def predict(self, history, origins):
        with open("calls.txt", "a") as file:  # noqa: PTH123
            file.write("x")
        return super().predict(history, origins)


class Peeks(Last):
    def centre(self, history, origins):
        return super().centre(history, np.minimum(origins + 1, len(history) - 1))


def test_only_a_fit_that_has_passed_the_audit_is_spared_it(tmp_path):
    forecast(FRAME.iloc[:800], Asked, fit_until="2024-01-25")
    (tmp_path / "calls.txt").unlink()
    forecast(FRAME, Asked, fit_until="2024-01-25")
    assert (tmp_path / "calls.txt").read_text() == "x"

    forecast(FRAME.iloc[:577], Peeks, fit_until="2024-01-25")  # nothing to peek at yet
    for length in (800, 801):
        with pytest.raises(wqbench.ContractError, match="Look-ahead"):
            forecast(FRAME.iloc[:length], Peeks, fit_until="2024-01-25")


def test_every_step_is_forecast_and_probabilities_agree_with_intervals():
    first = forecast().table.query("target == 'turbidity'")
    assert first["time"].tolist() == list(pd.date_range(FRAME.index[-1], periods=25, freq="h")[1:])
    limits = {
        "above": {"turbidity": first["upper"].iloc[5]},
        "below": {"turbidity": first["lower_50"].iloc[5]},
    }
    chances = forecast(**limits).table.filter(like="p_").iloc[5]
    np.testing.assert_allclose(chances, [0.025, 0.25])


def test_a_stale_reading_is_pointed_out_and_a_fresh_one_is_not():
    assert "stale" in forecast().notes[0]
    fresh = lately(FRAME)
    assert forecast(fresh).notes == []
    fresh.iloc[-30:, 1] = np.nan
    assert forecast(fresh).notes[0].startswith("dissolved_oxygen is dead")


def test_empty_rows_at_the_end_do_not_move_the_origin():
    padded = FRAME.reindex(pd.date_range(FRAME.index[0], periods=950, freq="h"))
    assert forecast(padded).origin == FRAME.index[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fit_until": "01/02/2024"}, "Cannot read --fit-until"),
        ({"fit_until": "2024-01-02"}, "too little to fit to"),
        ({"model": "persistence,climatology"}, "exactly one model"),
        ({"frame": FRAME.iloc[:50]}, "shorter --horizons"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        forecast(**options)


@pytest.mark.rehearsed
def test_a_daily_sensor_that_has_missed_some_days_is_silent():
    daily = river().set_axis(pd.date_range(end=pd.Timestamp.now().floor("D"), periods=700))
    daily.iloc[-5:, 0] = np.nan
    outlook = forecast(daily)
    assert outlook.table["horizon"].max() == 7
    assert [note.split(":")[0] for note in outlook.notes] == ["turbidity is silent"]


def test_a_sensor_with_few_readings_since_the_fit_is_called_uncalibrated():
    frame = FRAME.copy()
    frame.iloc[-140:-10, 1] = np.nan
    assert "readings of dissolved_oxygen follow the fit" in forecast(frame).notes[-1]


def test_what_is_physically_impossible_has_no_chance():
    limits = {"below": {"turbidity": -10}, "above": {"turbidity": -50}}
    table = forecast(model=Last(sd=1000), **limits).table.query("target == 'turbidity'")
    assert (set(table["p_below_-10"]), set(table["p_above_-50"])) == ({0}, {1})


class Single(Last):
    def predict(self, history, origins):
        return wqbench.PointForecast(super().predict(history, origins).mean())


def test_a_point_forecast_says_that_its_chances_are_crude():
    outlook = forecast(model=Single, above="turbidity=10", targets="turbidity")
    assert set(outlook.table["p_above_10"]) <= {0, 1}
    assert "single values" in outlook.notes[-1]
    assert outlook.save("next.csv").is_file()
