"""Faults that real station files have, each in a small file."""

import pandas as pd
import pytest

from datasets.station_files import column, hourly, load, notes, readings, write
from wqbench import InputError
from wqbench_datasets.stations.file import StationFile

AUTUMN = ["00:00", "01:00", "01:00", "02:00"]


def test_each_rows_zone_keeps_both_autumn_hours():
    zones = ["EDT", "EDT", "EST", "EST"]
    rows = [
        f"2021-11-07 {t},{z},{7 + k}" for k, (t, z) in enumerate(zip(AUTUMN, zones, strict=True))
    ]
    series = load("\n".join(["datetime,tz_cd,ph", *rows]))
    assert readings(series, "ph") == [7, 8, 9, 10]
    assert list(series.times.hour) == [23, 0, 1, 2]
    assert series.summary.first.isoformat() == "2021-11-07T00:00:00-04:00"
    assert series.summary.last.isoformat() == "2021-11-07T02:00:00-05:00"


@pytest.mark.parametrize("order", [1, -1])
def test_a_named_region_tells_the_autumn_hours_apart(order):
    rows = [f"2021-11-07 {time},{7 + k}" for k, time in enumerate(AUTUMN)][::order]
    text = "\n".join(["time,ph", *rows])
    assert readings(load(text, zone="America/New_York"), "ph") == [7, 8, 9, 10]
    assert "--zone" in notes(load(text))


@pytest.mark.parametrize("zone", ["EST", "est", "-5", "-05:00", "UTC-5", "America/New_York"])
@pytest.mark.parametrize("stamp", ["2021-01-20 07:00", "2021-01-20T12:00Z", "1611144000"])
def test_the_users_zone_fills_in_for_a_stamps_own_but_never_moves_it(zone, stamp):
    series = load(f"time,ph\n{stamp},7", zone=zone)
    assert series.summary.first.isoformat() == "2021-01-20T07:00:00-05:00"


def test_daylight_saving_is_never_assumed():
    text = hourly("ph", 7, 8, 9, 10, start="2021-03-14")
    assert list(load(text).times.hour) == [0, 1, 2, 3]
    assert list(load(text, zone="UTC-05:00").times.hour) == [0, 1, 2, 3]
    with pytest.raises(InputError, match="02:00:00 does not exist"):
        load(text, zone="America/New_York")


@pytest.mark.parametrize("code", ["-9999", "-999999", "7999", "-7999", "-9999.0", "INF"])
def test_sentinels_are_masked_before_conversion_and_averaging(code):
    rows = ["1.0,50", f"{code},{code}", "2.0,68", "3.0,59"]
    series = load(hourly("SpCond mS/cm,Temp °F", *rows, start="2021-03-20 00:15", spacing="15min"))
    assert (readings(series, "conductivity"), readings(series, "temperature")) == ([2000], [15])
    assert column(series, "Temp °F").dropped == {"sentinel": 1}


def test_real_extremes_stay():
    series = load(hourly("turbidity", "-0.4", "3900", "2"))
    assert readings(series, "turbidity") == [-0.4, 3900, 2]


def test_a_sentinel_is_dropped_beside_a_like_reading_but_a_counter_passes():
    series = load(hourly("cond,flow,RECORD", "10100,-990,7998", "9999,-999,7999", "9999,5,8000"))
    assert readings(series, "conductivity") == [10_100, None, None]
    assert readings(series, "flow") == [-990, None, 5]
    assert column(series, "RECORD").dropped == {}


def test_text_codes_are_counted_and_censored_readings_kept():
    series = load(hourly("turbidity", "Eqp", "Ice", "Ice", "***", "Ice", "<0.02", "> 1000", "4"))
    assert readings(series, "turbidity") == [*[None] * 5, 0.02, 1000, 4]
    assert column(series, "turbidity").dropped == {
        "text 'Ice'": 3,
        "text 'Eqp'": 1,
        "text '***'": 1,
    }
    assert "at their limit: 2" in notes(series)


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("DO_mgl,F_DO_mgl", "<1> [SDO]", "<-3> [SSM] (CSM)"),
        ("do_mgl,f_do_mgl", "0", "-3"),
        ("01_00300,01_00300_cd", "A:e", "P Eqp"),
        ("DO (mg/L),DO flag", "ok", "Bad"),
        ("oxygen,oxygen_qc_agg", "1", "4"),
        ("dissolvedOxygen,dissolvedOxygenFinalQF", "0", "1"),
        ("DO,Quality", "Good", "Rejected"),
    ],
)
def test_rejected_readings_are_dropped(header, good, bad):
    series = load(hourly(header, f"5,{good}", f"40,{bad}", f"6,{good}"))
    assert readings(series, "dissolved_oxygen") == [5, None, 6]
    assert [c.dropped for c in series.summary.columns] == [{"rejected by flag": 1}]


def test_impossible_readings_are_dropped():
    series = load(hourly("ph,do", "7,9", "15,-8", "-1,80", "8,10"))
    assert readings(series, "ph") == [7, None, None, 8]
    assert column(series, "do").dropped == {"impossible": 2}


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%y %H:%M"])
@pytest.mark.parametrize("seed", [None, 0])
def test_the_regular_clock_settles_the_date_order(spelling, seed):
    times = pd.date_range("2021-03-04", periods=100, freq="1h")
    frame = pd.DataFrame({"time": times.strftime(spelling), "ph": 7})
    series = load((frame if seed is None else frame.sample(frac=1, random_state=seed)).to_csv())
    assert list(series.times) == list(times)


