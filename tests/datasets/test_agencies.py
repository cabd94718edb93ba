"""Long tables, flags and clocks as agencies and people write them."""

import pandas as pd
import pytest

from datasets.station_files import column, hourly, load, notes, readings, write
from wqbench import InputError, inspect
from wqbench_datasets.reading import delimited

HOURS = pd.date_range("2021-07-14 10:00", periods=30, freq="1h")
DAYS = pd.date_range("2021-07-14", periods=48)
ADDRESS = "http://example.org/id/measures/E1A"


def rows(header, *spellings, times=HOURS):
    return "\n".join([header, *(time.strftime(row) for time in times for row in spellings)])


@pytest.mark.parametrize(
    ("header", "temperature", "oxygen"),
    [
        ("time,name,value", "temp,15", "DO,9"),
        ("time,sensor,parameter,value", "EXO,temp,15", "EXO,DO,9"),
        ("_time,_value,_field,_measurement", "15,temp,wq", "9,do,wq"),
        ("datetime,site_id,variable,observation", "A,temperature,15", "A,oxygen,9"),
        ("Zeit,Parameter,Messwert,Einheit", "Temperatur,59,°F", "Sauerstoff,9,mg/l"),
        ("time,measure,value", f"{ADDRESS}-temp-i-C,15", f"{ADDRESS}-do-i-mgL,9"),
        ("time,x,time_series_id,parameter_code,value", "-77.1,a,00010,15", "-77.1,b,00300,9"),
    ],
)
def test_long_tables(header, temperature, oxygen):
    series = load(rows(header, f"%F %R,{temperature}", f"%F %R,{oxygen}"))
    assert readings(series, "temperature") == [15] * 30
    assert readings(series, "dissolved_oxygen") == [9] * 30
    assert "repeat" not in notes(series).lower()


def test_remarks_that_name_variables_do_not_make_a_table_long():
    series = load(hourly("value,note", "1,pH checked", "2,", "3,turbidity wiped", "4,"))
    assert readings(series, "value") == [1, 2, 3, 4]


def test_a_long_tables_daily_mean_is_not_mixed_with_its_extremes():
    days = ["%F,00010,00001,25", "%F,00010,00002,12", "%F,00010,00003,15"]
    series = load(rows("time,parameter_code,statistic_id,value", *days, times=DAYS))
    assert readings(series, "temperature") == [15] * 48


@pytest.mark.parametrize("minute", ["00", "01"])
def test_two_sensors_on_rows_of_their_own_are_never_averaged(minute):
    sensors = ["%F %H:00,Temp top,20", f"%F %H:{minute},Temp bottom,5"]
    series = load(rows("time,parameter,value", *sensors))
    assert set(readings(series, "temperature")) in ({20}, {5})
    assert "is chosen over" in notes(series)


def test_a_row_is_no_copy_for_lack_of_a_recognised_reading():
    series = load(rows("time,ph,battery,signal", "%F %R,7,,", "%F %R,,12,", "%F %R,,,3"))
    assert column(series, "signal").n == 30


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("specificConductance,ph,specificCondFinalQF", "0", "1"),
        ("Conductivity,ph,Cond_Flag", "ok", "bad"),
        ("cond,ph,flagID", "", "Bad Data"),
        ("cond,ph,ResultStatusIdentifier", "Accepted", "Rejected"),
        ("cond,ph,approval_status,qualifier", "Approved,", "Approved,[EQUIP]"),
    ],
)
def test_a_flag_finds_its_reading(header, good, bad):
    series = load(hourly(header, f"450,7,{good}", f"3,7,{bad}", f"460,7,{good}"))
    assert readings(series, "conductivity") == [450, None, 460]


@pytest.mark.parametrize("heading", ["Remarks", "Water Quality"])
def test_a_remark_or_a_verdict_on_the_water_rejects_nothing(heading):
    series = load(hourly(f"Water Temp,{heading}", "15,good", "16,bad weather"))
    assert readings(series, "temperature") == [15, 16]


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("Date,Time,AM/PM", "%m/%d/%Y,%I:%M,%p"),
        ("Date,Hour,Minute", "%F,%H,%M"),
        ("Date,Hour,Minute,Second", "%F,%H,%M,%S"),
        ("Date", "%m/%d/%Y %I:%M\u202f%p"),
    ],
)
def test_a_time_of_day_in_pieces(header, spelling):
    times = pd.date_range("2021-07-14", periods=200, freq="15min")
    summary = load(rows(f"{header},ph", f"{spelling},7", times=times)).summary
    assert (summary.last, summary.step) == (times[-1], pd.Timedelta("15min"))


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Sunshine hours", "3.5"), ("Residence time", "4"), ("Sunrise", "05:10"), ("Zone", "2")],
)
def test_other_columns_do_not_move_a_date(heading, cell):
    series = load(rows(f"Date,{heading},ph", f"%d/%m/%y,{cell},7", times=DAYS))
    assert series.summary.first.isoformat() == "2021-07-14T00:00:00"


