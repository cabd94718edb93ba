"""Rules that tell from a column's heading which variable it measures, and in what unit."""

import re
import unicodedata
from dataclasses import dataclass, field


def words(heading: str) -> str:
    """Plain lower-case words, without serial numbers: `SpCond µS/cm` is `spcond us cm`."""
    text = re.sub(r"(?i)\([^()]*s/n[^()]*\)|\(\d{6,}\)", " ", heading).replace("º", "°")
    text = unicodedata.normalize("NFKD", text).casefold()
    text = text.replace("μ", "u").replace("°", " deg ").replace("%", " pct ")
    return " ".join(re.findall("[a-z0-9]+", re.sub("[\u0300-\u036f]", "", text)))


@dataclass(frozen=True)
class Unit:
    """A unit as headings spell it, and the exact conversion to the one that is `shown`."""

    spelling: str
    shown: str
    factor: float = 1
    zero: float = 0


@dataclass(frozen=True)
class Rule:
    """Patterns over a heading's `words`.

    `stems` may stand anywhere; `short` names must be a word, but for a usual prefix and suffix.
    `codes` are USGS parameter codes, each with the words that it stands for.
    """

    variable: str
    stems: str
    short: str
    unless: str
    codes: dict[str, str] = field(default_factory=dict)
    units: tuple[Unit, ...] = ()
    prefer: str = "$^"
    avoid: str = "$^"

    def matches(self, text: str) -> bool:
        named = re.search(rf"{self.stems}|\b{PREFIX}({self.short}){SUFFIX}\b", text)
        return bool(named) and not re.search(f"{self.unless}|{NEVER}", text)

    def unit(self, text: str) -> Unit | None:
        return next((unit for unit in self.units if re.search(unit.spelling, text)), None)

    def merit(self, text: str) -> tuple[bool, ...]:
        """The preferred kind first; then corrected, then plain, then raw or extreme."""
        wanted = [(self.prefer, True), (self.avoid, False), (CORRECTED, True), (LESSER, False)]
        return tuple(bool(re.search(pattern, text)) == good for pattern, good in wanted)


PREFIX = "(water|surface|river|stream|sonde|exo|ysi|mean|avg|raw|corr?|adj)*"
SUFFIX = (
    r"(water|mean|med|avg|min|max|raw|corr?|adj|conc|val(ue)?|tot(al)?"
    r"|mgl|ppm|[um]s(cm)?|[nf][tn]u|mm|\d)*"
)
CORRECTED = r"corr?(ected)?\b|adj(usted)?\b|\b(cal(ibrated)?|clean(ed)?|final|qa?qc|qcd?)\b"
LESSER = r"raw\b|uncorr|unadj|\borig|(min|max)(imum)?\b|\b0000[12]\b"
NEVER = (
    r"\b(std(?! units?)|sd|se|var|count|err(or)?|sn|id|mv|v|slope|offset|diff|delta|gain)\b"
    r"|std ?(dev|er)|stdev|deviation|variance|uncert|serial|volt|batt|numpts|threshold|forecast"
    r"|predict"
)
A_TEMPERATURE = r"temp(?!\w* ?(comp|corr))"
HOUSEKEEPING = (
    r"^(column \d+|unnamed \d+|index|no|nr|n|row|scan|ms|seconds|year|month|day|hour|minute|)$"
    r"|record|serial|batt|volt|pwr|power|wiper|signal|rssi|fault|status|elapsed|date|time|gps"
    r"|latit|longit|altit|imei|\b(id|sn|bv|vbat|lat|lon|v)\b"
)

