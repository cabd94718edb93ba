"""Time zones, as far as a file or its user states them. Daylight saving is never assumed."""

import re
from collections.abc import Iterable
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from wqbench import Bools, Floats, InputError
from wqbench_datasets.stations.times.date_order import Times

HOURS_EAST = {
    **{"UTC": 0, "GMT": 0, "UT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "EAT": 3, "SAST": 2},
    **{"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9},
    **{"NST": -3.5, "NDT": -2.5, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5},
    **{"MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10},
    **{"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"SGT": 8, "HKT": 8, "PHT": 8, "WAT": 1, "BRT": -3, "MSK": 3},
}
OFFSET = re.compile(
    r"(?:^(?=[-+]|[\d:.]+$)|UTC|GMT) ?([-+]?)(\d\d?)(?::?([0-5]\d)(?::00)?|(\.\d+))?(?![\d:])"
)
# A heading that names both of a region's zones belongs to a clock that changes between them.
BOTH_ZONES = {
    **{"EST/EDT": "America/New_York", "CST/CDT": "America/Chicago", "MST/MDT": "America/Denver"},
    **{"PST/PDT": "America/Los_Angeles", "AKST/AKDT": "America/Anchorage"},
    **{"GMT/BST": "Europe/London", "CET/CEST": "Europe/Berlin", "MEZ/MESZ": "Europe/Berlin"},
    **{"EET/EEST": "Europe/Athens", "AEST/AEDT": "Australia/Sydney"},
    **{"AST/ADT": "America/Halifax", "NST/NDT": "America/St_Johns", "WET/WEST": "Europe/Lisbon"},
    **{"ACST/ACDT": "Australia/Adelaide", "NZST/NZDT": "Pacific/Auckland"},
    **{"GMT/IST": "Europe/Dublin", "UTC/BST": "Europe/London", "HST/HDT": "America/Adak"},
}
REGION = r"[A-Za-z]{2,}(?:/[A-Za-z][-+\w]*)+"
IN_FULL = {
    r"(?i)(?:china standard|beijing) time(?: \(CST\))?|北京时间": "UTC+8",
    r"(?i)indian? standard time": "UTC+5:30",
    r"(?i)temps universel(?: coordonné)?|^TU\b": "UTC",
    r"(?i)\b(e|c|m|p)(?:astern|entral|ountain|acific) time \(US (?:&|and) Canada\)": r"\1ST/\1DT",
    r"(?i)\b(?:coordinated )?universal (?:coordinated )?time|greenwich mean time": "UTC",
    r"(?i)\b(?=[ace])(?:(c)entral|(e)astern) (e)uropean (?:(s)ummer |standard )?time": r"\1\2\3\4T",
    r"(?i)\b(a)ustralian ([ecw])\w+ ([sd])(?:tandard|aylight) time": r"\1\2\3T",
    r"(?i)\b(?=atlantic|eastern|central|mountain|pacific)(\w)\w+ ([sd])(?:tandard|aylight) time": (
        r"\1\2T"
    ),
}
DENIED = r"(?i)\b(not?|never|without|kein\w*|nicht|ohne|sans|sin)\b.*"  # as in "PST, not PDT"
A_MOMENT = r"\b(19|20)\d\d\b|\d[/.]\d+[/.]\d|[A-Za-z)][\s:=]+\d\d?:\d\d"
HOUR = np.timedelta64(1, "h")


def fixed_offset(text: str) -> float | None:
    """The hours east of UTC that text like `EST`, `-05:00` or `Time, GMT-04:00` states."""
    text = text.upper().replace("−", "-").strip("()[] ")
    if (found := OFFSET.search(text)) and int(found[2]) <= 14:
        sign, hours, minutes, fraction = found.groups()
        return float(f"{sign}1") * (int(hours) + int(minutes or 0) / 60 + float(fraction or 0))
    words = re.findall("[A-Z]+", re.sub("TIME|DATE", " ", text))
    return next((HOURS_EAST[word] for word in words if word in HOURS_EAST), None)


def first_known(statements: Iterable[str]) -> str | None:
    """Of what a preamble says about its times. A line with a date tells when it was written."""
    for statement in statements:
        statement = re.sub(DENIED, "", abbreviated(statement))
        if not re.search(A_MOMENT, statement) and is_zone(statement):
            return statement
    return None


def abbreviated(text: str) -> str:
    """`Pacific Standard Time` is `PST`."""
    for name, abbreviation in IN_FULL.items():
        text = re.sub(name, abbreviation, text)
    return text


def is_zone(text: str) -> bool:
    return _region(text) is not None or fixed_offset(text) is not None


def offsets(times: Times, zones: pd.Categorical) -> Floats:
    """Each row's hours east of UTC, NaN where its zone is not given or not known."""
    zones = zones.remove_unused_categories()
    unknown = [zone for zone in zones.categories if not is_zone(zone)]
    if unknown and len(zones.categories) > 1:
        raise InputError(
            f"Some times are in the zone '{unknown[0]}', which wqbench does not know. "
            "Write it as an offset from UTC, such as +02:00."
        )
    for zone in zones.categories:
        if not _region(zone) and _names_two_offsets(zone):
            raise InputError(
                f"'{zone.strip()}' names two time zones. Give the region whose clock this is, as "
                "in --zone America/Halifax."
            )
    fixed = np.array([*map(fixed_offset, zones.categories), None], float)
    hours = fixed[zones.codes]
    for code, zone in enumerate(zones.categories):
        if region := _region(zone):
            hours[zones.codes == code] = _local_offsets(times[zones.codes == code], region)
    return hours


def offsets_at(instants: Times, zone: str) -> Floats:
    """The hours east of UTC that a zone has at these UTC times."""
    if not (region := _region(zone)):
        return np.full(len(instants), fixed_offset(zone), float)
    local = pd.DatetimeIndex(instants, tz="UTC").tz_convert(region).tz_localize(None)
    return (local.to_numpy() - instants) / HOUR


def _region(text: str) -> ZoneInfo | None:
    named = set(re.findall("[A-Z]+", text.upper()))
    both = [region for pair, region in BOTH_ZONES.items() if set(pair.split("/")) <= named]
    written = re.findall(REGION, text)
    for name in (*both, *written, *map(str.title, written)):
        try:
            return ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            continue
    return None


def _names_two_offsets(text: str) -> bool:
    named = {HOURS_EAST.get(word, 0) for word in re.findall("[A-Z]+", text.upper())} - {0}
    return len(named) > 1 or bool(re.search(r"[-+][\d:]+ ?/ ?(UTC|GMT)? ?[-+]\d", text))


def _local_offsets(times: Times, region: ZoneInfo) -> Floats:
    falling = times[0] > times[-1]
    summer = ~_second_pass(times[::-1])[::-1] if falling else ~_second_pass(times)
    local = pd.DatetimeIndex(times).tz_localize(region, ambiguous=summer, nonexistent="NaT")
    if local.hasnans:
        raise InputError(
            f"{pd.Timestamp(times[local.isna()][0])} does not exist in {region}, so this clock "
            "ignores daylight saving. Give its fixed offset instead, as in --zone UTC-05:00."
        )
    return (times - local.tz_convert(None).to_numpy()) / HOUR


def _second_pass(times: Times) -> Bools:
    """Rows that come after the clock was put back."""
    behind = np.maximum.accumulate(times)[:-1] - times[1:]
    just_behind = (behind >= 0 * HOUR) & (behind < HOUR)
    return pd.Index(times).duplicated() | np.append(False, just_behind)
