"""Layouts in the style of further vendors and agencies, each with 15 °C and 450 µS/cm."""

import numpy as np
import pandas as pd
import pytest

from datasets.station_files import load

TIMES = pd.date_range("2021-07-14 10:30", periods=30, freq="1h")

# The lines above the rows, a row as a time format, and the lines below.
LAYOUTS = {
    "units in the preamble": (
        "Serial_number:\n204\nTEMPERATURE\nUNIT: °F\nCONDUCTIVITY\nUNIT: mS/cm\n"
        "Date,Time,ms,TEMPERATURE,CONDUCTIVITY",
        "%Y/%m/%d,%I:%M:%S %p,0,59,0.45",
        "",
    ),
    "spacer columns and a footer with a time": (
        '"Log File : x"\n\n"Date","Time","","Temp","","SpCond",""\n'
        '"M/D/YYYY","HH:MM:SS","","°C","","mS/cm",""\n',
        '%m/%d/%Y,%H:%M:%S,"",15,"",0.45,"*"',
        '"Recovery finished at 7/20/2021 10:00"',
    ),
    "one name for two units": (
        "Date Time,Temp,SpCond,pH,pH\nM/D/Y HH:MM:SS,C,uS,,mV",
        "%m/%d/%y %H:%M:%S,15,450,7.2,-30.1",
        "",
    ),
    "aligned, with a rule": (
        "=====\n  Date     Time  Temp SpCond\n m/d/y hh:mm:ss     C  mS/cm\n------------------",
        "%m/%d/%y %H:%M:%S 15.00  0.450",
        "",
    ),
    "time in parts": (
        "#YY  MM DD hh mm  OTMP  COND\n#yr  mo dy hr mn  degC mS/cm",
        "%Y %m %d %H %M  15.0  0.45",
        "",
    ),
    "ports above the names": (
        "z6-1,Port 1,Port 1\n# Records: 30,HYDROS,HYDROS\n"
        "Timestamps, °C Water Temperature, mS/cm EC",
        "%m/%d/%Y %I:%M:%S %p,15,0.45",
        "",
    ),
    "names over two rows": (
        "Date,Time,Water,Specific\n,,Temperature,Conductance\n,,Grad Celsius,millisiemens",
        "%Y-%m-%d,%H:%M,15,0.45",
        "",
    ),
    "a grade beside each value": (
        "Time,4100,,4100,\nDate,EC (uS/cm),,Water Temp (C),\n,Point,Qual,Point,Qual",
        "%H:%M:%S %d/%m/%Y,450,130,15,130",
        "",
    ),
    "a row for each parameter": (
        "monitoring_location_id,parameter_code,time,value,unit_of_measure",
        "USGS-1,00010,%F %T+00:00,15,degC\nUSGS-1,00095,%F %T+00:00,450,uS/cm",
        "",
    ),
    "units with exponents": (
        "time,sea_water_temperature,sea_water_electrical_conductivity\nUTC,degree_Celsius,mS.cm-1",
        "%FT%TZ,15,0.45",
        "",
    ),
    "settings and a closing line": (
        "DATE : 20/07/2021\n[Data]\n30\nDate/time;Temperature[°C];2:Spec.cond.[mS/cm]",
        "%Y/%m/%d %H:%M:%S;15,000;0,450",
        "END OF DATA FILE",
    ),
}


def text_of(name):
    above, row, below = LAYOUTS[name]
    return "\n".join([above, *TIMES.strftime(row), below])


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_preamble_a_header_and_rows_simply_work(name):
    series = load(text_of(name))
    assert list(series.times) == list(TIMES.ceil("h"))
    np.testing.assert_allclose(
        series.select(["temperature", "conductivity"]).values, [[15, 450]] * 30
    )
