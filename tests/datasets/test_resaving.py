"""However a clean file is saved again, it reads the same."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wqbench_datasets.reading import delimited
from wqbench_datasets.reading.numbers import to_numbers
from wqbench_datasets.stations.file import StationFile

TIMES = pd.date_range("2021-03-10", periods=120, freq="1h", name="Date Time")
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "pH": RNG.normal(7, 0.3, 120).round(3),
        "Temp °C": RNG.normal(1, 2, 120).round(2),
        "SpCond µS/cm": RNG.normal(1100, 200, 120).round(),
    },
    TIMES,
)
CLEAN.iloc[[0, 7], 0] = np.nan
TEXT = CLEAN.to_csv(lineterminator="\n")


def assert_same(data, **overrides):
    if isinstance(data, str | bytes):
        Path("saved.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        data = Path("saved.csv")
    series = StationFile(data, **overrides).load()
    assert series.names[:3] == ("ph", "temperature", "conductivity")
    assert list(series.times) == list(TIMES)
    np.testing.assert_allclose(series.values[:, :3], CLEAN)


def stamped(**columns):
    return CLEAN.assign(**columns)[[*columns, *CLEAN]].to_csv(index=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_encodings_and_line_ends(encoding, ending):
    assert_same(TEXT.replace("\n", ending).encode(encoding))


RESAVED = {
    "tabs": CLEAN.to_csv(sep="\t"),
    "pipes": CLEAN.to_csv(sep="|"),
    "decimal commas": CLEAN.to_csv(sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(decimal=","),
    "all quoted": CLEAN.to_csv(quoting=csv.QUOTE_ALL),
    "aligned": CLEAN.reset_index().to_string(index=False, col_space=22),
    "spaces": CLEAN.set_axis(["ph", "temp", "cond"], axis=1)
    .rename_axis("time")
    .to_csv(sep="\t", na_rep="NA")
    .replace("\t", " "),
    "thousands": CLEAN.map("{:,}".format).to_csv(),
    "European thousands": CLEAN.map("{:,g}".format)
    .to_csv(sep=";")
    .translate(str.maketrans(",.", ".,")),
    "upper case": TEXT.upper(),
    "title": "Mill Creek, 2021\nSite,MC1,Depth,0.5\nStart,2021-03-10 00:00\n\n" + TEXT,
    "comments": "# made by, a, logger, v2\n#" + TEXT + "# end of file\n",
    "empty rows": "\n\n" + TEXT.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "trailing separator": TEXT.replace("\n", ",\n").replace(",\n", "\n", 1),
    "padding": TEXT.replace(",", " , "),
    "footer": TEXT + "Mean,7.0,1.0,1100\nDate Time,Note\n2021-03-11 00:30,Wiped\n",
    "late text code": TEXT + "2021-03-14 23:00:00,NAN,Eqp,\n",
    "notes over two lines": CLEAN.assign(note='wiped,\n6" deep').to_csv(),
    "last line cut off": TEXT + "2021-03-14 23:00:00",
    "row numbers": CLEAN.reset_index().to_csv(),
    "newest first": CLEAN[::-1].to_csv(),
    "time last": CLEAN.assign(when=TIMES).to_csv(index=False),
    "units row": TEXT.replace("Temp °C,SpCond µS/cm\n", "Temp,SpCond\n,,[°C],[µS/cm]\n"),
    "units in cells": CLEAN.assign(**{"Temp °C": CLEAN["Temp °C"].map("{} °C".format)}).to_csv(),
    "wrapped header": TEXT.replace("Temp °C", '"Temp\n°C"'),
    "long": CLEAN.reset_index().melt("Date Time", var_name="Parameter").to_csv(index=False),
    "one reading a row": pd.concat([CLEAN[[name]] for name in CLEAN]).sort_index().to_csv(),
}


@pytest.mark.parametrize("name", RESAVED)
def test_layouts(name, monkeypatch):
    assert_same(RESAVED[name])
    # Large files take a quicker route, a block at a time.
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 1000)
    assert_same(RESAVED[name])


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%dT%H:%M+05:30", "%Y/%m/%d %H:%M EST", "%y-%m-%d %H:%M"),
        *("%m/%d/%y %I:%M:%S %p", "%d.%m.%Y %H.%M", "%d-%b-%y %H:%M", "%d%b%Y:%H:%M:%S"),
        *("%B %d, %Y %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"),
        *("%Y%m%d%H%M", "%Y%m%d%H", "%Y%m%dT%H%M%S", "%H:%M %d/%m/%Y", "%d/%m/%Y %Hh%M"),
        *("%Y-%m-%d %H", "%Y-%m-%d_%H-%M-%S", "%m/%d/%Y, %I %p"),
    ],
)
def test_date_spellings(spelling):
    assert_same(CLEAN.to_csv(date_format=spelling))


SECONDS = (TIMES - pd.Timestamp(0)).total_seconds()
DAYS = TIMES.strftime("%d/%m/%Y")
CLOCKS = {
    "date and time": {"Date": DAYS, "Time": TIMES.strftime("%I:%M %p")},
    "time and date": {"Uhrzeit": TIMES.strftime("%H:%M"), "Datum": DAYS},
    "date once a day": {"Date": DAYS.where(TIMES.hour == 0), "Time": TIMES.strftime("%H:%M")},
    "HHMM": {"Date": TIMES.strftime("%Y%m%d"), "Time": 100 * TIMES.hour},
    "dotted clock": {"Date": DAYS, "Time": TIMES.strftime("%H.%M")},
    "ISO date and time": {"Date": TIMES.strftime("%F"), "Time": TIMES.strftime("%T")},
    "hour": {"Date": DAYS, "Hour": TIMES.hour},
    "date beside stamp": {"Date": DAYS, "Stamp": TIMES},
    "parts": {"Year": 2021, "Month": 3, "Day": TIMES.day, "Hour": TIMES.hour, "Minute": 0},
    "day of year": {"year": 2021, "doy": TIMES.day_of_year, "time": 100 * TIMES.hour},
    "Unix seconds": {"timestamp": SECONDS.astype(int)},
    "Unix milliseconds": {"time": 1000 * SECONDS.astype(int)},
    "spreadsheet days": {"Date": (25_569 + SECONDS / 86_400).round(6)},
    "24:00": {"time": [f"{t - pd.Timedelta('1h'):%F} {t.hour or 24}:00" for t in TIMES]},
    "bare midnight": {"time": TIMES.strftime("%m/%d/%Y %H:%M").str.removesuffix(" 00:00")},
}


@pytest.mark.parametrize("name", CLOCKS)
@pytest.mark.parametrize("large", [0, 10**9])
def test_time_columns(name, large, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE_BYTES", large)
    assert_same(stamped(**CLOCKS[name]))


def test_frames_parquet_and_workbooks():
    assert_same(CLEAN)
    assert_same(CLEAN.reset_index().astype(str))
    assert_same(CLEAN.tz_localize("Africa/Nairobi").astype("Float64"))
    CLEAN.astype("float32").to_parquet("saved.parquet")
    assert_same(Path("saved.parquet"))
    with pd.ExcelWriter("saved.xlsx") as book:
        pd.DataFrame({"About": ["Mill Creek"]}).to_excel(book, sheet_name="About", index=False)
        CLEAN[:50].to_excel(book, sheet_name="First", startrow=3, startcol=1)
        CLEAN[50:].to_excel(book, sheet_name="Second")
    assert_same(Path("saved.xlsx"))


def test_a_folder_of_overlapping_downloads_with_different_clocks():
    Path("logger").mkdir()
    Path("logger/README.txt").write_text("Sonde 4, by the bridge.")
    CLEAN[:70].rename_axis("Date Time, GMT-05:00").to_csv("logger/b.csv")
    summer = CLEAN[60:].shift(freq="1h").rename(columns=str.lower)
    summer.rename_axis("Date Time, GMT-04:00").to_csv("logger/a.csv", sep=";", decimal=",")
    assert_same(Path("logger"))


def test_a_yaml_file_overrides_each_guess_and_options_override_it():
    frame = CLEAN.set_axis(["a", "b", "c"], axis=1).assign(site="007", sent="2030-01-01")
    frame = frame.assign(b=frame["b"] * 1.8 + 32, taken=TIMES.strftime("%j of %Y at %H"))
    Path("site").mkdir()
    pd.concat([frame, frame.assign(site="008", a=1)]).to_csv("site/odd.csv", index=False)
    Path("site/odd.yaml").write_text(
        "data: odd.csv\nstation: 008\ntime-column: taken\ndate_format: '%j of %Y at %H'\n"
        "zone: -05:00\ncolumns: {a: ph, b: temperature F}\nroles: {temperature: input}"
    )
    options = {"station": "007", "columns": {"C": "conductivity"}}
    assert_same(Path("site/odd.yaml"), **options)
    series = StationFile(Path("site/odd.yaml"), **options).load()
    assert [variable.role for variable in series.variables] == ["target", "input", "target"]
    assert series.summary.first.isoformat() == "2021-03-10T00:00:00-05:00"


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
@pytest.mark.parametrize("decimals", [0, 1, 3, 4])
def test_numbers_of_any_size_keep_their_value_under_any_marks(marks, decimals):
    values = (RNG.choice([-1, 1], 300) * 10 ** RNG.uniform(-3, 7, 300)).round(decimals)
    cells = [f"{v:,.{decimals}f}".translate(str.maketrans(",.", marks)) for v in values]
    np.testing.assert_array_equal(to_numbers(pd.Series(cells)).values, values)
