"""`forecast` as a scheduled job: several stations, JSON, old data, kept fits and the best model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import wqbench
from toys import Last, lately, river
from wqbench import InputError, Series
from wqbench.cli import app
from wqbench.results.run_writing import write_run

pytestmark = pytest.mark.usefixtures("no_audit")

FRAME = river(length=1200)
SMALL = ["--model=persistence", "--horizons=1,2", "--below=dissolved_oxygen=8"]


def forecast(frame, model=Last, **options):
    return wqbench.forecast(model, Series.from_frame(frame), **{"horizons": "1,2"} | options)


def command(*words):
    return CliRunner().invoke(app, ["forecast", *words])


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_a_station_that_fails_costs_the_others_nothing_and_every_alert_is_listed():
    lately(FRAME[:200]).to_csv("good.csv")
    lately(FRAME[:200])[["turbidity"]].to_csv("bare.csv")
    Path("junk.csv").write_text("nothing to read\n")
    names = ["junk.csv", "good.csv", "gone.csv", "bare.csv"]
    done = command(
        *(f"--dataset={n}" for n in names), *SMALL, "--within=3h", "--json", "--out=a.csv"
    )

    answer = strict_json(done.stdout)
    assert (done.exit_code, answer["ok"]) == (1, False)
    statuses = [alert["status"] for alert in answer["alerts"]]
    assert statuses == ["failed", "ok", "failed", "not_measured"]
    for alert in answer["alerts"]:
        event = [alert[key] for key in ("variable", "side", "threshold", "within")]
        assert event == ["dissolved_oxygen", "below", 8, "3h"]
        assert (alert["probability"] is None) == (alert["status"] != "ok")
    assert (
        pd.Timestamp(answer["alerts"][1]["issued"])
        == pd.read_csv("good.csv", parse_dates=["time"])["time"].max()
    )
    assert "junk failed" in done.stderr

    table = pd.read_csv("a.csv")
    assert table.query("status == 'failed'")["dataset"].tolist() == ["junk", "gone.csv"]
    assert table.query("status == 'ok'")[["dataset", "model", "issued"]].notna().all(axis=None)
    assert not list(Path().glob("*.svg"))


def test_the_json_is_whole_when_the_only_station_fails():
    done = command("--dataset=gone.csv", *SMALL, "--json")
    [alert] = strict_json(done.stdout)["alerts"]
    assert (alert["status"], alert["probability"]) == ("failed", None)
    assert isinstance(done.exception, InputError)
    assert not Path("runs").exists()


def test_a_list_gives_each_station_its_thresholds_and_a_chart_that_names_it():
    for name in "ab":
        lately(FRAME[:200]).to_csv(f"{name}.csv")
    Path("all.yaml").write_text("datasets: [a.csv, {dataset: b.csv, below: {turbidity: 9}}]")
    outlooks = wqbench.forecast(Last, "all.yaml", horizons=1, below="dissolved_oxygen=8")
    alerts = [(chance.dataset, chance.variable) for chance in outlooks.chances]
    assert alerts == [("a", "dissolved_oxygen"), ("b", "turbidity")]
    for name, chart in zip("ab", outlooks.save("next.csv"), strict=True):
        assert f"{name}, issued {outlooks[name].origin:%Y-%m-%d %H:%M}" in chart.read_text()
        assert "by Last: ok" in chart.read_text()


@pytest.mark.parametrize(
    ("hours_ago", "max_age", "status", "ok"),
    [
        (2, None, "ok", True),
        (8, None, "stale", True),
        (8, "12h", "stale", True),
        (4, "3h", "stale", False),
        (-1, "3h", "ok", True),
        (-12, "3h", "stale", False),  # a clock in another zone would hide 15 hours of silence
        (-24 * 365, "3h", "stale", False),
    ],
)
def test_old_data_is_stale_and_past_the_limit_has_no_numbers(hours_ago, max_age, status, ok):
    outlook = forecast(lately(FRAME[:200], hours_ago), max_age=max_age, below="turbidity=9")
    [chance] = outlook.chances
    assert (set(outlook.table["status"]), chance.status, outlook.ok) == ({status}, status, ok)
    assert outlook.table.loc[:, "median":"p_below_9"].notna().any(axis=None) == ok


@pytest.mark.parametrize("zone", ["Pacific/Honolulu", "Pacific/Auckland"])
@pytest.mark.parametrize(("hours_ago", "status"), [(0, "ok"), (5, "stale")])
def test_age_is_measured_in_the_zone_of_the_data(zone, hours_ago, status):
    end = pd.Timestamp.now("UTC").floor("h") - pd.Timedelta(hours=hours_ago)
    frame = FRAME[:200].set_axis(pd.date_range(end=end, periods=200, freq="h").tz_convert(zone))
    [station] = wqbench.forecast(Last, frame, horizons=1, max_age="3h").to_dict()["stations"]
    assert (station["status"], pd.Timestamp(station["issued"])) == (status, end)


def test_the_terminal_names_the_clock_that_its_times_are_on():
    FRAME[:200].to_csv("a.csv")
    done = command("--dataset=a.csv", "--zone=America/Chicago", "--no-chart", *SMALL)
    assert "Times are in UTC-06:00" in done.stdout


def test_the_age_limit_holds_for_each_sensor():
    frame = lately(FRAME[:200])
    frame.iloc[-5:, 1] = np.nan
    outlook = forecast(frame, max_age="3h", below="dissolved_oxygen=8")
    assert outlook.statuses == {"turbidity": "ok", "dissolved_oxygen": "stale"}
    assert not outlook.ok


class Logged(Last):
    """Notes each fit, and how many origins each prediction is for."""

    def fit(self, past):
        super().fit(past)
        log("fit")

    def state(self):
        return {}

    def restore(self, past, state):
        super().fit(past)

    def predict(self, history, origins):
        log(len(origins))
        return super().predict(history, origins)


def log(word):
    with open("log.txt", "a") as file:  # noqa: PTH123
        print(word, file=file)


def logged(frame, model=Logged, **options):
    """The outlook, and what the model was asked to do for it."""
    Path("log.txt").write_text("")
    return forecast(frame, model, **options), Path("log.txt").read_text().split()


@pytest.mark.parametrize("rolls", [False, True], ids=["growing", "rolling"])
def test_an_hourly_call_keeps_its_fit_and_asks_only_for_new_origins_until_one_is_due(rolls):
    options = {"below": "turbidity=9", "within": "3h"}
    first, _ = logged(FRAME[:900], **options)
    for hours, asked in [(1, "2"), (30, "30")]:
        outlook, work = logged(FRAME[hours * rolls : 900 + hours], **options)
        assert (outlook.fitted_until, work) == (first.fitted_until, [asked])
    anew = forecast(FRAME[:930], fit_until=first.fitted_until, **options)
    pd.testing.assert_frame_equal(
        outlook.table.drop(columns="model"), anew.table.drop(columns="model")
    )

    later, work = logged(FRAME[200 * rolls : 1100], **options)
    assert later.fitted_until > first.fitted_until
    assert work.count("fit") == 1


def test_a_new_fit_is_due_after_a_week_of_hours():
    long = river(length=2200)
    first, *later = (forecast(long[: 2000 + hours]).fitted_until for hours in (0, 168, 169))
    assert [each > first for each in later] == [False, True]


def test_corrected_readings_are_not_forecast_from_what_was_kept():
    first, _ = logged(FRAME[:900])
    corrected = FRAME[:901].copy()
    corrected.iloc[850:890] += 3
    outlook, work = logged(corrected)
    assert work == ["52"]
    anew = forecast(corrected, fit_until=first.fitted_until)
    np.testing.assert_allclose(outlook.table["upper"], anew.table["upper"])

    corrected.iloc[100] += 3
    assert "fit" in logged(corrected)[1]
    assert "fit" in logged(corrected[5:])[1]  # rows were cut away, and none added


class Learns(Logged):
    """Its forecast from an origin depends on how many earlier ones it is asked for."""

    def centre(self, history, origins):
        return super().centre(history, origins) + 0.01 * np.arange(len(origins))[:, None]


def test_a_model_that_learns_from_its_origins_is_asked_for_them_all():
    logged(FRAME[:900], Learns)
    assert logged(FRAME[:901], Learns)[1] == ["2", "152"]
    assert logged(FRAME[:902], Learns)[1] == ["153"]


class Contrary(Last):
    """Expects far better of a long window than of the steps and the short window inside it."""

    def centre(self, history, origins):
        comfort = [{"n_2h": 1, "n_6h": 5}.get(name[-4:], 0) for name in self.targets]
        return super().centre(history, origins) + comfort


def test_a_window_is_never_less_likely_than_what_lies_inside_it():
    limit = FRAME["dissolved_oxygen"].iloc[299]
    outlook = forecast(
        FRAME[:300], Contrary, below={"dissolved_oxygen": limit}, within="2h,6h", calibration="none"
    )
    assert [(each.within, each.probability) for each in outlook.chances] == [
        ("2h", pytest.approx(0.5)),
        ("6h", pytest.approx(0.5)),
    ]
    window = outlook.table.query("target == 'dissolved_oxygen_min_6h'")
    assert window[["horizon", "median"]].to_numpy().tolist() == [[6, limit]]


@pytest.mark.parametrize(("fault", "status"), [(np.nan, "dead"), (8.25, "stuck")])
def test_a_window_of_a_faulty_sensor_has_no_chance(fault, status):
    frame = FRAME[:400].copy()
    frame.iloc[-50:, 1] = fault
    [chance] = forecast(frame, below="dissolved_oxygen=5", within="6h").chances
    assert (chance.within, chance.probability, chance.status) == ("6h", None, status)


def test_a_window_of_a_silent_sensor_is_wider():
    def width(silence):
        frame = FRAME[:400].copy()
        frame.iloc[400 - silence :, 1] = np.nan
        options = {"below": "dissolved_oxygen=5", "within": "6h", "calibration": "none"}
        return forecast(frame, Last(0.01), **options).table.eval("upper - lower").iloc[-1]

    assert width(silence=12) > 10 * width(silence=0)


class Follows(Last):
    """The target will be what the flow is known to be, or else its last reading."""

    def predict(self, history, origins):
        known = history.select(["flow"]).as_known(origins, np.array(self.horizons))
        last = history.select(self.targets).filled()[origins, None]
        return wqbench.MixtureForecast.normal(np.where(np.isnan(known), last, known), 1.0)


@pytest.mark.parametrize(("rows", "is_used"), [(30, True), (4, True), (3, True), (1, False)])
def test_rows_beyond_the_last_reading_are_used_if_they_are_enough(rows, is_used):
    frame = FRAME[: 300 + rows][["turbidity"]].assign(flow=np.arange(300.0 + rows))
    frame.iloc[300:, 0] = np.nan
    outlook = forecast(frame, Follows, known="flow=4h", horizons="1-4")
    assert outlook.origin == frame.index[299]
    assert outlook.table["median"][0] == (300 if is_used else frame["turbidity"].iloc[299])
    assert any(f"{rows} of the 4" in note for note in outlook.notes) == (rows < 4)


def test_the_default_forecasts_from_three_days_and_gives_way_at_other_steps():
    days = Series.from_frame(FRAME[:72][["dissolved_oxygen"]])
    outlook = wqbench.forecast(dataset=days, below="dissolved_oxygen=7", within="24h")
    assert (outlook.model, outlook.ok) == ("gh-mdn-pretrained", True)
    steps = outlook.table[:24]
    errors = FRAME["dissolved_oxygen"][72:96].to_numpy() - steps["median"]
    assert (errors.abs() < steps.eval("upper - lower") / 2).mean() > 0.8
    with pytest.raises(InputError, match="needs 96"):
        wqbench.forecast("persistence", days)
    too_old_to_fit = {"step": "6h", "horizons": 1, "max_age": "1d"}
    assert wqbench.forecast(dataset=FRAME, **too_old_to_fit).model == "gh-mdn-plus"


def run_two_stations(folder):
    """A cycle, which yesterday's reading foresees, and a random walk, which the last one does."""
    noise = np.random.default_rng(0).normal(size=400)
    cycle, walk = 8 + 3 * np.sin(np.arange(400) * np.pi / 12) + noise / 20, 50 + noise.cumsum()
    columns = {"a": {"turbidity": cycle, "nitrate": walk}, "b": {"turbidity": walk}}
    stations = {
        k: Series.from_frame(pd.DataFrame(v, FRAME.index[:400])) for k, v in columns.items()
    }
    write_run(wqbench.run("seasonal-naive", stations, horizons=3, folds=1, jobs=0), Path(folder))
    return stations


def test_the_best_model_is_each_stations_own_and_is_never_loaded_from_a_path():
    stations = run_two_stations("runs/both")
    table = wqbench.forecast("best", stations, horizons=3).table
    assert table[["dataset", "target", "model"]].to_numpy().tolist() == [
        ["a", "turbidity", "seasonal-naive"],
        ["a", "nitrate", "persistence"],
        ["b", "turbidity", "persistence"],
    ]
    assert "finds no run of 'c'" in wqbench.forecast("best", {"c": stations["a"]}).failures["c"]

    Path("mine.py").write_text("open('ran', 'w')")
    texts = {path: path.read_text() for path in Path("runs").rglob("*.csv")}
    for name in ("mine.py:Model", "persistence[base=mine.py]", "oracle"):
        for path, text in texts.items():
            path.write_text(text.replace("seasonal-naive", name))
        outlooks = wqbench.forecast("best", stations, run="runs/both", horizons=3)
        assert "only installed models" in outlooks.failures["a"]
    assert not Path("ran").exists()
