"""Compressed files, and the data frames that R saves."""

import gzip
import lzma
import struct
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
import rdata

from datasets.station_files import hourly, notes, readings
from wqbench import InputError
from wqbench_datasets.reading import files
from wqbench_datasets.reading.sources import read_sheet
from wqbench_datasets.stations.file import StationFile

EARLY = hourly("ph", 7, 8).encode()
LATE = hourly("ph", 9, start="2021-03-20 02:00").encode()
R_TEXT = "string[python]"  # the one kind of text that rdata writes
FRAME = pd.DataFrame(
    {
        "time": pd.array([f"2021-03-20 0{hour}:00" for hour in range(3)], R_TEXT),
        "ph": [7.5, np.nan, 8.25],
        "count": pd.array([1, None, 3], "Int32"),
        "site": pd.Categorical(["Rivière", None, "Rivière"], pd.Index(["Rivière"], object)),
        "remark": pd.array(["wiped", None, "µS"], R_TEXT),
    },
    pd.RangeIndex(1, 4),
)


def zipped(members):
    with ZipFile(content := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def saved(content, name="data.bin"):
    Path(name).write_bytes(content)
    return Path(name)


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, lambda x: zipped({"a.csv": x})])
def test_a_compressed_file_reads_like_a_plain_one(pack):
    assert readings(StationFile(saved(pack(EARLY))).load(), "ph") == [7, 8]


def test_a_zip_is_a_folder():
    members = {
        "data/1.csv": EARLY,
        "data/2.csv.gz": gzip.compress(LATE),
        "__MACOSX/data/._1.csv": b"\0\5\26\7",
        "methods.docx": zipped({"[Content_Types].xml": "<a/>"}),
        "readme.rtf": b"{\\rtf1 time,ph\n2021-03-20 03:00,1}",
    }
    series = StationFile(saved(zipped(members))).load()
    assert readings(series, "ph") == [7, 8, 9]
    assert "methods.docx holds no table" in notes(series)


def test_two_stations_archives_are_told_apart_though_their_members_share_a_name():
    mill = saved(zipped({"data.csv": EARLY}), "mill.zip")
    weir = saved(zipped({"data.csv": EARLY.replace(b"2021", b"2023")}), "weir.zip")
    stations = StationFile([mill, weir]).survey().stations
    assert stations == ("mill.zip/data.csv", "weir.zip/data.csv")


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda x: zipped({"a.csv": x}),
        lambda x: zipped({"a.csv": x[:6000], "b.csv": x[6000:]}),
        lambda x: zipped({"a.gz": gzip.compress(x[:6000]), "b.gz": gzip.compress(x[6000:])}),
        lambda x: zipped({"[Content_Types].xml": "", "xl/sheet.xml": x}),
    ],
)
def test_the_limit_is_on_what_an_archive_unpacks_to(pack, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to more than the limit of 10,000 bytes"):
        StationFile(saved(pack(EARLY + b"\n" * 11_000))).load()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(EARLY)[:-12], "Cannot open data.bin"),
        (zipped({"a.csv": EARLY})[:-30], "Cannot open data.bin"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(EARLY)))), "within archives"),
        (b"RDX3\nX\n\0\0\0\3\0\4", "as a file of R"),
    ],
    ids=["gz", "zip", "nested", "R"],
)
def test_an_unusable_archive_gets_a_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        StationFile(saved(content)).load()


@pytest.mark.parametrize("compression", ["gzip", "bzip2", "xz", None])
def test_an_r_data_frame_reads_as_it_was_written(compression):
    rdata.write_rds("one.rds", FRAME, compression=compression)
    rdata.write_rda("many.RData", {"version": 3, "river": FRAME}, compression=compression)
    for name in ("one.rds", "many.RData"):
        cells = read_sheet(Path(name)).cells
        assert cells.astype(object).fillna("NA").equals(FRAME.astype(object).fillna("NA"))


def r_object(kind, content, **attributes):
    """As R serialises it, after "R Internals", section 1.8."""
    if kind == "text":
        body = b"".join(struct.pack(">ii", 9, len(text)) + text.encode() for text in content)
    else:
        body = b"".join(content) if kind == "list" else np.array(content, ">f8").tobytes()
    flags = {"text": 16, "list": 19, "real": 14}[kind] | (1 << 9 if attributes else 0)
    tagged = (
        struct.pack(">iiii", 2 | 1 << 10, 1, 9, len(name)) + name.encode() + r_object("text", value)
        for name, value in attributes.items()
    )
    end = struct.pack(">i", 254) if attributes else b""
    return struct.pack(">ii", flags, len(content)) + body + b"".join(tagged) + end


@pytest.mark.parametrize(
    ("number", "attributes", "first"),
    [
        (1_611_144_000, {"class": ["POSIXct"], "tzone": ["EST"]}, "2021-01-20T07:00:00-05:00"),
        (1_611_144_000, {"class": ["POSIXct"], "tzone": [""]}, "2021-01-20T12:00:00+00:00"),
        (18_647, {"class": ["Date"]}, "2021-01-20T00:00:00"),
    ],
)
def test_rs_own_times(number, attributes, first):
    columns = [r_object("real", [number], **attributes), r_object("real", [7])]
    frame = r_object("list", columns, names=["when", "ph"], **{"class": ["data.frame"]})
    path = saved(b"X\n" + struct.pack(">iii", 2, 0x40000, 0x20300) + frame)
    assert StationFile(path).load().summary.first.isoformat() == first


def test_a_member_without_a_name_is_no_crash():
    with ZipFile("log.zip", "w") as archive:
        archive.writestr("X.csv", "time,ph")
    Path("log.zip").write_bytes(Path("log.zip").read_bytes().replace(b"X.csv", b"\0.csv"))
    with pytest.raises(InputError):
        StationFile(Path("log.zip")).load()
