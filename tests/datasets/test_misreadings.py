"""Kinds of silent misreading that no one dialect is to blame for."""

from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from datasets.station_files import column, hourly, load, notes, readings, write
from wqbench import InputError
from wqbench_datasets.stations.file import StationFile
from wqbench_datasets.tables.file import TableFile


def roles(series, role):
    return [variable.name for variable in series.variables if variable.role == role]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("cond,cond_unit,ph", ["0.41,mS/cm,7", "420,uS/cm,7", "43,mS/m,7"]),
        ("EC (uS/cm),Units", ["0.41,mS/cm", "0.42,", "0.43,"]),
        ("parameter,value,unit,limit_unit", [f"EC,0.4{k},mS/cm,uS/cm" for k in (1, 2, 3)]),
        ("EC", ["0.41 mS/cm", "420 µS/cm", "430 µS/cm"]),
        ("depth_unit,parameter,value,unit", ["m,EC,.41,mS/cm", "m,ec,420,US/CM", "m,Ec,43,mS/m"]),
    ],
)
def test_the_unit_beside_each_value_wins(header, cells):
    assert readings(load(hourly(header, *cells)), "conductivity") == [410, 420, 430]


def test_flow_in_two_units_is_given_in_the_commoner():
    series = load(hourly("parameter,value,unit", "flow,2,m3/s", "flow,100,cfs", "flow,3,m3/s"))
    assert (readings(series, "flow"), series.variables[0].unit) == ([2, 2.831685, 3], "m³/s")


def test_oxygen_in_any_unit_of_concentration_joins_that_in_milligrams():
    cells = ["DO,8,mg/L", "DO,9000,ug/L", "DO,7000,ug/L", "DO,250,µmol/L", "DO,20,%"]
    series = load(hourly("parameter,value,unit", *cells))
    assert readings(series, "dissolved_oxygen") == [8, 9, 7, 7.9995, None]


def test_salinity_on_rows_of_its_own_settles_the_unit_of_conductivity():
    series = load(hourly("parameter,value", "salinity,31", "conductivity,48"))
    assert readings(series, "conductivity") == [None, 48_000]


@pytest.mark.parametrize("message", ["2021-03-20 00:30 Power was lost", "Event,Wiper,Parked"])
def test_messages_that_outnumber_the_readings_are_left_out(message):
    header, first, second = hourly("ph,temp", "7,15", "8,16").splitlines()
    assert readings(load("\n".join([header, first, *[message] * 40, second])), "ph") == [7, 8]


def test_a_value_without_a_unit_among_several_units_is_not_guessed():
    cells = ["EC,0.41,mS/cm", "EC,420,uS/cm", "EC,0.43,"]
    assert readings(load(hourly("parameter,value,unit", *cells)), "conductivity") == [
        410,
        420,
        None,
    ]


@pytest.mark.parametrize(
    ("header", "expected"), [("Salinity,EC", 48_000), ("Salinity,EC (uS/cm)", 48)]
)
def test_salinity_without_a_unit_settles_only_a_unit_that_is_not_stated(header, expected):
    assert readings(load(hourly(header, "31,48", "31,48")), "conductivity") == [expected] * 2


@pytest.mark.parametrize("preamble", ["Serial number = A1 B2\n", "Site:,Mill\n"])
def test_a_preamble_line_is_never_the_header(preamble):
    separator = "," if "," in preamble else "   "
    rows = (separator.join([f"2021-07-14 1{hour}:00", "7.1"]) for hour in range(5))
    with pytest.raises(InputError, match="row of column names"):
        load(preamble + "\n".join(rows))


def test_codes_coordinates_and_identifiers_are_never_targets():
    header = "X,Y,Easting,code_mesure,SampleID,HUC8,sensor_no,temp_code,ammonium"
    series = load(hourly(header, *(",".join([str(k)] * 9) for k in (1, 2))))
    assert roles(series, "target") == ["ammonium"]


def test_a_series_may_be_named_y():
    assert roles(load(hourly("y", 1, 2)), "target") == ["y"]


def test_only_the_values_of_a_long_table_become_targets():
    series = load(hourly("basin,parameter,value", "12,ammonium,0.1", "12,ammonium,0.2"))
    assert roles(series, "target") == ["ammonium"]


