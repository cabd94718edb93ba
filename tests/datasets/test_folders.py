"""Which files of a folder make one station's record."""

import numpy as np
import pandas as pd
import pytest

from datasets.station_files import hourly, readings, write
from wqbench import InputError
from wqbench_datasets.stations.file import StationFile


def download(name, start, level=400, preamble="", hours=72):
    times = pd.date_range(start, periods=hours, freq="1h", name="time")
    frame = pd.DataFrame({"conductivity": level + 10 * np.sin(times.hour / 4).round(2)}, times)
    return write(preamble + frame.to_csv(), f"folder/{name}").parent


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("mill_2019.csv", "weir_2021.csv"),
        ("north.csv", "south.csv"),
        ("site1.csv", "site2.csv"),
        ("StationA.csv", "StationB.csv"),
        ("04024000.csv", "01646500.csv"),
    ],
)
def test_files_named_after_two_stations_are_asked_about(one, other):
    download(one, "2019-06-01")
    folder = download(other, "2021-06-01")
    with pytest.raises(InputError, match=r"2 stations.*--station"):
        StationFile(folder).load()
    assert StationFile(folder, station=other.removesuffix(".csv")).load().start.year == 2021
    assert StationFile(folder, station=f"{one},{other}").load().summary.rows == 144


def test_two_stations_are_asked_about_though_one_ends_as_the_other_begins():
    download("mill_2020.csv", "2020-12-29")
    assert len(StationFile(download("weir_2021.csv", "2021-01-01")).survey().stations) == 2


def test_a_stations_files_go_together():
    for name, year in (("mill", 2018), ("mill", 2019), ("weir", 2020), ("weir", 2021)):
        folder = download(f"{name}_{year}.csv", f"{year}-06-01")
    assert StationFile(folder).survey().stations == ("mill", "weir")
    assert StationFile(folder, station="Weir").load().summary.rows == 144


def test_stations_in_the_preamble_overrule_the_files_names():
    download("north.csv", "2019-06-01", preamble="Site: Mill\n")
    folder = download("south.csv", "2021-06-01", preamble="Site: Mill\n")
    assert StationFile(folder).load().summary.rows == 144
    download("south.csv", "2021-06-01", preamble="Site: Weir\n")
    assert StationFile(folder).survey().stations == ("Mill", "Weir")


def test_other_water_in_another_year_is_asked_about_whatever_the_names():
    download("2019.csv", "2019-06-01")
    folder = download("2021.csv", "2021-06-01", level=30_000)
    assert StationFile(folder).survey().stations == ("2019.csv", "2021.csv")


@pytest.mark.parametrize(
    ("one", "other", "start"),
    [
        ("2019.csv", "2021.csv", "2021-06-01"),
        ("mill_2019.csv", "Mill Creek 2021 final.csv", "2021-06-01"),
        ("sonde_June.csv", "sonde_September.csv", "2019-09-01"),
        ("export.csv", "export (1).csv", "2020-02-01"),
        ("mill_190601.csv", "mill_200201.csv", "2020-02-01"),
        ("jane.csv", "after the flood.csv", "2019-06-04 02:00"),
        ("mill.csv", "emailed.csv", "2019-06-02"),
        ("20313269_2019.csv", "20455511_2019.csv", "2019-06-04 02:00"),
    ],
)
def test_one_stations_years_and_downloads_are_joined(one, other, start):
    download(one, "2019-06-01")
    series = StationFile(download(other, start)).load()
    assert series.summary.last == pd.Timestamp(start) + pd.Timedelta(hours=71)


@pytest.mark.parametrize("start", ["2021-03-20", "2021-03-20 02:00"])
def test_files_of_different_variables_are_not_pooled(start):
    write(hourly("VALUE", 30, 40), "folder/123456.turbidity.Raw_Data.csv")
    write(hourly("VALUE", 0.1, 0.2), "folder/123456.ammonium.Raw_Data.csv")
    path = write(hourly("VALUE", 15, 16, start=start), "folder/123456.watertemperature.csv")
    found = {c.variable: c.mean for c in StationFile(path.parent).load().summary.columns}
    assert found == pytest.approx({"turbidity": 35, "temperature": 15.5, "ammonium": 0.15})


def test_files_whose_preambles_name_different_variables_are_not_pooled():
    first = write("# Value parameter: pH\n" + hourly("Value", 7, 8), "folder/1.csv")
    second = write("# Value parameter: Turbidity\n" + hourly("Value", 30, 40), "folder/2.csv")
    series = StationFile([first, second]).load()
    assert (readings(series, "ph"), readings(series, "turbidity")) == ([7, 8], [30, 40])


def test_a_weather_file_goes_with_the_sondes():
    write(hourly("rain", 1, 2, start="2019-06-01"), "folder/airport.csv")
    assert StationFile(download("mill.csv", "2019-06-01")).load().names == (
        "conductivity",
        "rainfall",
    )


def test_stations_named_only_in_the_address_of_a_series():
    series = ("A1-temp-i-subdaily-C", "B2-do-i-subdaily-mgL")
    path = write(hourly("measure,value", *(f"http://example.org/{name},9" for name in series)))
    assert sorted(StationFile(path).survey().stations) == ["A1", "B2"]
    assert StationFile(path, station="B2").load().names == ("dissolved_oxygen",)
