"""The overrides that choose among files, rows, readings and variables, given as users give them."""

from zipfile import ZipFile

import pandas as pd
import pytest

from datasets.station_files import column, hourly, notes, readings, write
from wqbench import InputError
from wqbench_datasets.stations.file import StationFile

FOUR_HOURS = hourly("ph,temp", "7.1,10", "7.2,11", "7.3,12", "7.4,13")


def load(text, overrides, data="station.csv"):
    write(text)
    return StationFile(write(f"data: {data}\n{overrides}", "site.yaml")).load()


def test_files_chooses_members_of_an_archive_by_the_end_of_their_path():
    with ZipFile("sites.zip", "w") as archive:
        archive.writestr("export/Mill_1.csv", hourly("ph", 7.1, 7.2))
        archive.writestr("export/Mill_2.csv", hourly("ph", 7.3, 7.4, start="2021-03-20 02:00"))
        archive.writestr("export/Windmill_1.csv", hourly("ph", 9, 9))
    assert list(load("", "files: [mill_*.csv]", "sites.zip").values[:, 0]) == [7.1, 7.2, 7.3, 7.4]


@pytest.mark.parametrize(("shift", "start"), [("1h", "2021-03-20 01:00"), ("-2d", "2021-03-18")])
def test_shift_moves_every_time(shift, start):
    series = load(FOUR_HOURS, f"shift: {shift}")
    assert (series.start, list(series.values[:, 0])) == (pd.Timestamp(start), [7.1, 7.2, 7.3, 7.4])
    assert f"moved by {shift}" in notes(series)


def test_the_span_is_on_the_shifted_clock():
    series = load(FOUR_HOURS, "shift: 1h\nspan: [2021-03-20 01:00, 2021-03-20 02:00]")
    assert list(series.values[:, 0]) == [7.1, 7.2]


def test_an_excluded_period_is_a_gap():
    series = load(FOUR_HOURS, "step: 1h\nexclude: [[2021-03-20 01:00, 2021-03-20 02:00]]")
    assert series.to_frame()["ph"].fillna(0).tolist() == [7.1, 0, 0, 7.4]


def test_a_rejected_grade_drops_only_the_reading_that_it_grades():
    text = hourly("ph,ph_qual,temp", "7.1,,10", "7.2,1,11", "7.3,11,12", "7.4,,13")
    series = load(text, "reject: {ph_qual: [1]}")
    assert series.to_frame()["ph"].fillna(0).tolist() == [7.1, 0, 7.3, 7.4]
    assert list(readings(series, "temperature")) == [10, 11, 12, 13]
    assert column(series, "ph").dropped == {"rejected by flag": 1}


def test_any_other_column_rejects_its_whole_row():
    text = hourly("ph,temp,how", "7.1,10,read", "7.2,11,Filled (lin.)", "7.3,12,read")
    series = load(text, "step: 1h\nreject: {how: [filled (lin.)]}")
    assert series.to_frame().fillna(0).to_numpy().tolist() == [[7.1, 10], [0, 0], [7.3, 12]]


def test_a_missing_code_is_in_the_unit_of_the_file_and_in_one_column():
    text = hourly("Temp (F),turbidity", "50,0", "0,0", "59,1")
    series = load(text, "missing: {Temp (F): [0]}")
    assert series.to_frame().fillna(-1).to_numpy().tolist() == [[0, 10], [0, -1], [1, 15]]


def test_variables_leaves_out_the_others():
    assert load(FOUR_HOURS, "variables: [temperature]").names == ("temperature",)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("files: [statoin.csv]", "no file like 'statoin.csv'. Did you mean 'station.csv'"),
        ("shift: 1", "Write it like 1h"),
        ("exclude: [[2021-03-20, 2021-03-20]]", "cover all of station.csv"),
        ("exclude: [[2021-03-21, 2021-03-20]]", "earlier time first"),
        ("exclude: [[March, April]]", "Cannot read the time 'March'"),
        ("reject: {quality: [1]}", "no column 'quality'"),
        ("missing: {ph: [none]}", "missing.ph.0"),
        ("variables: [temperatur]", "Did you mean 'temperature'"),
    ],
)
def test_a_wrong_override_is_explained(overrides, message):
    with pytest.raises(InputError, match=message):
        load(FOUR_HOURS, overrides)
