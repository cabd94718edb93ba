"""Rules that tell from a column's heading which variable it measures, and in what unit."""

import re
from dataclasses import dataclass
from functools import lru_cache

from wqbench import Variable
from wqbench_datasets.reading.words import NOTHING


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
    A variable that is `on_request` is read, but is no target or input until it is given a role.
    """

    variable: str
    stems: str
    short: str
    unless: str
    units: tuple[Unit, ...] = ()
    prefer: str = NOTHING
    avoid: str = NOTHING
    on_request: bool = False

    def matches(self, text: str) -> bool:
        named = re.search(rf"{self.stems}|\b{PREFIX}({self.short}){SUFFIX}\b", text)
        return bool(named) and not re.search(self.unless, text) and not re.search(NEVER, text)

    def unit(self, text: str) -> Unit | None:
        return next((unit for unit in self.units if re.search(unit.spelling, text)), None)

    def merit(self, text: str) -> tuple[bool, ...]:
        """The station's own first; then the preferred kind; then corrected, plain, and raw."""
        wanted = [(ELSEWHERE, False), (self.prefer, True), (self.avoid, False)]
        wanted += [(CORRECTED, True), (LESSER, False)]
        return tuple(bool(re.search(pattern, text)) == good for pattern, good in wanted)


PREFIX = "(water|surface|river|stream|sonde|mean|avg|raw|corr?|adj)*"
SUFFIX = (
    r"(water|mean|med|avg|min|max|raw|corr?|adj|conc|val(ue)?|tot(al)?"
    r"|mgl|ppm|[um]s(cm)?|[nf][tn]u|mm|\d)*"
)
CORRECTED = r"corr?(ected)?\b|adj(usted)?\b|\b(cal(ibrated)?|clean(ed)?|final|qa?qc|qcd?)\b"
LESSER = r"raw\b|uncorr|unadj|\borig|(min|max)(imum)?\b"
ELSEWHERE = r"\bupstream\b"
# A centred filter mixes later readings into each value.
HOLDS_THE_FUTURE = r"\btid(e|al|ally) ?filt|\b(godin|lanczos|doodson|detided|cent(er|r)ed)\b"
NEVER = (
    r"\b(std(?! units?)|sd|se|var|count|err(or)?|sn|id|mv|v|slope|offset|diff|delta|gain|code)\b"
    r"|std ?(dev|er)|stdev|deviation|variance|uncert|serial|volt|batt|numpts|threshold|forecast"
    rf"|predict|identifier|{HOLDS_THE_FUTURE}"
)
HOUSEKEEPING = (
    r"^(column \d+|unnamed \d+|index|no|nr|n|row|scan|ms|seconds|year|month|day|hour|minute|)$"
    r"|record|serial|batt|volt|pwr|power|wiper|signal|rssi|fault|status|elapsed|date|time"
    r"|\b(sn|bv|vbat|v)\b|dayof|^(week|season|historical|provisional)"
    # Coordinates
    r"|coord|gps|latit|longit|altit|^elev$|easting|northing|rechtswert|hochwert|经度|纬度"
    r"|\b(lat|lon|lng|long|utm\w*|epsg|huc\w*|zip)\b"
    # Codes and identifiers
    r"|imei|identifi|notation|codes?\b|\b(u?u?id|[fg]u?id|cd|codigo|codice|nummer|numero)\b"
    r"|(site|station|sensor|logger|device|sample|object|series) ?(id|no|nr|num|number)\b"
    r"|\w (no|nr|number|type)$|^(project|method|grade|approval( level)?)$|编号|序号|代码"
)
A_TEMPERATURE = r"temp(?!\w* ?(comp|corr))"
OF_THE_AIR = (
    r"\bair|air\b|airtemp|luft|lucht|ambient|atmos|outdoor|outside|aussen|exterie?u?r|dry ?bulb"
    r"|\b(a temp|ar|aria)\b|powietrz|vzduch|ilman|气温|気温|空气|воздух"
)
NOT_AIR_OR_WATER = (
    r"\b(p|int|case) temp|panel|intern|logger|enclosure|cabinet|board|soil|boden|suelo|dew"
    r"|wet ?bulb|baro|apparent|feels|chill|\b(cpu|box|pcb)\b"
)
TEMPERATURE_UNITS = (
    # A lone letter may name a sensor or a site, so it counts only without degrees.
    Unit(r"deg(rees?)? ?f\b|fahrenheit", "°C", 5 / 9, 32),
    Unit(r"deg(rees?)? ?c\b|celsius|\bc$", "°C"),
    Unit(r"(\b|temp|ture)f\b|\bof$", "°C", 5 / 9, 32),
    Unit(r"\bk\b|kelvin", "°C", 1, 273.15),
    Unit(r"(\b|temp|ture)c\b|\boc$", "°C"),
)
NITROGEN, NITRATE = 14.007, 62.004  # g/mol

