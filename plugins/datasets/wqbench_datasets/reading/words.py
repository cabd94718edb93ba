"""Headings as plain words, the form in which every pattern over them is written."""

import re
import unicodedata
from functools import lru_cache

NOTHING = "(?!)"  # a pattern that never matches


@lru_cache(maxsize=2**12)
def words(heading: str) -> str:
    """Lower case, without accents or serial numbers: `SpCond µS/cm` is `spcond us cm`."""
    text = re.sub(r"(?i)\([^()]*s/n[^()]*\)|\(\d{6,}\)", " ", heading).replace("º", "°")
    text = unicodedata.normalize("NFKD", text).casefold()
    text = text.replace("μ", "u").replace("°", " deg ").replace("%", " pct ")
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    return " ".join(re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", text))


def split_at_capitals(name: str) -> str:
    """`SampleID` is `Sample ID`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