@pytest.mark.parametrize(
    ("line", "offset"),
    [
        ("# Time shown in UTC", "+00:00"),
        ("All times are in Eastern Standard Time", "-05:00"),
        ("Timestamps are reported in GMT+10", "+10:00"),
        ("TIME ZONE: pst", "-08:00"),
        ("Fuseau horaire : Europe/Paris", "+01:00"),
        ("Time zone,Central European Time", "+01:00"),
        ("Download time: 2021-04-01 09:00 EDT", ""),
        ("Start time: 09:00 EDT", ""),
        ("Start time (UTC): 09:00", ""),
        ("Time zone: PST (no PDT)", "-08:00"),
        ("Data from the West bank", ""),
    ],
)
def test_a_zone_in_the_preamble(line, offset):
    series = load(f"{line}\n" + hourly("ph,temp", "7,1", "8,2"))
    assert series.summary.first.isoformat() == f"2021-03-20T00:00:00{offset}"


@pytest.mark.parametrize(
    ("names", "region", "day"),
    [
        ("ADT/AST", "America/Halifax", "2021-11-06"),
        ("nzst or nzdt", "Pacific/Auckland", "2021-04-03"),
        ("Europe/London", "Europe/London", "2021-10-30"),
    ],
)
def test_a_heading_that_names_a_changing_zone(names, region, day):
    times = pd.date_range(day, periods=48, freq="1h", tz=region)
    series = load("\n".join([f"Time ({names}),ph", *times.strftime("%F %R,7")]))
    assert (len(series), series.summary.last.isoformat()) == (48, times[-1].isoformat())


def test_two_zones_of_no_known_region_are_asked_about():
    text = hourly("ph", 7, 8).replace("time", "Time (GMT-03:00/GMT-04:00)")
    with pytest.raises(InputError, match=r"two time zones.*--zone"):
        load(text)
    assert load(text, zone="America/Santiago").summary.first.isoformat().endswith("-03:00")


def test_the_stations_zone_does_not_move_a_utc_column_beside_a_local_one():
    text = "UTC time,local time,ph\n2021-01-20 12:00,2021-01-20 05:00,7"
    assert load(text, zone="MST").summary.first.isoformat() == "2021-01-20T05:00:00-07:00"


@pytest.mark.parametrize(("slip", "noted"), [(0, False), (6, True)])
def test_time_columns_that_disagree_are_noted(slip, noted):
    times = pd.date_range("2021-07-14", periods=8, freq="1h")
    other = times + pd.to_timedelta([5] * 4 + [5 + slip] * 4, unit="h")
    text = pd.DataFrame({"logged": times, "gps time": other, "ph": 7}).to_csv(index=False)
    assert ("'gps time' disagrees" in notes(load(text))) == noted


@pytest.mark.parametrize("order", [1, -1])
def test_midnight_written_on_the_day_that_it_ends(order):
    times = pd.date_range("2021-07-14 20:00", periods=29, freq="1h")
    rows = [f"{t - pd.Timedelta('1s'):%F} {t:%R},{k}" for k, t in enumerate(times)]
    series = load("\n".join(["time,turbidity", *rows[::order]]))
    assert (series.start, readings(series, "turbidity")) == (times[0], list(range(29)))


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("Year,Month,Day,Time", "%Y,%m,%d,%H:%M"),
        ("Day,Month,Year,Hour", "%d,%b,%y,%I:%M %p"),
        ("Año,Mes,Día,Hora,Minuto", "%Y,%m,%d,%H,%M"),
        ("时间", "%Y年%m月%d日%H时%M分"),
    ],
)
def test_a_date_in_parts(header, spelling):
    times = pd.date_range("2021-07-14 10:30", periods=6, freq="1h")
    series = load("\n".join([f"{header},ph", *(f"{t:{spelling}},7" for t in times)]))
    assert (series.summary.first, series.summary.last) == (times[0], times[-1])


@pytest.mark.parametrize("start", ["2000-01-01", "1969-12-31 19:00", "2006-03-03"])
def test_rows_from_a_clock_that_was_not_set_are_left_out(start):
    times = pd.date_range(start, periods=12, freq="1h")
    times = times.append(pd.date_range("2021-07-14", periods=100, freq="1h"))
    series = load(pd.DataFrame({"ph": 7}, times).to_csv())
    assert (len(series), "left out: 12" in notes(series)) == (100, True)


def test_chinese_headings_in_their_usual_encoding():
    Path("a.csv").write_bytes(hourly("气温(℃),水温(℃),溶解氧(mg/L)", "25,15,9").encode("gbk"))
    series = StationFile(Path("a.csv")).load()
    assert series.select(["temperature", "dissolved_oxygen"]).values.tolist() == [[15, 9]]


def test_accented_names_do_not_turn_utf_8_into_another_encoding():
    series = load(hourly("SpCond (µS/cm),site", *["410,Raë Gödô-Maçbôbé"] * 40))
    assert (series.names, series.summary.stations) == (("conductivity",), ("Raë Gödô-Maçbôbé",))


