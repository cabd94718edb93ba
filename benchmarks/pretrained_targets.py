"""Hold gh-mdn-pretrained against its targets, from stored scores. Nothing is fitted.

    wqbench run --models gh-mdn-pretrained,gh-mdn-plus --protocol suite --out runs/known \\
        --dataset nerrs-gtmpc --dataset nerrs-gtmss --dataset nerrs-kachd --dataset nerrs-pdbby \\
        --known air_temperature=24h --known radiation=24h
    python benchmarks/pretrained_targets.py --known runs/known

Each option is a board or the folder of a run on several stations, or `COMMIT:BOARD` for a board as
it was committed. "Before" is gh-mdn-plus as it was before gh-mdn-pretrained was built. Ratios are
of CRPS: geometric means over targets and horizons, then over a group's stations, then over groups.
Times compare only if both were taken on one machine. An empty --sampled leaves Chronos-2 out.
"""

import argparse
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from wqbench_datasets.catalogue.datasets import dataset_class
from wqbench_datasets.catalogue.entries import read_catalogue

BEFORE, CHRONOS = "gh-mdn-plus", "chronos-2"
DEFAULTS = {
    "suite": "leaderboards/stations",
    "cold-start": "leaderboards/stations-cold-start",
    "sampled": "leaderboards/stations-sampled",
    "suite-before": "370366a:leaderboards/stations",
    "cold-start-before": "370366a:leaderboards/stations-cold-start",
    "known": None,
}
ENTRIES = {entry.id: entry for entry in read_catalogue()}
GROUPS = {name: entry.group for name, entry in ENTRIES.items()}


def table(place: str, file: str) -> pd.DataFrame:
    if Path(place).is_dir():
        return pd.read_csv(Path(place, file), dtype={"fold": str})
    shown = subprocess.check_output(["git", "show", f"{place}/{file}"])
    return pd.read_csv(io.BytesIO(shown), dtype={"fold": str})


def rows_of(rows: pd.DataFrame, model: str, place: str) -> pd.DataFrame:
    """A model's rows. Its parameters need not be given."""
    names = rows["model"] if "[" in model else rows["model"].str.partition("[")[0]
    if not (names == model).any():
        raise SystemExit(f"{place} has no model named {model}.")
    return rows[names == model]


def scores(place: str, model: str, metric: str = "crps") -> pd.DataFrame:
    """The `value` at each station, target and horizon, and the number `n` of its forecasts."""
    rows = rows_of(table(place, "scores.csv"), model, place)
    rows = rows[(rows["metric"] == metric) & (rows["fold"] == "all")]
    return rows.set_index(["dataset", "target", "horizon"])[["value", "n"]].dropna()


def crps_ratios(ours: pd.DataFrame, theirs: pd.DataFrame, some_stations: bool = False) -> pd.Series:
    """It stops unless both made the same forecasts, as a failed station would flatter a mean."""
    if some_stations:
        theirs = theirs.loc[ours.index.unique("dataset")]
    counts, their_counts = ours["n"].align(theirs["n"])
    if len(unlike := counts[counts != their_counts].index.unique("dataset")):
        raise SystemExit(f"The two were scored on different forecasts at {', '.join(unlike)}.")
    return ours["value"] / theirs["value"]


def seconds(place: str, model: str) -> pd.Series:
    """Of fit and prediction together, at each station."""
    file = "details/stations.csv" if Path(place, "run.json").is_file() else "models.csv"
    rows = rows_of(table(place, file), model, place).set_index("dataset")
    return rows["fit_seconds"] + rows["predict_seconds"]


def by_station(ratios: pd.Series) -> pd.Series:
    return np.exp(np.log(ratios).groupby("dataset").mean())


def overall(ratios: pd.Series) -> float:
    logs = np.log(by_station(ratios))
    return float(np.exp(logs.groupby(lambda name: GROUPS.get(name, name)).mean().mean()))


def time_ratio(ours: pd.Series, theirs: pd.Series) -> float:
    both = pd.concat([ours, theirs], axis=1).dropna().sum()
    return both.iloc[0] / both.iloc[1]


def has_radiation(station: str) -> bool:
    return "radiation" in dataset_class(ENTRIES[station])().load().names


def figures(places: dict[str, str | None], model: str):
    """Each measure with its value and its upper limit, if it has one."""
    suite, sampled, known = places["suite"], places["sampled"], places["known"]
    for name, limit in (("suite", 0.975), ("cold-start", 0.92)):
        ratios = crps_ratios(scores(places[name], model), scores(places[f"{name}-before"], BEFORE))
        yield f"{name}: over before", overall(ratios), limit
        for horizon, part in ratios.groupby("horizon"):
            yield f"{name}: over before at {horizon} h", overall(part), None
        worst = by_station(ratios).nlargest(1)
        yield f"{name}: worst, {worst.index[0]}", worst.iloc[0], 1.02 if name == "suite" else None

    before = seconds(places["suite-before"], BEFORE)
    yield "suite: time over before", time_ratio(seconds(suite, model), before), 1
    coverage = scores(suite, model, "picp_calibrated")["value"]
    yield (
        "suite: share of coverages outside 94 to 96%",
        1 - coverage.between(0.94, 0.96).mean(),
        0.1,
    )

    if sampled:
        ratios = crps_ratios(scores(sampled, model), scores(sampled, CHRONOS))
        yield f"sampled: over {CHRONOS}", overall(ratios), 0.9
        for horizon, part in ratios.groupby("horizon"):
            yield f"sampled: over {CHRONOS} at {horizon} h", overall(part), 1
        times = seconds(sampled, model), seconds(sampled, CHRONOS)
        yield f"sampled: time over {CHRONOS}", time_ratio(*times), 0.01

    if known:
        ratios = crps_ratios(scores(known, model), scores(suite, model), some_stations=True)
        ratios = ratios.loc[:, "temperature", 24]
        with_both = ratios[[has_radiation(station) for station in ratios.index]]
        yield "known ahead: temperature at 24 h, where there is radiation", overall(with_both), 0.8
        for station, ratio in ratios.items():
            yield f"known ahead: {station}", ratio, None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default="gh-mdn-pretrained")
    for name, default in DEFAULTS.items():
        parser.add_argument(f"--{name}", dest=name, default=default, metavar="FOLDER")
    places = vars(parser.parse_args())

    print("| Measure | Value | At most | Met |\n|---|--:|--:|---|")
    for measure, value, limit in figures(places, places.pop("model")):
        met = "" if limit is None else "yes" if value <= limit else "no"
        print(f"| {measure} | {value:.3f} | {limit or ''} | {met} |")


if __name__ == "__main__":
    main()
