"""Damaged files and garbled `name[key=value]` must give a result or an InputError, and soon.

cd tests && python -m datasets.fuzzing --minutes 10

Each case follows from its seed alone, so `--first SEED --cases 1` repeats one.
"""

import argparse
import gzip
import random
import re
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from io import BytesIO, StringIO
from pathlib import Path
from textwrap import dedent
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import rdata

from datasets.dialect_samples import SAMPLES
from wqbench import InputError
from wqbench.core.notation import parse, split
from wqbench.plugins.parameters import build
from wqbench_datasets.stations.file import StationFile
from wqbench_datasets.tables.file import TableFile

HOURS = pd.date_range("2021-07-14 10:00", periods=40, freq="1h")
ROWS = {
    "time,site,ph,Temp (F),safe": "%F %R,A,7.%H,5%d,yes\n%F %R,B,6.%H,4%d,no",
    "Date;Time;EC;EC unit;Sal psu": "%d.%m.%Y;%H:%M;4%H,5;mS/cm;3%d",
    "year,month,day,hour,DO,DO flag": "%Y,%m,%d,%H,8.%H,ok",
    "epoch,Time (EST/EDT),VALUE,QUALITY": "16262%d%H0,%m/%d/%Y %I:%M %p,%H,2",
    "date,parameter,value,unit": "%FT%RZ,flow,%H,cfs\n%FT%R+01:00,Turbidity,<%d,NTU",
}
TEXTS = [
    *(dedent(sample.text).lstrip("\n") for sample in SAMPLES.values()),
    *("\n".join([header, *HOURS.strftime(row)]) for header, row in ROWS.items()),
]
CELLS = (
    *("", " ", "NA", "nan", "inf", "-1e400", "1e308", "9" * 25, "-9999", "0", "1,234", "<", "#"),
    *("24:00", "99:99", "0000-00-00", "9999-12-31 23:59", "0001-01-01", "1/2/3", "2000-01-01"),
    *("2021-11-07 01:30", "2021-03-14 02:30", "UTC+99", "EST/EDT", "../x", "Europe/Nowhere", "Z"),
    *("time", "value", "unit", "parameter", "station", "year", "day", "flag", "pH", "00011"),
    *("%", "mS/cm", "5 mg/L", "5 µg/L", "(", "[", "\\", "*", '"', "\0", "水温", "٣", "²", "Total"),
    *("\n", "\r", ",", ";", "\t", "=", "x" * 3000, "1" * 3000, "1 " * 1500),
)
OPTIONS = {
    "zone": ("EST", "America/New_York", "-5", "/", "+99"),
    "station": ("A", "a,b", ",", "1", "mill"),
    "time_column": ("time", "Date,Time", "value", ",", "year"),
    "date_format": ("%d/%m/%Y", "%", "%Y%Y", "%j", "%s %z"),
    "step": ("1d", "15min", "0", "x"),
    "columns": ({"value": "ph"}, {"time": "flow"}, {"ph": " "}, {"value": "nitrate mg/l"}),
    "roles": ({"ph": "input"}, {"value": "target"}),
    "bounds": ({"ph": (None, 7)}, {"conductivity": (1, 1)}),
    "span": (("2021-07-14", "2021-07-15"), ("1", "9999-12-31"), ("2021-07-14 11:00", "3000-01")),
}
YAML = (
    "data: 1.csv\nzone: EST\ncolumns: {value: ph}\nbounds: {ph: [0, 9]}\nspan: [2021-01-01, 2022]"
)
NOTATION = (
    *("net", "[", "]", "=", ",", "size=", "rate=", "day=", "kind=", "names=", "any=", "path="),
    *("1", "-1", "0.5", "1e999", ".nan", "9" * 5000, "2021-13-45", "2021-07-14", "1:2:3", "0x"),
    *("!!int ", "!!bool ", "!!python/name:os ", "!!timestamp ", "&a ", "*a", "{", "}", ": ", "? "),
    *("'", '"', "\\", "\0", "\n", " ", "-", "é", "\ud800", "<<: ", "[" * 1000, "]" * 1000),
)


@dataclass
class Plugin:
    size: int = 1
    rate: float = 0.1
    day: date | None = None
    kind: Literal["a", "b"] = "a"
    names: tuple[str, ...] = ()
    path: Path | None = None
    any: object = None


