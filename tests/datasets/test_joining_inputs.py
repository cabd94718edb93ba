"""Weather and gauge files beside a sonde's, as in docs/known-inputs.md."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from typer.testing import CliRunner

import wqbench
from datasets.station_files import write
from wqbench.cli import app

GUIDE = (Path(__file__).parents[2] / "docs/known-inputs.md").read_text("utf-8")
UTC = pd.date_range("2025-06-01", periods=400, freq="h")
LOCAL = UTC - pd.Timedelta(hours=5)  # Chicago's summer time
RAIN = np.random.default_rng(0).exponential(1, len(UTC)).round(1)
TURBIDITY = (5 + lfilter([1], [1, -0.5], RAIN)).round(2)
WEATHER = {
    "temperature_2m_previous_day2 (°C)": 15 + UTC.hour / 4,
    "shortwave_radiation_previous_day2 (W/m²)": 20.0 * UTC.hour,
    "precipitation_previous_day2 (mm)": RAIN,
}


def sonde(folder, heading="Date Time"):
    """Its last day is yet to be read."""
    frame = pd.DataFrame({heading: LOCAL, "Turbidity FNU": TURBIDITY})
    write(frame[:-24].to_csv(index=False), f"{folder}/sonde.csv")


def weather(folder, columns):
    preamble = "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n"
    preamble += "46.63,-92.09,190.0,0,GMT,GMT\n\n"
    frame = pd.DataFrame({"time": UTC.strftime("%Y-%m-%dT%H:%M"), **columns})
    write(preamble + frame.to_csv(index=False), f"{folder}/weather.csv")


@pytest.mark.parametrize("heading", ["Date Time", "Date Time, GMT-05:00"])
@pytest.mark.parametrize("columns", [WEATHER, {"precipitation_previous_day2 (mm)": RAIN}])
def test_the_users_zone_is_the_sondes_and_the_weather_keeps_its_own(heading, columns):
    sonde("mill", heading)
    weather("mill", columns)
    joined = wqbench.inspect("mill", zone="America/Chicago").data.to_frame()
    np.testing.assert_array_equal(joined["rainfall"], RAIN)
    np.testing.assert_array_equal(joined["turbidity"], [*TURBIDITY[:-24], *[np.nan] * 24])


def test_a_file_without_a_zone_beside_one_with_a_zone_gets_a_note():
    sonde("mill")
    weather("mill", WEATHER)
    assert any("Only some files" in note for note in wqbench.inspect("mill").summary.notes)


@pytest.mark.parametrize(
    ("heading", "columns"),
    [("upstream_turbidity", None), ("Weir FNU", "Weir FNU=upstream_turbidity")],
)
def test_an_upstream_column_never_takes_the_place_of_the_stations_own(heading, columns):
    own = np.where(np.arange(len(UTC)) % 2, np.nan, TURBIDITY)
    frame = pd.DataFrame({heading: RAIN, "turbidity": own}, UTC)
    read = wqbench.inspect(frame, columns=columns).data.to_frame()
    np.testing.assert_array_equal(read[["turbidity", "upstream_turbidity"]].T, [own, RAIN])


def test_the_guides_commands_work():
    sonde("mill")
    weather("mill", WEATHER)
    sonde("mill-and-weir")
    weir = pd.DataFrame({"time": LOCAL, "upstream_turbidity": np.roll(TURBIDITY, -2)})
    write(weir.to_csv(index=False), "mill-and-weir/weir.csv")
    commands = re.findall(r"^ *wqbench (.*)", GUIDE.replace("\\\n", ""), re.MULTILINE)
    assert len(commands) == 3
    for command in commands:
        brief = " --jobs 0 --folds 1 --horizons 2 --out out" if command.startswith("run") else ""
        result = CliRunner().invoke(app, shlex.split(command + brief))
        assert result.exit_code == 0, result.exception
        if brief:
            board = wqbench.Results.load("out").leaderboard.set_index("model")
            assert board["skill"]["xgboost"] > 0.3