RULES = (
    Rule(
        "conductivity",
        stems=r"conduct|conduti|conducib|kondukt|leitf|geleid(b|end)|\b([um]s cm|ds m)\b"
        r"|电导|[電伝]導|導電|электропров",
        short="(sp|spec|specific|nlf|act|elec)?cond?|(sp)?e?c25|ec|sc|spc|sct|lf|egv",
        unless=rf"{A_TEMPERATURE}|hydraulic|thermal|soil|\b(tds|psu|ppt|mg l|con \w+)\b",
        units=(
            Unit(r"\bus m\b|microsiemens per met", "µS/cm", 0.01),
            Unit(r"us ?(per )?cm|\bus\b|(cond|ec|ity|ance)us\b|umho|micro", "µS/cm"),
            Unit(r"\bms m\b|millisiemens per met", "µS/cm", 10),
            Unit(r"ms ?(per )?cm|\bms\b|(cond|ec)ms\b|mmho|milli|\bds m\b", "µS/cm", 1000),
            Unit(r"\bs m\b", "µS/cm", 10_000),
            Unit(r"\bs cm\b", "µS/cm"),  # the µ was lost in saving
        ),
        prefer=r"spec|\bsp|\b(sc|ct)\b|\b(ec?|k)?25(deg|c|\b)|comp",
        avoid="nlf|low range",
    ),
    Rule(
        "turbidity",
        stems=r"turbid|trubung|truebung|troebel|turbiedad|turbiez|turvac|torbid|\b[nf][tn]u\b"
        r"|浊度|濁度|мутност",
        short="turb|tby|turbi",
        unless=rf"{A_TEMPERATURE}|\b(rfu|mg l)\b",
        units=(Unit(r"(fnu|nfu)\b", "FNU"), Unit(r"ftu\b", "FTU"), Unit(r"ntu\b", "NTU")),
    ),
    Rule("ph", "^acidity$|zuurgraad|酸碱度", "p ?h(wert|field)?", f"{A_TEMPERATURE}|soil"),
    Rule(
        "temperature",
        stems=r"temperat|(wasser|water)temp|\bt[ew]? (deg ?)?[cf]\b|^(deg [cf]|celsius)$"
        r"|水温|水溫|温度|температур",
        short="w?temp(deg)?[cf]?|[wo]tmp|wt|tw|twater|tempw|sst|wtr ?temp",
        unless=rf"{OF_THE_AIR}|{NOT_AIR_OR_WATER}|\bmet temp|bulb",
        units=TEMPERATURE_UNITS,
        prefer=r"water|wasser|\bw|\b(eau|agua|acqua)\b|水|вод",
        avoid=r"\b(do|rdo|ph|cond|turb\w*|sensor|probe|potential)\b|\d ?m\b",
    ),
    Rule(
        "dissolved_oxygen",
        stems="oxygen|oxigen|sauerstoff|zuurstof|ossigeno|溶解?氧|溶存酸素|кислород",
        short="[orlh]?do|d o|(diss?|d)?o2|(diss?)?oxy?|doxy|od",
        unless=r"pct|percent|sat|local|demand|bedarf|pressure|torr|phase|mol|饱和|需氧"
        r"|\b(ug|ml|um|ppb|ar|dbo5?|dco|per$)\b|\bdo (rio|vento|solo|mar)\b",
        units=(Unit(r"mg ?(o2 )?l|ppm|milligram|\bg m3", "mg/L"),),
    ),
    Rule(
        "flow",
        stems=r"discharge|streamflow|flowrate|abfluss|durchfluss|caudal|vazao|portata|流量"
        r"|\bq (cfs|cms|m3|l s)",
        short="flow|debit|debiet|afvoer",
        unless=r"veloc|speed|dir|pump|cell|air|\b(m|ft|cm) s\b",
        units=(
            Unit("cfs|ft3|ft 3|cubic f", "ft³/s"),
            Unit("cms|m ?3 ?s|cumec|cubic m", "m³/s"),
            Unit(r"\bl s\b", "L/s"),
            Unit(r"\bml (d|day)\b|megalit", "ML/d"),
        ),
    ),
    Rule(
        "stage",
        stems=r"gau?ge ?h(eigh)?t|water ?level|wasserstand|waterstand|pegel|水位"
        r"|(hauteur|niveau) d eau|nivel d\w+ agua|^level( m| ft| cm| mm)?$",
        short="stage",
        unless=A_TEMPERATURE,
        units=(
            Unit(r"\b(ft|feet)\b", "ft"),
            Unit(r"\bcm\b", "cm"),
            Unit(r"\bmm\b", "mm"),
            Unit(r"\b(m|met(er|re)s?)\b", "m"),
        ),
    ),
    Rule(
        "rainfall",
        stems="rainfall|precip|niederschlag|neerslag|lluvia|pluie|chuva|pioggia|降水|雨量",
        short="rain|(tot)?prcp",
        unless=r"cum|rate|intens|durat|prob|type|daily|today|24 ?h|\b(mm|in) (h|hr|hour|min)\b",
        units=(
            Unit(r"mm\b|millim", "mm"),
            Unit(r"inch|\bin( tot(al)?)?$", "mm", 25.4),
            Unit(r"\bcm\b", "mm", 10),
        ),
    ),
    Rule(
        "salinity",
        stems=r"salinit|salinidad|salzgehalt|zoutgehalte|盐度|塩分",
        short="p?sal|salin",
        unless=r"\b(mg l|ppm|pct)\b",
        units=(Unit(r"psu|pp?t\b|ppth|pss|0 00|\bg (kg|l)\b", "psu"),),
        on_request=True,
    ),
    Rule(
        "nitrate",
        stems=r"nitraa?t|硝酸|硝态",
        short="no3n?",
        unless=r"load|flux|isotop|\b(kg|d15n|d18o)\b",
        units=(
            Unit(r"umol|\bum\b|micromol", "mg N/L", NITROGEN / 1000),
            Unit(r"\bug (n )?l\b", "mg N/L", 0.001),
            Unit(r"\bas ?no3\b|mg no3 l", "mg N/L", NITROGEN / NITRATE),
            Unit(r"\b(as ?)?n\b|no3n|mgn|nitrogen|氮", "mg N/L"),
            Unit("mg ?l|ppm", "mg/L"),
        ),
        on_request=True,
    ),
    Rule(
        "chlorophyll",
        stems=r"chlorophyl|ch?lorof[iy]l|叶绿素|クロロフィル",
        short="chl|chla|chlor a|cphl",
        unless=r"\bm2\b|(phyll?e?|chl) ?[bc]\b|ph[a]?eo",
        units=(
            Unit(r"ug ?l|microgram|mg m ?3|ppb", "µg/L"),
            Unit(r"mg ?l", "µg/L", 1000),
            Unit("rfu", "RFU"),
        ),
        avoid="rfu",
        on_request=True,
    ),
    Rule(
        "air_temperature",
        stems=rf"^(?=.*({OF_THE_AIR})).*(temp|温度|температур)|气温|気温",
        short="atemp|tair|t air|air t|airt[cf]?|t2m",
        unless=NOT_AIR_OR_WATER,
        units=(*TEMPERATURE_UNITS, Unit(r"airtf\b", "°C", 5 / 9, 32)),
        on_request=True,
    ),
    Rule(
        "radiation",
        stems=r"radiation|irradian|radiac|strahlung|straling|rayonnement|辐射|日射|solar ?rad",
        short="par|ppfd|srad|swrad|slrw|ghi",
        unless=r"long ?wave|\b(net|out\w*|up\w*|uv|diffuse|direct|terrestrial)\b",
        units=(
            Unit(r"\bkw m", "W/m²", 1000),
            Unit(r"\bw m|watt|slrw", "W/m²"),
            Unit(r"umol|\bue\b", "µmol/m²/s"),
            Unit("mmol m2", "mmol/m²"),
            Unit("mj m", "MJ/m²"),
        ),
        on_request=True,
    ),
    Rule(
        "wind_speed",
        stems=r"wind ?(sp|vel|gesch|snel)|(vitesse|velocidade?|velocita) \w+ vi?ento?|风速|風速",
        short="wind|wspd|ws(?= ms)",
        unless=r"dir|richtung|gust|chill|\b(deg|run)\b",
        units=(
            Unit(r"km ?h|kph|km per h", "m/s", 1 / 3.6),
            Unit(r"mph|mp h|miles", "m/s", 0.44704),
            Unit(r"knots?|\b(kn|kts?)\b", "m/s", 1852 / 3600),
            Unit(r"\bm ?s\b|met(er|re)s per s", "m/s"),
        ),
        on_request=True,
    ),
)
# Units that differ by a factor only: each one's size in the first of its kind.
SIZES = (
    {"m³/s": 1, "ft³/s": 0.028316846592, "l/s": 0.001, "ml/d": 1 / 86.4},
    {"m": 1, "ft": 0.3048, "cm": 0.01, "mm": 0.001},
    {"mg/l": 1, "g/l": 1000, "ug/l": 0.001, "ng/l": 1e-6},
)
OXYGEN_SIZES = {"mg/l": 1, "umol/l": 0.031998, "ml/l": 1.429}


@lru_cache(maxsize=2**12)
def recognise(text: str) -> Rule | None:
    return next((rule for rule in RULES if rule.matches(text)), None)


def conversion(unit: str, wanted: Variable) -> float | None:
    """The factor from a unit, as shown, to that of a variable. None if there is no such factor."""
    given, goal = (text.casefold().replace("μ", "u") for text in (unit, wanted.unit))
    kinds = (*SIZES, OXYGEN_SIZES) if wanted.name == "dissolved_oxygen" else SIZES
    factors = (kind[given] / kind[goal] for kind in kinds if given in kind and goal in kind)
    return 1 if given == goal else next(factors, None)
