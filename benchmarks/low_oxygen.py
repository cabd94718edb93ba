"""Score the chance that oxygen falls below 5 mg/L within 24 hours, on the development stations.

    python benchmarks/low_oxygen.py [--models NAME,NAME]

Every station of `stations-dev` with such a spell in its test spans takes part, under the suite
protocol. Each hour of the window is forecast, as `wqbench forecast` does, so that the chance can be
set beside what the hours alone would give. 4 and 6 mg/L show how much rests on the threshold.

The default forecaster was pretrained on these stations, so `gh-mdn-plus`, which was not, runs too.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

from wqbench.api.forecasting.models import DEFAULT
from wqbench.data.collection import collect
from wqbench.execution.fitting import Fitter, Stage
from wqbench.execution.store import Store
from wqbench.plugins.discovery import discover
from wqbench.plugins.entries import choose
from wqbench.plugins.registry import Registry
from wqbench.protocols.options import Options
from wqbench.tasks.forecasting.alert_scores import NEAR
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.trial import BacktestCases, ForecastTrial
from wqbench.tasks.making import make_task

OXYGEN, LOW, LIMITS = "dissolved_oxygen", 5, (4, 5, 6)
OPTIONS = Options(targets=OXYGEN, below={OXYGEN: LOW}, within="24h", horizons="1-24")
REFERENCE = "persistence"
WAYS = ["as given", "minimum alone", "likeliest hour", "independent hours"]
STATED = (20, 50, 80)
GAIN_WANTED = 0.15


def stations_with_spells(registry: Registry) -> Iterator[tuple[str, list[ForecastTrial]]]:
    for member in collect("stations-dev", Options(), registry).members:
        series = member.open().load()
        if OXYGEN in series.names:
            trials = make_task(series, "suite", OPTIONS).trials
            if any((trial.truth()[:, -1, -1] < LOW).any() for trial in trials):
                yield member.name, trials


def cases_of(trial: ForecastTrial, name: str, registry: Registry) -> BacktestCases:
    [entry] = choose(name, registry, "forecasting")
    model = Fitter(trial.training, Store()).fit(Stage.plan(entry.model, registry, "forecasting"))
    return trial.cases(trial.predict(model, 0).prediction)


def chances_of(cases: BacktestCases, limit: float) -> pd.DataFrame:
    """A row for each scored window, with its outcome and its chance in each of the `WAYS`."""
    alert, lowest = Alert(OXYGEN, "below", limit), cases.truth[:, -1, -1]
    plain = cases.calibrated.probability(cases.thresholds(alert))
    hours = plain[:, :, 0]
    ways = cases.chances(alert)[:, -1, -1], plain[:, -1, -1], hours.max(1), 1 - (1 - hours).prod(1)
    weeks = cases.trial.series.times_at(cases.trial.test_origins).to_period("W")
    table = pd.DataFrame(dict(zip(WAYS, ways, strict=True)))
    return table.assign(happened=lowest < limit, limit=limit, week=weeks)[~np.isnan(lowest)]


def brier(windows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    errors = windows[WAYS].sub(windows["happened"].astype(float), axis=0) ** 2
    return errors.groupby([windows[key] for key in keys]).mean()


def reliability(windows: pd.DataFrame) -> pd.DataFrame:
    """Forecasts of one week share their weather, so the standard error is taken over weeks."""
    rows = {}
    for stated in STATED:
        near = windows[(100 * windows["as given"] - stated).abs() <= NEAR]
        share = near["happened"].mean()
        weekly = (near["happened"] - share).groupby([near["station"], near["week"]]).sum()
        error = np.sqrt((weekly**2).sum()) / max(1, len(near))
        rows[stated] = {"came true": 100 * share, "standard error": 100 * error, "n": len(near)}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("said")


def report_scores(windows: pd.DataFrame) -> None:
    low = windows[windows["limit"] == LOW]
    print(f"Brier score below {LOW}\n{brier(low, 'station', 'model').round(4).to_string()}\n")
    print(f"Pooled\n{brier(windows, 'limit', 'model').round(4).to_string()}")


def report_model(windows: pd.DataFrame, model: str) -> None:
    own = windows[windows["model"] == model]
    came_true = {limit: reliability(rows) for limit, rows in own.groupby("limit")}
    by_limit = pd.concat(came_true | {"all": reliability(own)}, names=["limit"])
    print(f"\nReliability of {model}, %\n{by_limit.round(1).to_string()}\n")

    scores = brier(windows[windows["limit"] == LOW], "model")
    score = scores.loc[model, "as given"]
    for rival, theirs, wanted in [
        (REFERENCE, scores.loc[REFERENCE, "as given"], GAIN_WANTED),
        (f"{REFERENCE} at its best", scores.loc[REFERENCE].min(), GAIN_WANTED),
        ("its likeliest hour", scores.loc[model, "likeliest hour"], 0),
        ("its hours taken as independent", scores.loc[model, "independent hours"], 0),
    ]:
        gain = 1 - score / theirs
        print(f"{outcome(gain > wanted)}: {gain:.1%} below {rival}, for over {wanted:.0%}")
    for stated, share in came_true[LOW]["came true"].items():
        print(f"{outcome(abs(share - stated) <= NEAR)}: near {stated}% came true {share:.1f}%")


def outcome(met: bool) -> str:
    return "met" if met else "MISSED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--models", default=f"{DEFAULT},gh-mdn-plus")
    models, registry = parser.parse_args().models.split(","), discover()

    found = []
    for station, trials in stations_with_spells(registry):
        for name in dict.fromkeys([REFERENCE, *models]):
            for trial in trials:
                cases = cases_of(trial, name, registry)
                found += [chances_of(cases, x).assign(station=station, model=name) for x in LIMITS]
    windows = pd.concat(found, ignore_index=True)
    report_scores(windows)
    for model in models:
        report_model(windows, model)


if __name__ == "__main__":
    main()
