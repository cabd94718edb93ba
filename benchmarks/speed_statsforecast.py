"""statsforecast's naive forecasts from every test origin, 24 steps ahead, as speed.py times them.

    python benchmarks/speed_statsforecast.py READINGS.csv ORIGINS

It has no climatology, so the historic average stands in. Nothing is scored.
"""

import sys

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import HistoricAverage, Naive, SeasonalNaive

HORIZON = 24

if __name__ == "__main__":
    readings = pd.read_csv(sys.argv[1], parse_dates=["time"]).rename(columns={"time": "ds"})
    models = [Naive(), SeasonalNaive(season_length=24), HistoricAverage()]
    StatsForecast(models, freq="h", n_jobs=-1).cross_validation(
        df=readings.melt("ds", var_name="unique_id", value_name="y"),
        h=HORIZON,
        n_windows=int(sys.argv[2]) - HORIZON + 1,  # it needs all 24 readings after an origin
        step_size=1,
        level=[95],
    )