RULES = (
    Rule(
        "conductivity",
        stems=r"conduct|conduti|leitf|geleid(b|end)|\b[um]s cm\b",
        short="(sp|spec|specific|nlf|act|elec)?cond?|(sp)?e?c25|ec|sc|spc|sct|lf|egv",
        unless=rf"{A_TEMPERATURE}|hydraulic|thermal|soil|\b(tds|psu|ppt|mg l|con \w+)\b",
        codes={"00095": "specific conductance us cm", "00094": "specific conductance us cm"},
        units=(
            Unit(r"\bus m\b|microsiemens per met", "µS/cm", 0.01),
            Unit(r"us ?(per )?cm|\bus\b|(cond|ec|ity|ance)us\b|umho|micro", "µS/cm"),
            Unit(r"\bms m\b|millisiemens per met", "µS/cm", 10),
            Unit(r"ms ?(per )?cm|\bms\b|(cond|ec)ms\b|mmho|milli|\bds m\b", "µS/cm", 1000),
            Unit(r"\bs m\b", "µS/cm", 10_000),
        ),
        prefer=r"spec|\bsp|\b(sc|ct)\b|\b(ec?|k)?25(deg|c|\b)|comp",
        avoid="nlf|low range",
    ),
    Rule(
        "turbidity",
        stems=r"turbid|trubung|truebung|troebel|turbiedad|turvac|torbid|\b[nf][tn]u\b",
        short="turb|tby|turbi",
        unless=rf"{A_TEMPERATURE}|\b(rfu|mg l)\b",
        codes=dict.fromkeys(("63680", "63682", "63684"), "turbidity fnu")
        | dict.fromkeys(("00076", "61028", "63675", "63676"), "turbidity ntu"),
        units=(Unit(r"fnu\b", "FNU"), Unit(r"ftu\b", "FTU"), Unit(r"ntu\b", "NTU")),
    ),
    Rule(
        "ph", "^acidity$|zuurgraad", "p ?h(wert|field)?", f"{A_TEMPERATURE}|soil", {"00400": "ph"}
    ),
    Rule(
        "temperature",
        stems=r"temperat|(wasser|water)temp|\bt[ew]? (deg ?)?[cf]\b|^(deg [cf]|celsius)$",
        short="w?temp(deg)?[cf]?|[wo]tmp|wt|tw|twater|tempw|sst|wtr ?temp",
        unless=r"\b(a|p|int|case|met) temp|\bair|air\b|airtemp|luft|lucht|panel|intern|logger"
        r"|enclosure|cabinet|board|ambient|soil|dew|bulb|baro|atmos|\b(ar|cpu|box|pcb)\b",
        codes={"00010": "water temperature deg c", "00011": "water temperature deg f"},
        units=(
            # A lone letter may name a sensor or a site, so it counts only without degrees.
            Unit(r"deg(rees?)? ?f\b|fahrenheit", "°C", 5 / 9, 32),
            Unit(r"deg(rees?)? ?c\b|celsius|\bc$", "°C"),
            Unit(r"(\b|temp|ture)f\b|\bof$", "°C", 5 / 9, 32),
            Unit(r"\bk\b|kelvin", "°C", 1, 273.15),
            Unit(r"(\b|temp|ture)c\b|\boc$", "°C"),
        ),
        prefer=r"water|wasser|\bw",
        avoid=r"\b(do|rdo|ph|cond|turb\w*|sensor|probe)\b",
    ),
    Rule(
        "dissolved_oxygen",
        stems="oxygen|oxigen|sauerstoff|zuurstof|ossigeno",
        short="[orlh]?do|d o|(diss?|d)?o2|(diss?)?oxy?|doxy|od",
        unless=r"pct|percent|sat|local|demand|pressure|torr|phase|mol|\b(ug|ml|um|ppb|ar|per$)\b",
        codes={"00300": "dissolved oxygen mg l"},
        units=(Unit(r"mg ?l|ppm|milligram|\bg m3", "mg/L"),),
    ),
    Rule(
        "flow",
        stems=r"discharge|streamflow|flowrate|abfluss|durchfluss|caudal|\bq (cfs|cms|m3|l s)",
        short="flow|debit|debiet",
        unless=r"veloc|speed|dir|pump|cell|air|\b(m|ft|cm) s\b",
        codes={"00060": "discharge cfs", "72137": "discharge cfs", "30208": "discharge cms"},
        units=(
            Unit("cfs|ft3|cubic f", "ft³/s"),
            Unit("cms|m3 ?s|cumec|cubic m", "m³/s"),
            Unit(r"\bl s\b", "L/s"),
        ),
    ),
    Rule(
        "stage",
        stems=r"gau?ge ?h(eigh)?t|water ?level|wasserstand|pegel|^level( m| ft| cm| mm)?$",
        short="stage",
        unless=A_TEMPERATURE,
        codes={"00065": "gage height ft", "30207": "gage height m"},
        units=(
            Unit(r"\b(ft|feet)\b", "ft"),
            Unit(r"\bcm\b", "cm"),
            Unit(r"\bmm\b", "mm"),
            Unit(r"\b(m|met(er|re)s?)\b", "m"),
        ),
    ),
    Rule(
        "rainfall",
        stems="rainfall|precip|niederschlag|neerslag|lluvia|pluie",
        short="rain|(tot)?prcp",
        unless=r"cum|rate|intens|durat|prob|type|daily|today|24 ?h|\b(mm|in) (h|hr|hour|min)\b",
        codes={"00045": "rainfall inches"},
        units=(
            Unit(r"mm\b|millim", "mm"),
            Unit(r"inch|\bin( tot(al)?)?$", "mm", 25.4),
            Unit(r"\bcm\b", "mm", 10),
        ),
    ),
)


def spell_out(heading: str) -> str:
    """A heading's words, with USGS parameter codes replaced by their meaning."""
    text = words(heading)
    # In 69928_00010_00003 the first number only identifies the series.
    text = re.sub(r"^\d+ (?=\d{5}\b)(?!0000\d)", "", text)
    for rule in RULES:
        for code, meaning in rule.codes.items():
            text = re.sub(rf"\b[px]?{code}\b", meaning, text)
    return text


def recognise(text: str) -> Rule | None:
    return next((rule for rule in RULES if rule.matches(text)), None)