def test_two_regular_orders_are_asked_about():
    text = "date,ph\n" + "\n".join(f"0{day}/03/2021,7" for day in range(1, 9))
    with pytest.raises(InputError, match=r"ambiguous.*--date-format"):
        load(text)
    assert load(text, date_format="%d/%m/%Y").step == pd.Timedelta(days=1)
    assert load(text, date_format="%m/%d/%Y").summary.last == pd.Timestamp("2021-08-03")
    assert load(text.replace("date", "Date (DD/MM/YYYY)")).start == pd.Timestamp("2021-03-01")


def test_mixed_date_orders_are_refused():
    with pytest.raises(InputError, match=r"mix day-first \('13/03/2021'\)"):
        load("date,ph\n12/03/2021,7\n13/03/2021,7\n03/14/2021,7")


def test_unsorted_and_repeated_rows_are_used_once_and_reported():
    series = load("""
        time,ph,rain
        2021-03-20 02:00,9,1
        2021-03-20 00:00,7,2
        2021-03-20 00:00,7,2
        2021-03-20 01:00,8,0
        2021-03-20 01:00,8.2,0
    """)
    assert (readings(series, "ph"), readings(series, "rainfall")) == ([7, 8.1, 9], [2, 0, 1])
    assert column(series, "ph").dropped == {"repeated row": 1}
    assert "out of order, first on line 3" in notes(series)
    assert "other readings are all used: 1, from 2021-03-20 01:00:00 on line 6" in notes(series)


def test_a_repeated_header_may_change_the_columns_and_their_units():
    series = load("""
        time,temp,ph
        ,°C,
        2021-03-20 00:00,10,7
        time,temp,ph
        2021-03-20 01:00,11,8
        Second deployment
        time,ph,turbidity,temp
        ,,NTU,°F
        2021-03-20 02:00,9,4,59
    """)
    assert readings(series, "ph") == [7, 8, 9]
    assert readings(series, "temperature") == [10, 11, 15]
    assert readings(series, "turbidity") == [None, None, 4]


def test_off_grid_stamps_and_a_change_of_interval_lose_no_reading():
    times = pd.date_range("2021-03-20 00:07:31", periods=60, freq="10min")
    times = times.append(pd.date_range("2021-03-20 11:17", periods=40, freq="1h"))
    series = load(pd.DataFrame({"rain": 1}, times).to_csv())
    assert series.to_frame()["rainfall"].sum() == 100
    assert "from 10 to 60 minutes" in notes(series)


@pytest.mark.parametrize("year", ["2201", "0221", "2022", "1970"])
@pytest.mark.parametrize("row", [0, 20, 47])
def test_a_mistyped_year_is_named_and_left_out(year, row):
    lines = hourly("ph", *[7] * 48).splitlines()
    lines[row + 1] = lines[row + 1].replace("2021", year)
    series = load("\n".join(lines))
    assert len(series) <= 48
    assert f"{year}-03-2" in notes(series)
    assert f"line {row + 2}" in notes(series)


def test_a_mistyped_year_inside_the_record_is_found_too():
    series = load(hourly("ph", *[7] * 900, spacing="1D").replace("2021-06-01", "2022-06-01"))
    assert "left out: 1 (2022-06-01" in notes(series)


@pytest.mark.parametrize("heading", ["site_no", "Station Name", "sonde"])
def test_several_stations_are_listed_and_never_averaged(heading):
    rows = [f"2021-03-20 0{h}:00,{s},{ph}" for s, ph in (("01", 6), ("02", 8)) for h in range(9)]
    text = "\n".join([f"time,{heading},ph", *rows])
    summary = StationFile(write(text)).survey()
    assert (summary.rows, summary.stations, summary.columns[0].mean) == (18, ("01", "02"), 7)
    with pytest.raises(InputError, match=r"01, 02.*--station"):
        load(text)
    assert readings(load(text, station="2"), "ph") == [8] * 9


def test_a_renamed_station_can_be_joined():
    text = hourly("site,ph", "Mill,7", "Weir,1", "Mill Creek,8", "Mill Creek,9")
    assert readings(load(text, station="mill,Mill Creek"), "ph") == [7, None, 8, 9]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table"),
        ("time,ph\n", "no table"),
        ("2021-03-20 00:00,7\n2021-03-20 01:00,8\n", "column names"),
        ("depth,ph\n1,7\n2,8\n", "--time-column"),
        (hourly("ph", "-9999", "-9999"), "no column with usable readings"),
        (hourly("ph,temp", *["7,1,12,5"] * 9), "Line 2 .* more cells"),
        (hourly("ph,note", "7,", '7,"open', "8,", "9,"), "Line 3 .* quote"),
        ("time,ph\n2021-03-20 11:00,7\n2021-03-20 12:00,7\n2021-03-20 01:00,7", "AM or PM"),
        (hourly("cond", '"1,234"', '"1,250"'), "'1,234' may have a decimal comma"),
        (hourly("cond", "1.234", "987"), "'1.234' may have a decimal point"),
    ],
)
def test_unusable_files_get_a_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_an_oversized_file_is_refused_unread():
    path = write("")
    with path.open("wb") as file:
        file.truncate(1_000_000_001)
    with pytest.raises(InputError, match="limit is 1,000,000,000"):
        StationFile(path).load()