@pytest.mark.parametrize(
    ("header", "cells", "encoding"),
    [
        ("水温(℃),溶存酸素(mg/L)", "15,9", "cp932"),
        ("断面名称,水温(℃),溶解氧(mg/L)", "滘口,15,9", "gbk"),
        ("水溫(℃),溶氧(mg/L)", "15,9", "big5"),
        ("Температура воды,Растворенный кислород", "15,9", "cp1251"),
        ("Temp °F,Oxygène", "59,9", "cp1252"),
        ("Temp °F,DO mg/L,Cond µS/cm", "59,9,400", "cp1252"),
    ],
)
def test_headings_in_regional_encodings(header, cells, encoding):
    Path("a.csv").write_bytes(hourly(header, cells, cells).encode(encoding))
    series = StationFile(Path("a.csv")).load()
    assert series.select(["temperature", "dissolved_oxygen"]).values.tolist() == [[15, 9]] * 2


def test_a_chain_of_sensors_in_a_lake_is_not_the_weather():
    series = load(hourly("temperature_2m,temperature_5m", "15,9", "16,9"))
    assert readings(series, "temperature") == [15, 16]


def test_further_variables_are_read_but_take_a_role_only_on_request():
    header = "pH,Sal (ppt),NO3 (µmol/L),Chl (mg/L),Air temp (°F),Solar rad (kW/m2),Wind (km/h)"
    text = hourly(header, "7,31,100,0.004,50,0.5,36", "7,-5,100,0.004,50,0.5,-3")
    series = load(text)
    assert series.to_frame().iloc[0].to_dict() == {
        **{"ph": 7, "salinity": 31, "nitrate": 1.4007, "chlorophyll": 4},
        **{"air_temperature": 10, "radiation": 500, "wind_speed": 10},
    }
    assert column(series, "Wind (km/h)").dropped == {"impossible": 1}
    assert (roles(series, "target"), roles(series, "input")) == (["ph"], [])
    series = load(text, roles={"salinity": "target", "Wind (km/h)": "input"})
    assert (roles(series, "target"), roles(series, "input")) == (["ph", "salinity"], ["wind_speed"])


@pytest.mark.parametrize("heading", ["01_72137", "Discharge (tidally filtered)"])
def test_tidally_filtered_flow_is_never_an_input(heading):
    text = hourly(f"ph,{heading}", "7,100", "8,110")
    assert roles(load(text), "input") == []
    for told in ({"roles": {heading: "input"}}, {"columns": {heading: "flow"}}):
        with pytest.raises(InputError, match="later readings"):
            load(text, **told)


def test_a_frame_as_the_usgs_package_returns_it():
    times = pd.date_range("2021-07-14", periods=3, freq="1h", tz="UTC")
    qualifiers = [None, ["EQUIP"], ["ESTIMATED", "ICE"]]
    frame = pd.concat(
        pd.DataFrame({"time": times, "value": value, "qualifier": qualifiers}).assign(
            time_series_id=f"id{code}",
            monitoring_location_id="USGS-01234567",
            parameter_code=code,
            statistic_id="00011",
            unit_of_measure=unit,
            last_modified=pd.Timestamp("2022-01-01", tz="UTC"),
        )
        for code, value, unit in (("00010", 15.0, "degC"), ("72137", 90.0, "ft^3/s"))
    )
    series = StationFile(data=frame).load()
    assert (readings(series, "temperature"), roles(series, "input")) == ([15, None, 15], [])


def test_bounds_and_a_span_in_a_yaml_file():
    write(hourly("NH4,cond", "0.1,400", "-0.2,20", "9,410", "0.3,420", spacing="12h"))
    told = """
        data: station.csv
        columns: {NH4: ammonium}
        bounds: {ammonium: [0, 5], conductivity: [50, null]}
        span: [2021-03-20 12:00, 2021-03-21]
    """
    series = StationFile(write(told, "site.yaml")).load()
    assert [variable.bounds for variable in series.variables] == [(50, inf), (0, 5)]
    assert readings(series, "ammonium") == [None, None, 0.3]
    assert readings(series, "conductivity") == [None, 410, 420]
    with pytest.raises(InputError, match="low number and a higher"):
        StationFile(write(told.replace("[0, 5]", "[5, 0]"), "site.yaml")).load()


@pytest.mark.parametrize("heading", ["Total", "", "Mean"])
def test_a_row_that_sums_up_a_table_is_no_sample(heading):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"ph": rng.normal(7, 1, 30), "lead": rng.random(30), "safe": [0.0, 1] * 15}
    )
    frame.loc[heading] = frame.mean() if heading == "Mean" else frame.sum()
    table = TableFile(write(frame.to_csv(index_label="sample")), label="safe").load()
    assert (len(table), table.classes) == (30, ("0", "1"))
    assert "line 32" in table.summary.notes[0]
