"""The simple and the classical forecasters that a new method has to beat."""

from wqbench import Spec

SPECS = [
    Spec(
        "persistence",
        f"{__name__}.naive:Persistence",
        "The last reading, with the spread of its past errors",
    ),
    Spec(
        "seasonal-naive",
        f"{__name__}.naive:SeasonalNaive",
        "The reading a day earlier, with the spread of its past errors",
    ),
    Spec(
        "climatology",
        f"{__name__}.climatology:Climatology",
        "Past readings at the same time of day and of year",
    ),
    Spec(
        "ar-garch",
        f"{__name__}.ar_garch:ArGarch",
        "Autoregression with daily harmonics and GARCH errors",
    ),
    Spec("xgboost", f"{__name__}.boosting:Boosting", "Gradient-boosted quantile regression"),
]