def test_six_digit_dates_are_not_taken_for_spreadsheet_days():
    text = rows("Date,Time,ph", "%d%m%y,%R,7", times=HOURS - pd.Timedelta(days=12))
    with pytest.raises(InputError, match="--date-format"):
        load(text)
    assert load(text, time_column="Date", date_format="%d%m%y %H:%M").start.day == 2


def test_a_heading_with_two_zones_follows_daylight_saving():
    times = pd.date_range("2021-11-06 20:00", periods=12, freq="1h", tz="America/New_York")
    series = load(rows("Date-Time (EST/EDT),ph", "%F %R,7", times=times))
    assert (readings(series, "ph"), series.start.hour) == ([7] * 12, 19)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "America/New_York"])
def test_a_large_files_offsets_are_read_like_a_small_ones(zone, monkeypatch):
    times = pd.date_range("2021-11-01", periods=300, freq="1h", tz=zone)
    text = pd.DataFrame({"turbidity": range(300)}, times).to_csv().replace("+00:00", "Z")
    small = inspect(write(text)).to_dict()
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 1000)
    assert inspect(write(text)).to_dict() == small
    assert small["last"] == times[-1].isoformat()


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020-06-01", periods=900, freq="h").append(HOURS[:3] - pd.Timedelta("90D")),
        pd.to_datetime([f"{year}-07-14" for year in range(2005, 2021)]).append(DAYS),
    ],
    ids=["a short last deployment", "yearly visits"],
)
def test_readings_after_a_long_gap_are_no_mistyped_year(times):
    assert load(rows("time,ph", "%F %R,7", times=times)).summary.rows == len(times)


def test_blanks_in_a_large_file_are_gaps_but_a_station_may_be_named_na(monkeypatch):
    times = pd.date_range("2021-11-01", periods=300, freq="1h")
    frame = pd.DataFrame({"station": "NA", "ph": [7.25, None, 7.5] * 100}, times)
    frame["conductivity"] = pd.array([410, 420, None] * 100, "Int64")
    text = frame.to_csv(na_rep="NA", index_label="time")
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 1000)
    series = load(text)
    assert series.to_frame()["ph"].equals(frame["ph"])
    assert readings(series, "conductivity") == [410, 420, None] * 100
    assert series.summary.stations == ("NA",)


def test_a_pandas_series_is_a_dataset_and_a_list_is_not():
    assert inspect(pd.Series(7.0, HOURS, name="pH")).data.names == ("ph",)
    with pytest.raises(InputError, match="not a list"):
        inspect([7.0])


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %R", "%F %R"])
def test_each_file_of_a_folder_has_its_own_date_order(spelling):
    write(rows("time,ph", f"{spelling},7", times=HOURS - pd.Timedelta(days=12)), "logger/a.csv")
    write(rows("time,ph", "%m/%d/%Y %R,7"), "logger/b.csv")
    write("time,ph\n07/04/2021 10:00,7", "logger/c.csv")
    summary = inspect("logger").summary
    assert (summary.first, summary.last) == (pd.Timestamp("2021-07-02 10:00"), HOURS[-1])


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    days = [f"{day:%Y-%d-%m}" if day.day <= 12 else f"{day:%d/%m/%Y}" for day in DAYS]
    with pytest.raises(InputError, match="swaps their day and month"):
        load("date,ph\n" + ",7\n".join(days))


@pytest.mark.parametrize("delay", ["0min", "7min"])
def test_two_loggers_on_two_worksheets_are_never_averaged(delay):
    with pd.ExcelWriter("river.xlsx") as book:
        pd.DataFrame({"ph": 7}, HOURS).to_excel(book, sheet_name="Up")
        pd.DataFrame({"ph": 8}, HOURS + pd.Timedelta(delay)).to_excel(book, sheet_name="Down")
    assert "--station" in inspect("river.xlsx").obstacle
    assert readings(inspect("river.xlsx", station="down").data, "ph") == [8] * 30
