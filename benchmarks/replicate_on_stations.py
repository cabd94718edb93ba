"""Put what the suite's published board says of GH-MDN into docs/replication.md.

    python benchmarks/replicate_on_stations.py

It trains only `persistence`. The stations are downloaded unless WQBENCH_DATA_DIR has them.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from replication_page import p_value, publish

import wqbench

BOARD = Path(__file__).parents[1] / "leaderboards" / "stations"
QUESTIONS = {
    "Does the gate help?": ("gh-mdn", "hybrid-mdn"),
    "Does the mixture beat a constant variance?": ("hybrid-mdn", "lstm-constvar"),
    "Does GH-MDN beat boosting?": ("gh-mdn", "xgboost"),
    "Does it without its gate?": ("hybrid-mdn", "xgboost"),
    "Does `gh-mdn-plus`?": ("gh-mdn-plus", "xgboost"),
}


def answer(results: wqbench.Results, model: str, rival: str) -> dict[str, object]:
    tests = results.comparisons.query("target == 'all'").set_index(["model_a", "model_b"])
    test = tests.loc[min(model, rival), max(model, rival)]
    logs = test[["difference", "ci_low_adjusted", "ci_high_adjusted"]].to_numpy(float)
    ratio, *ends = np.exp(logs if model < rival else -logs)
    stations = results.details["stations"].set_index(["model", "group", "dataset"]).sort_index()
    wins = stations.loc[model, "skill"] > stations.loc[rival, "skill"]
    events = (1 - stations.loc[model, "event_skill"]) / (1 - stations.loc[rival, "event_skill"])
    return {
        "Models": f"`{model}` over `{rival}`",
        "CRPS ratio": ratio,
        "95% interval": f"{min(ends):.3f} to {max(ends):.3f}",
        "p": p_value(test["p_adjusted"]),
        "Stations won": f"{wins.sum()} of {len(wins)}",
        "Event CRPS ratio": np.exp(np.log(events).groupby("group").mean().mean()),
    }


def main() -> None:
    results = wqbench.run("persistence", "stations", against=BOARD)
    if results.missing_stations:
        raise SystemExit(f"Stations are missing: {results.missing_stations}")
    rows = {question: answer(results, *pair) for question, pair in QUESTIONS.items()}
    publish("stations", pd.DataFrame.from_dict(rows, "index").rename_axis("Question"))


if __name__ == "__main__":
    main()
