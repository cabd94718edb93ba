"""The dialects. Several can apply to one file; where they differ, the earlier entry wins."""

from wqbench_datasets.reading.dialects.entry import Declaration, Dialect, Elapsed, Flag

USGS_CODES = {
    "00010": "water temperature deg c",
    "00011": "water temperature deg f",
    "00094|00095": "specific conductance us cm",
    "00300": "dissolved oxygen mg l",
    "00400": "ph",
    "63680|63682|63684": "turbidity fnu",
    "00076|61028|63675|63676": "turbidity ntu",
    "00480|90860": "salinity psu",
    "99133|99137": "nitrate mg l as n",
    "32316|32318|62361": "chlorophyll ug l",
    "32315": "chlorophyll rfu",
    "00060": "discharge cfs",
    "30208": "discharge cms",
    "72137|72138|72139": "tidally filtered",
    "00065": "gage height ft",
    "30207": "gage height m",
    "00045": "rainfall inches",
    "00020": "air temperature deg c",
    "00021": "air temperature deg f",
    "00035": "wind speed mph",
    "62608": "solar radiation w m2",
}
USGS_CODE = "|".join(USGS_CODES)

DIALECTS = (
    Dialect(
        name="Water Quality Portal",
        headings=("characteristicname|result characteristic", "result ?measure(value)?"),
        # Each pattern has the older layout's heading, then that of WQX 3.0.
        columns={
            "date": "activity ?startdate",
            "time": "activitystarttime time|activity starttime",
            "zone": "activitystarttime timezonecode|activity starttimezone",
            "station": "monitoringlocationidentifier|location identifier",
            "parameter": "characteristicname|result characteristic",
            "value": "resultmeasurevalue|result measure",
            "unit": "resultmeasure measureunitcode|result measureunit",
            "series": "statisticalbasecode|(result|dataquality) statisticalbase(code)?",
            "fraction": "resultsamplefractiontext|result samplefraction",
        },
        flags=(
            Flag("^activity ?typecode$", rejects=".*(blank|spike|reference).*"),
            Flag("^activity ?media(name)?$", rejects="sediment|soil|.*tissue"),
            Flag("^result measurestatusidentifier$"),
            Flag(
                "^(result )?resultdetectioncondition(text)?$",
                censors="not detected|.*(above|below).*",
            ),
        ),
    ),
    Dialect(
        name="USGS",
        headings=(
            rf".*\b[px]?({USGS_CODE})\b.*|.* cd|.*qualifiers?|parameter code|(usgs ?)?pcode",
        ),
        description=r"\d+[sdn]",
        numeric_name=r"00\d{3}|6368\d",
        columns={"series": "statistic( id| code)?|stat cd|time series id"},
        code_digits=5,
        # A heading is [series] parameter [statistic], and 00011 can be either of the last two.
        meanings={
            rf"(^[px] ?(.* )?\d{{5}}|\d \d{{5}}|^0\d{{4}}|\b({USGS_CODE})) 00011\b": r"\1",
            r"\b00001\b": "max",
            r"\b00002\b": "min",
            r"\b00009\b": "deviation",
            rf"^[1-9]\d* (?=({USGS_CODE})\b)": "",
            **{rf"\b[px]?({codes})\b": meaning for codes, meaning in USGS_CODES.items()},
        },
        flags=(
            Flag(
                r" cd$|\bqualifiers?$",
                rejects=r"(?!.*\b(e|estimated)\b).*(\b(eqp|equip|mnt|maint|ice)\b|\*\*\*).*",
                censors=".*(less|greater) ?than.*",
            ),
        ),
    ),
    Dialect(
        name="NERRS",
        headings=("f (a?temp|sp ?cond|sal|do mgl|do pct|ph|turb|totprcp|wspd)",),
        meanings={
            "^sp ?cond$": "spcond ms cm",
            "^sal$": "salinity psu",
            "^chlfluor$": "chlorophyll ug l",
            "^atemp$": "air temperature deg c",
            "^wspd$": "wind speed m s",
            "^totpar$": "radiation mmol m2",
        },
        flags=(Flag("^f ", rejects=r"<-\d+>.*"),),
    ),
    Dialect(
        name="Environment Agency hydrology",
        headings=("measure", "date(time)?|time", "value"),
        series_name=r"https?://.*/(?P<station>[\da-f]{8}-[-\da-f]{27}[^-]*|[^-]+)-(?P<parameter>.+)",
        flags=(Flag("^quality$", rejects="missing"),),
    ),
    Dialect(
        name="Environment Agency water quality archive",
        headings=("determinand label", "result"),
        columns={
            "station": "sample samplingpoint notation",
            "parameter": "determinand label",
            "unit": "determinand unit label",
        },
        meanings={"^o diss ": "oxygen "},
        flags=(Flag("^resultqualifier notation$"),),
    ),
    Dialect(
        name="Hub'Eau",
        headings=("libelle parametre|grandeur hydro( elab)?", "resultat( obs)?( elab)?"),
        columns={
            "date": "date (mesure temp|prelevement|obs|obs elab)",
            "time": "heure (mesure temp|prelevement)",
            "station": "code station",
            "parameter": "libelle parametre|grandeur hydro( elab)?",
            "value": "resultat( obs)?( elab)?",
            "unit": "symbole unite",
            "fraction": "libelle fraction",
        },
        meanings={"^h$": "stage mm", "^q(mn?j)?$": "discharge l s"},
        flags=(
            Flag("^code qualification$", rejects="2"),
            Flag("^libelle qualification$", rejects="incorrecte?"),
            Flag("^code remarque$", rejects="0", censors="2|3|7|10"),
        ),
    ),
    Dialect(
        name="Hydstra",
        headings=(r"(.* )?(?<!water )qual(ity)?( ?code)?( \d+)?",),
        columns={"parameter": "varname|variable name"},
        # Codes over 150 mark placeholders. Other systems use 192 and 200 for sound readings.
        flags=(
            Flag(
                r"\b(?<!water )qual(ity)?( ?code)?$", rejects=r"(?!150|192|200)(1[5-9]\d|2[0-5]\d)"
            ),
        ),
    ),
    Dialect(
        name="NDBC",
        headings=("yy(yy)?", "mm", "dd", "hh", "[owa]tmp|wspd|wvht|o2ppm|clcon|srad1"),
        meanings={
            "^atmp$": "air temperature",
            "^wspd$": "wind speed",
            "^clcon$": "chlorophyll",
            "^srad1$": "radiation",
        },
        # A field is filled with nines, so 99 is a reading in those that have room for more.
        fills={"pres|bar|.*rad1?": (9999,), "m?wd(ir)?|gdr|o2 pct": (999,), ".*": (99, 999)},
    ),
    Dialect(
        name="California DWR",
        headings=("qaqc flag id",),
        meanings={"^fluorescence$": "chlorophyll"},
        flags=(Flag("^qaqc flag id$", rejects="x|a|m"),),  # bad, added as filler, missing
    ),
    Dialect(
        name="Open-Meteo",
        preamble=r"\butc_offset_seconds\b",
        headings=("temperature 2m( .*)?",),
        unless=r"temp\w* (?!(2|80|120|180)m)[\d ]+m\b.*",  # a chain of sensors down a lake
        stated={"zone": r"timezone_abbreviation\n.*\t(.+)"},
        meanings={r"^temperature (?=\d+m)": "air temperature "},
    ),
    Dialect(
        name="Hydrolab",
        preamble=r"hydrolab|minisonde|datasonde|^log file( name)? :",
        flags=(Flag(" flag$", rejects="#"),),  # out of the sensor's range
    ),
    Dialect(
        name="Sea-Bird",
        preamble=r"^\* sea-bird|^# nquan =",
        declaration=Declaration(r"^# name \d+ = (?P<name>.+)", end=r"^\*END\*.*\n"),
        stated={"start": r"^# start_time = (\w+ +\d+ \d+ [\d:]+)"},
        elapsed=(
            Elapsed("time[kq] .*", 1, since="2000-01-01"),
            Elapsed("time[ny] .*", 1, since="1970-01-01"),
            Elapsed(r"time(j|jv2|scp) .*", 86_400, since="eve"),
            Elapsed("times .*", 1, since="start"),
            Elapsed("timem .*", 60, since="start"),
            Elapsed("timeh .*", 3600, since="start"),
        ),
        flags=(Flag(r"^flag( 0.*)?$", rejects=r"-9\.990?e-29"),),
        fills={".*": (-9.99e-29,)},
    ),
    Dialect(
        name="Diver",
        preamble=r"^data file for datalogger|^\[logger settings\]",
        declaration=Declaration(
            r"^\[channel \d+\]\s+identification *=(?P<name>.+)(\n.*= *[-\d.,]+ +(?P<unit>.+))?",
            end=r"^\[data\] *\n *\d+ *\n(?= *\d[^;\n]* [^;\n]* \S+ *$)",
            undeclared=("Date/time",),
        ),
        stated={"zone": r"^\s*instrument number\s*=\s*(utc.*)"},
    ),
    Dialect(
        name="Campbell TOA5",
        preamble="^TOA5\t",
        description="smp|avg|tot|min|max|std|wvc",
        stated={"station": r"^TOA5\t([^\t\n]+)"},
    ),
    Dialect(name="QARTOD", flags=(Flag(r"\bqartod.*|\bqc agg.*|^qc |qc( flags?)?$", "[49]"),)),
    Dialect(name="NEON", flags=(Flag(" ?(final ?)?qf$", rejects="1"),)),
    Dialect(name="EPA ContDataQC", flags=(Flag("^flag ", rejects="f"),)),
    Dialect(
        name="any file",
        description="[-=_:]{2,}",
        meanings={r"\b(ysi|exo)(?=[a-z]{2})": "sonde "},  # its maker or model, as in ysitemp
        stated={
            "zone": r"^\W*(?:time[ _]?zone|tz|(?:time|utc|gmt)[ _]offset|zeit(?:zone|bezug|basis)"
            r"|fuseau(?: horaire)?|(?:zona|huso|fuso) (?:hor[aá]ri[ao]|orario)|tijdzone|时区)"
            r"\b[\s:=：]*(.+)"
            r"|\b(?:time ?stamps?|times?|dates?|zeit(?:en|angaben)|heures?|horas?|tijden)"
            r"(?: (?:values|are|is|all|shown|given|listed|logged|\w+[dst]ed|sind|sont|están))*"
            r"(?: (?:in|as|en|em|are)|\s*[:=(]) *\t?((?:(?-i:[A-Z])|utc|gmt)(?:[^\n.,;]|\.\d)*)",
            "station": r"^\W*(?:site|station|location|messstellen?|estaci[oó]n|站点|断面)"
            r"[-_ ]?(?:name|id|no|nr|number|code|名称)?\.? *[:=：\t]\s*([^\t\n]+)",
            "title": r"^\W*(?:plot |site |station )?title *[:=\t]\s*([^\t\n]+)",
            "parameter": r"^\W*(?:param[eè]t(?:er|re)|par[aá]metro|variable|messgr\w+e)"
            r"[ _]?(?:type)?[ _]?(?:name)? *[:=\t]\s*([^\t\n]+)",
            "unit": r"^\W*(?:(?:ts_)?units?[ _]?(?:symbol|name)?|einheit|unité|unidade?|eenheid)"
            r" *[:=\t]\s*([^\t\n]+)",
            "fill": r"^\W*(?:(?:missing|no[ _]?data|fill)[ _]?(?:data|values?)?(?: code)?"
            r"|fehlwerte?)(?: are| is)?[\s:=]+([-+]?\d+(?:\.\d+)?)\s*$",
        },
        columns={
            "zone": r"(tz|zone|(\w*start\w* )?(time )?time ?zone|(utc|gmt|tz|time) ?offset)"
            r" ?(cd|code|name)?|zeitzone",
            "station": r"(monitoring ?|sampl(e|ing) ?|(code|codigo|nom|nombre|nome) (de )?(la )?)?"
            r"(site|station|location|stat|estacion|estacao|stazione|messstelle|standort|locatie"
            r"|meetpunt) ?(no|nr|id|code|name|number|nummer|identifier|identificatie)?|imei"
            r"|(monitoring|sampl(e|ing)) ?point ?(id|code|name)?"
            r"|(gau?ge|well|buoy) ?(no|id|code|name|number)"
            r"|(站点|断面|测站|监测点)(名称|编号|代码)?|(地点|観測所)名?",
            "parameter": r"(param(eter|etre|etro)?|parm|variable|characteristic|determinand|analyte"
            r"|measure(ment)?|sensor|messgrosse) ?(name|code|cd|label|type|parametre)?"
            r"|(usgs ?)?pcode|(监测)?(项目|指标)",
            "value": r"(result|data|mess)? ?(measure)? ?(value|result|reading|va|observation|wert"
            r"|waarde|valeur|valore?|resulta(t|do)|value valeur)|(监测|数)值"
            r"|mean|average|mittelwert",
            "unit": r".*(units?|uom|einheit|eenheid|unite|unidade?|unita|单位)"
            r"( of measure(ment)?| ?code| ?name| label| \d+)?",
            "series": "statistic( id| code)?|time series id",
        },
        flags=(
            Flag(
                r"^(f|flag|qc|qf|qual(ity)?) (?!index)|statusidentifier$| cd$"
                r"|\b(qual|qualifiers?|(?<!water )quality( code)?|qa|qaqc|grade|status)$"
            ),
            Flag(r"^(f|flag) | ?flags?( ?id)?$", rejects=r"-[1-5]|<-\d+>.*"),
        ),
    ),
)
