"""`--known`: what models are shown, what is refused, and what the board says."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import toys
import wqbench
from wqbench.api.leaderboards.config import read_config
from wqbench.data.known import known_ahead
from wqbench.protocols.options import Options
from wqbench.reports import prose
from wqbench.results.provenance import data_hash
from wqbench.tasks.forecasting.details import series_tables
from wqbench.tasks.forecasting.events import storms
from wqbench.tasks.making import make_task

QUICK = {"jobs": 0, "folds": 2, "horizons": [1, 6], "stride": 5}


def with_weather(length=400, seed=0):
    """A river, and an air temperature that tells the step at which it was read."""
    return toys.river(length, seed, gaps=0.05).assign(air_temperature=np.arange(length) / 10)


def series_of(frame):
    return wqbench.Series.from_frame(frame, [wqbench.Variable.named(name) for name in frame])


def known(series, *leads, **options):
    return known_ahead(series, Options.checked({"known": leads, **options}, "Options"))


@pytest.mark.parametrize("lead", ["6h", "6", 6, "360min", pd.Timedelta(hours=6)])
def test_a_row_holds_the_value_of_its_lead_later(lead):
    series = series_of(with_weather())
    moved = known(series, ("Air_Temperature", lead))
    assert moved.names == series.names
    assert [variable.lead for variable in moved.variables] == [0, 0, 6]
    pd.testing.assert_frame_equal(
        moved.to_frame(),
        series.to_frame().assign(air_temperature=lambda frame: frame["air_temperature"].shift(-6)),
    )


def test_values_after_the_last_reading_move_up_to_it():
    frame = with_weather()
    frame.iloc[-30:, :2] = np.nan
    frame.to_csv("sonde.csv")
    moved = known(wqbench.inspect("sonde.csv").data, "air_temperature=24h")
    assert moved.select(["air_temperature"]).values[-31] == frame["air_temperature"].iloc[-7]
    assert moved.variables[-1].role == "input"


def test_a_doubted_value_stays_hidden():
    series = series_of(with_weather())
    doubted = np.zeros(series.values.shape, bool)
    doubted[50, 2] = True
    seen = known(replace(series, doubted=doubted), "air_temperature=6h").for_models()
    assert np.flatnonzero(np.isnan(seen.values[:-6, 2])).tolist() == [44]


def test_as_known_gives_each_value_at_its_own_time_and_none_beyond_the_lead():
    series = series_of(with_weather().ffill())
    found = known(series, "air_temperature=2h").as_known(np.array([2, 100]), np.arange(-1, 4))
    nan = np.nan
    expected = [[nan, 0.2, 0.3, 0.4, nan], [9.9, 10.0, 10.1, 10.2, nan]]
    np.testing.assert_array_equal(found[..., 2], expected)
    np.testing.assert_array_equal(found[1, :, 0], [*series.values[99:101, 0], nan, nan, nan])


@pytest.mark.parametrize(
    ("leads", "options", "message"),
    [
        (["air_temprature=6h"], {}, "no variable 'air_temprature'.*air_temperature"),
        (["turbidity=6h"], {}, "turbidity is a target"),
        (["air_temperature=6h"], {"targets": "air_temperature"}, "is a target"),
        (["air_temperature=6h"], {"above": "air_temperature=30"}, "is a target"),
        (["air_temperature=6h", "AIR_TEMPERATURE=6h"], {}, "twice"),
        (["air_temperature"], {}, "NAME=VALUE"),
        *(
            ([f"air_temperature={lead}"], {}, "not a whole number of steps of 1h")
            for lead in ("90min", "0", "0h", "-6h", "soon", "")
        ),
        *(([f"air_temperature={lead}"], {}, "over half") for lead in ("365d", "9" * 400)),
    ],
)
def test_a_mistake_is_refused(leads, options, message):
    with pytest.raises(wqbench.InputError, match=message):
        known(series_of(with_weather()), *leads, **options)


def test_a_table_has_no_leads():
    with pytest.raises(wqbench.InputError, match="--known does not apply"):
        wqbench.run("majority", toys.samples(), label="kind", known="a=1h", jobs=0)


@pytest.mark.parametrize("protocol", ["standard", "cold-start"])
def test_the_same_cells_are_scored(protocol):
    series = series_of(with_weather(1200).assign(air_temperature=1.0))
    plain, ahead = (
        make_task(data, protocol, Options())
        for data in (series, known(series, "air_temperature=24h"))
    )
    for one, other in zip(plain.trials, ahead.trials, strict=True):
        np.testing.assert_array_equal(one.origins, other.origins)
        np.testing.assert_array_equal(one.truth(), other.truth())


def test_storms_and_figures_keep_an_input_at_its_own_time():
    frame = with_weather()
    frame.iloc[300:303, 0] = 500
    series = series_of(frame)
    moved = known(series, "turbidity=12h", targets="dissolved_oxygen")
    assert np.flatnonzero(storms(moved, ["dissolved_oxygen"], 200)).tolist() == [300, 301, 302]
    options = Options(targets=["dissolved_oxygen"], folds=2)
    overview = series_tables(moved, make_task(moved, "standard", options).trials)["overview"]
    assert overview["time"][overview["high"].idxmax()] == str(frame.index[300])


def test_only_a_lead_changes_the_hash():
    series = series_of(with_weather())
    assert data_hash(known(series)) == data_hash(series)
    marked = replace(series, variables=known(series, "air_temperature=6h").variables)
    assert data_hash(marked) != data_hash(series)


@dataclass
class Peeker(toys.Last):
    """Reads the row after the origin, which holds a value from beyond the lead."""

    def predict(self, history, origins):
        ahead = history.select(["air_temperature"]).filled(0)
        peek = ahead[np.minimum(origins + 1, len(history) - 1)]
        forecast = super().predict(history, origins)
        return wqbench.PointForecast(forecast.median + peek[:, None])


def test_the_audit_still_fails_a_model_that_reads_beyond_the_lead():
    results = wqbench.run([toys.Last, Peeker], with_weather(), known="air_temperature=6h", **QUICK)
    status = results.leaderboard.set_index("model")["status"]
    assert status["Last"] == "ranked"
    assert status["Peeker"] not in ("ranked", "unranked")


def test_the_board_states_the_assumption_and_joins_no_run_without_it(tmp_path):
    from wqbench.cli import app

    with_weather().to_csv("sonde.csv")
    command = "run --dataset sonde.csv --models persistence --jobs 0 --folds 2 --horizons 1,6"
    command += " --stride 5 --known air_temperature=6h --out ahead"
    shown = CliRunner().invoke(app, command.split()).output
    pages = [(tmp_path / "ahead" / name).read_text() for name in ("leaderboard.md", "report.html")]
    assert all("upper bound" in " ".join(text.split()) for text in (shown, *pages))
    assert "--known air_temperature=6h" in pages[0]

    with pytest.raises(wqbench.InputError, match="different data"):
        wqbench.run(toys.Last, "sonde.csv", against="ahead", **QUICK)
    again = {"against": "ahead", "known": {"air_temperature": "6h"}}
    assert wqbench.run(toys.Last, "sonde.csv", **again, **QUICK).ok


def test_a_station_that_lacks_the_input_runs_without_it():
    stations = {"mill": with_weather(), "quay": toys.river(400, seed=1)}
    results = wqbench.run("persistence", stations, known="air_temperature=6h", **QUICK)
    assumption, lacking = prose.known_inputs(results)
    assert "air_temperature 6h ahead (at 1 of 2 stations)" in assumption
    assert "no air_temperature to know ahead at quay" in lacking
    assert results.ok

    with pytest.raises(wqbench.InputError, match=r"No dataset .* has the variable 'tide'"):
        wqbench.run("persistence", stations, known="tide=6h", **QUICK)


def test_yaml_files_take_leads(tmp_path):
    with_weather().to_csv("mill.csv")
    (tmp_path / "all.yaml").write_text("- {dataset: mill.csv, known: {air_temperature: 6h}}")
    [mill] = wqbench.run("persistence", "all.yaml", **QUICK).station_records
    assert mill["known"] == {"air_temperature": "6h"}

    (tmp_path / "boards.yaml").write_text("mill: {known: {air_temperature: 6h}}")
    board = read_config(tmp_path / "boards.yaml")["mill"]
    assert board.known == [("air_temperature", "6h")]
