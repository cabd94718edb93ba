import pandas as pd
import pytest

import wqbench
from datasets.station_files import hourly, load, notes, readings
from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.stations.names import recognise

HEADINGS = {
    "temperature": "Temp.|WaterTemp, °C (LGR S/N: 1)|T (deg C)|Wtemp_Inst|X_00010_00003|Temp_C_Avg"
    "|Température de l'eau|Wassertemperatur|69928_00010|TempF|water_temperature|Temp(°C)"
    "|surfWaterTempMean|X_00010_00011|69928_00011|水温(℃)|Temperatura do rio|Температура воды",
    "conductivity": "SpCond µS/cm|SC|EC|electric conductivity|Conduct [uS/cm]|06_00095|SPC-uS/cm"
    "|Specific conductance at 25 °C|Leitfähigkeit|specificConductance|Sp Cond|EC25|C-mS/cm"
    "|电导率|Conducibilità|Conductivité à 25°C",
    "dissolved_oxygen": "DO|ODO mg/L|RDO Concentration (mg/L) (1162719)|DO_mgl|disolved oxygen"
    "|p00300|D.O. (ppm)|HDO mg/l|O2|DOmgL|X_00300_00011|溶解氧|Oxygène dissous|Ossigeno disciolto",
    "ph": "pH|pH (pH) (1112896)|pH (std units)|pH-Wert|00400|pH_units",
    "turbidity": "Turb|Turbidity+ NTU|07_63680|TurbMed|Trübung|FNU|浊度|63680_00011|Turbidez",
    "flow": "Discharge (cfs)|Q (m3/s)|00060|streamflow",
    "stage": "Gage height, feet|Water Level (m)|02_00065",
    "rainfall": "Rain_mm_Tot|totprcp|Precipitation (in)|00045",
    "salinity": "Sal psu|Salinity|Salinité|PSAL|盐度|01_00480",
    "nitrate": "NO3-N mg/L|Nitrates|X_99133_00011|Nitrat|硝酸盐氮",
    "chlorophyll": "Chl a|Chlorophyll RFU|Clorofila|叶绿素a",
    "air_temperature": "AirTemp|Air Temperature|atemp|Lufttemperatur|Température de l'air|气温(℃)"
    "|temperature_2m (°C)|Temperatura del aire|Temperatura do ar|T_air|AirTC_Avg|Outdoor Temp",
    "radiation": "Solar radiation|PAR|shortwave_radiation (W/m²)|Globalstrahlung",
    "wind_speed": "Wind speed|WSPD|wind_speed_10m (km/h)|Vitesse du vent|风速",
    None: "ODO % sat|DO_Pct|DO SAT|04_00301|Oxygen Partial Pressure (Torr)|pH mV|PTemp_C"
    "|batteryVoltage|Q ()|cumprcp|Phosphate|DOC|Condition|Temp_Std|BOD|X_00301_00011|temp_code"
    "|Panel_Temp|Flow velocity|Battery level|DO (µmol/L)|TDS mg/L|Second|Wind direction|化学需氧量"
    "|X_72137_00011|Discharge, tidally filtered|apparent_temperature|Sauerstoffsättigung",
}


@pytest.mark.parametrize("variable", HEADINGS)
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_usual_names_in_any_case(variable, case):
    names = map(case, HEADINGS[variable].split("|"))
    rules = {name: recognise(Dialects.of([name]).spell_out(name)) for name in names}
    assert [name for name, rule in rules.items() if (rule and rule.variable) != variable] == []


@pytest.mark.parametrize(
    ("heading", "given", "expected"),
    [
        ("SpCond (mS/cm)", 1.5, 1500),
        ("SPCOND ΜS/CM", 1.5, 1.5),
        ("EC_mScm", 1.5, 1500),
        ("Conductivity mS/m", 40, 400),
        ("Temp (°F)", 50, 10),
        ("temp_f", 50, 10),
        ("Temp oF", 50, 10),
        ("Temp Site F (°C)", 15, 15),
        ("Temp Site C (°F)", 50, 10),
        ("Temp_K_Creek (C)", 15, 15),
        ("EC (microsiemens per meter)", 4000, 40),
        ("01_00011", 50, 10),
        ("Rain (in)", 2, 50.8),
        ("Rain in the last hour", 2, 2),
    ],
)
def test_exact_conversions(heading, given, expected):
    assert load(hourly(heading, given, given)).values[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("heading", ["DO (%)", "DO"])
def test_percent_oxygen_is_not_oxygen(heading):
    assert "dissolved_oxygen" not in load(hourly(f"ph,{heading}", "7,95", "7,48")).names


def test_salinity_exposes_mislabelled_conductivity():
    series = load(hourly("SpCond uS/cm,Sal psu", "27.2,16.6", "28,17.1"))
    assert readings(series, "conductivity") == [27_200, 28_000]


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        *(("Cond", "SpCond"), ("ph", "ph_cor"), ("Turb_Raw", "Turb"), ("Temp_Max", "Temp_Avg")),
        *(("DO", "DO_mgL"), ("Cond_Avg uS/cm", "Ct_Avg uS/cm")),
    ],
)
def test_one_of_two_columns_is_chosen_and_named(worse, better):
    series = load(hourly(f"{worse},{better}", "5,7", "5,", "5,7"))
    assert readings(series, series.names[0]) == [7, None, 7]
    assert f"'{better}' is chosen over '{worse}'" in notes(series)
    assert series.variables[1].role == "other"


@pytest.mark.parametrize(
    ("header", "roles"),
    [
        ("ph,flow,nitrate", ["target", "input", "other"]),
        ("flow,nitrate,Battery V", ["input", "target", "other"]),
        ("flow,RECORD,Battery V", ["target", "other", "other"]),
    ],
)
def test_default_roles(header, roles):
    assert [v.role for v in load(hourly(header, "7,1,2", "8,2,3")).variables] == roles


def test_a_plain_temperature_wins_over_one_at_a_height_or_depth():
    frame = pd.DataFrame(
        {"Temp_2m": 30.0, "temp": 12.0}, pd.date_range("2024", periods=9, freq="h")
    )
    assert wqbench.inspect(frame).data.to_frame()["temperature"].mean() == 12
