"""What preambles, headings and the readings themselves tell of a file."""

import pandas as pd
import pytest

from datasets.station_files import hourly, load, readings, write
from wqbench import InputError, Series
from wqbench_datasets.stations.file import StationFile


def targets(series):
    return [variable.name for variable in series.variables if variable.role == "target"]


@pytest.mark.parametrize(
    ("preamble", "value", "variable", "expected"),
    [
        ("Parameter: Water temperature\nUnit: °F", 59, "temperature", 15),
        ("#parametertype_name,EC\n#ts_unitsymbol,mS/cm", 0.4, "conductivity", 400),
        ("#Parameter Type Name,Turbidity\n#Unit Symbol,NTU", 3, "turbidity", 3),
    ],
)
def test_the_preamble_says_what_the_values_are(preamble, value, variable, expected):
    series = load(f"{preamble}\n{hourly('Value', value, value, value)}")
    assert readings(series, variable) == [expected] * 3


@pytest.mark.parametrize(
    "files",
    [
        {"1.csv": "Parameter: Water temperature\n" + hourly("Value", 15, 16, 17)}
        | {"2.csv": "Parameter: pH\n" + hourly("Value", 7, 8, 7)},
        {"temp.csv": hourly("Mean", 15, 16, 17), "ph.csv": hourly("Mean", 7, 8, 7)},
    ],
)
def test_files_of_different_variables_are_not_pooled(files):
    for name, text in files.items():
        folder = write(text, f"folder/{name}").parent
    series = StationFile(folder).load()
    assert series.select(["temperature", "ph"]).values.tolist() == [[15, 7], [16, 8], [17, 7]]


def test_a_fill_value_that_the_preamble_names():
    series = load("# Missing value: -1\n" + hourly("turbidity", 3, -1, 4))
    assert readings(series, "turbidity") == [3, None, 4]


@pytest.mark.parametrize("code", [99.9, 999, -777, 999999999])
def test_a_code_far_from_all_readings_is_a_fill_value(code):
    assert readings(load(hourly("flow", 3, code, code, 4)), "flow") == [3, None, None, 4]


@pytest.mark.parametrize("cells", [(3, 80, 99, 99), (3, 4, 99, 5)])
def test_a_flood_or_a_spike_may_reach_a_code(cells):
    assert readings(load(hourly("turbidity", *cells)), "turbidity") == list(cells)


@pytest.mark.parametrize(
    ("zone", "hours"),
    [("China Standard Time (CST)", 8), ("Eastern Time (US & Canada)", -4), ("TU", 0), ("SGT", 8)],
)
def test_zones_in_the_preamble(zone, hours):
    series = load(f"Time zone: {zone}\n{hourly('ph', 7, 8)}")
    assert series.summary.first.utcoffset() == pd.Timedelta(hours=hours)


def test_a_zone_spelt_out_in_the_heading():
    series = load(hourly("ph", 7, 8).replace("time", "Time (Pacific Standard Time)"))
    assert series.summary.first.utcoffset() == pd.Timedelta(hours=-8)


@pytest.mark.parametrize("heading", ["Standort", "Sampling Point", "gauge_id", "nom_station"])
def test_stations_that_follow_each_other_in_one_file(heading):
    with pytest.raises(InputError, match="2 stations"):
        load(hourly(f"{heading},ph", "101,7", "101,8", "202,7", "202,8"))


@pytest.mark.parametrize(
    ("names", "preambles", "headers", "stations"),
    [
        (("A_2019", "B_2021"), ("", ""), ("ph,temp",) * 2, 2),
        (("S1_2019", "S2_2021"), ("", ""), ("ph,temp",) * 2, 2),
        (("4711_2019", "5678_2021"), ("", ""), ("ph,temp",) * 2, 2),
        (("2019", "2021"), ("Plot Title: Mill", "Plot Title: Weir"), ("ph,temp",) * 2, 2),
        (("2019", "2021"), ("", ""), ("ph,temp", "turbidity,temp"), 2),
        (("Q1_2019", "Q2_2021"), ("", ""), ("ph,temp",) * 2, 1),
        (("2019", "2021"), ("Plot Title: Mill 1", "Plot Title: Mill 2"), ("ph,temp",) * 2, 1),
    ],
)
def test_similar_waters_in_different_years(names, preambles, headers, stations):
    for name, preamble, header, year in zip(names, preambles, headers, (2019, 2021), strict=True):
        table = hourly(header, "7,15", "8,16", "7,17", start=f"{year}-06-01")
        folder = write(f"{preamble}\n{table}", f"folder/{name}.csv").parent
    if stations == 1:
        assert StationFile(folder).load().summary.rows == 6
    else:
        assert len(StationFile(folder).survey().stations) == stations


def test_numbers_about_the_readings_are_no_targets():
    header = "sonde_no,project,zip,ELEV,Interpolation Type,ammonium"
    assert targets(load(hourly(header, "12,7,55555,120,102,0.1", "12,7,55555,120,102,0.2"))) == [
        "ammonium"
    ]


@pytest.mark.parametrize(("heading", "value"), [("Konduktivitet (mS/m)", 40), ("CE (dS/m)", 0.4)])
def test_more_names_of_conductivity(heading, value):
    assert readings(load(hourly(heading, value, value)), "conductivity") == [400, 400]


def test_a_frames_weather_is_forecast_like_its_other_columns():
    times = pd.date_range("2021-03-20", periods=3, freq="1h")
    frame = pd.DataFrame(1.0, times, ["air_temperature", "wind_speed", "flow"])
    assert targets(Series.from_frame(frame)) == ["air_temperature", "wind_speed"]