def damaged(text: str, rng: random.Random) -> str:
    for _ in range(rng.choice([0, 1, 1, 2, 3, 8])):
        pieces = re.split(rng.choice(["(\n)", "([,;\t\n]| +)", r"(\W)"]), text)
        here, there = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        here = here % 25 if rng.random() < 0.3 else here  # the header matters most
        match rng.randrange(6):
            case 0 | 1:
                pieces[here] = rng.choice(CELLS)
            case 2:
                pieces[here], pieces[there] = pieces[there], pieces[here]
            case 3:
                pieces[here] = rng.choice(re.split("[,;\t\n]", rng.choice(TEXTS)))
            case 4:
                pieces[here : here + rng.choice([1, 2, 5, 1000])] = []
            case 5:
                other = rng.choice(CELLS[:-3])
                pieces = [other if piece == pieces[here] else piece for piece in pieces]
        text = "".join(pieces)[:100_000]
    return text


@cache
def binary_files() -> list[bytes]:
    frame = pd.read_csv(StringIO(TEXTS[-len(ROWS)])).set_axis(pd.RangeIndex(1, 2 * len(HOURS) + 1))
    plain = frame.astype(dict.fromkeys(["time", "site", "safe"], "string[python]"))
    with tempfile.TemporaryDirectory() as folder:
        rdata.write_rda(Path(folder, "a"), {"river": plain}, compression=None)
        frame.to_parquet(Path(folder, "b"))
        frame.head(10).to_excel(Path(folder, "c.xlsx"))
        with ZipFile(archive := BytesIO(), "w", ZIP_DEFLATED) as members:
            members.writestr("a.csv", TEXTS[0])
        saved = [path.read_bytes() for path in sorted(Path(folder).iterdir())]
    return [*saved, archive.getvalue(), gzip.compress(TEXTS[0].encode(), mtime=0)]


def read_a_damaged_file(rng: random.Random, folder: Path) -> None:
    path, chance = folder / "1.csv", rng.random()
    text = rng.choice(TEXTS)
    encoding = rng.choice(["utf-8", "utf-8", "utf-16", "cp1252"])
    path.write_bytes(damaged(text, rng).encode(encoding, "replace"))
    if chance < 0.15:
        content = bytearray(rng.choice(binary_files()))
        for _ in range(rng.choice([1, 2, 5])):
            content[rng.randrange(len(content))] = rng.choice([0, 127, 255, rng.randrange(256)])
        path.write_bytes(content)
    elif chance < 0.35:
        name = rng.choice(["2.csv", "mill_ph_2021.csv", "turbidity.csv", "04024000.csv"])
        other = rng.choice([text, text.replace("2021", "2023"), rng.choice(TEXTS)])
        (folder / name).write_text(damaged(other, rng), "utf-8")
        path = folder
    elif chance < 0.4:
        path = folder / "site.yaml"
        path.write_text(damaged(YAML, rng), "utf-8")
    if rng.random() < 0.1:
        TableFile(path, label=rng.choice(["safe", "site", "unit", "quality"])).load()
    else:
        options = {key: rng.choice(OPTIONS[key]) for key in OPTIONS if rng.random() < 0.04}
        StationFile(path, **options).load()


def parse_garbled_notation(rng: random.Random) -> None:
    for _ in range(20):
        inside = "".join(rng.choices(NOTATION, k=rng.randrange(4)))
        text = rng.choice([inside, f"net[{rng.choice(NOTATION[4:11])}{inside}]"])
        with suppress(InputError):
            for choice in (row for part in split(text) for row in parse(part).sweep()):
                build(Plugin, choice.name, choice.settings)


def run_case(seed: int) -> Literal["read", "refused"]:
    rng = random.Random(seed)
    parse_garbled_notation(rng)
    with tempfile.TemporaryDirectory() as folder:
        try:
            read_a_damaged_file(rng, Path(folder))
        except InputError:
            return "refused"
    return "read"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=10**9)
    given = parser.parse_args()
    outcomes: Counter[str] = Counter()
    slowest, end = (0.0, 0), time.monotonic() + 60 * given.minutes
    for seed in range(given.first, given.first + given.cases):
        if time.monotonic() > end:
            break
        start = time.process_time()
        try:
            outcomes[run_case(seed)] += 1
        except Exception:
            outcomes["crashed"] += 1
            print(f"Seed {seed}: {traceback.format_exc()}", flush=True)
        slowest = max(slowest, (time.process_time() - start, seed))
    print(f"{dict(outcomes)} in {time.process_time():.0f} CPU seconds.")
    print(f"The slowest case took {slowest[0]:.1f} of them (seed {slowest[1]}).")
    raise SystemExit(outcomes["crashed"] > 0)


if __name__ == "__main__":
    main()
