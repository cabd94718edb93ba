"""Repeat the experiments of Ehmimed et al., and put the tables into docs/replication.md.

    python benchmarks/replicate_gh_mdn.py

It takes about three minutes on two cores. `synthetic-paper` is downloaded unless
WQBENCH_DATA_DIR has it. Only the figures named PAPER_ are copied from the paper.
"""

from functools import partial

import pandas as pd
from replication_page import p_value, publish, run

import wqbench

MODELS = ["lstm", "lstm-constvar", "hybrid-mdn", "gh-mdn"]
METRICS = {
    "mae": "MAE",
    "rmse": "RMSE",
    "crps_minmax": "CRPS",
    "picp_calibrated": "PICP",
    "mpiw_calibrated_minmax": "MPIW",
}
PAPER_TABLE_3 = {  # means of the METRICS for each of the MODELS
    "turbidity": [
        [2.3712, 13.4803],
        [2.3676, 13.5281, 0.0115, 0.9640, 0.0177],
        [1.9475, 13.5544, 0.0051, 0.9719, 0.0160],
        [1.9528, 13.5327, 0.0053, 0.9806, 0.0288],
    ],
    "ph": [
        [0.0150, 0.0185],
        [0.0155, 0.0192, 0.0076, 0.9144, 0.0463],
        [0.0132, 0.0165, 0.0060, 0.9577, 0.0431],
        [0.0129, 0.0162, 0.0067, 0.9883, 0.0591],
    ],
    "temperature": [
        [0.3187, 0.3867],
        [0.2881, 0.3508, 0.0106, 0.8725, 0.0494],
        [0.2285, 0.2857, 0.0070, 0.9386, 0.0425],
        [0.2302, 0.2863, 0.0071, 0.9830, 0.0549],
    ],
    "conductivity": [
        [8.5661, 19.9272],
        [8.8534, 20.3269, 0.0207, 0.9050, 0.0786],
        [6.5138, 19.3036, 0.0126, 0.9647, 0.0776],
        [6.5111, 19.1718, 0.0136, 0.9933, 0.1313],
    ],
    "dissolved_oxygen": [
        [0.2334, 0.2954],
        [0.2346, 0.2963, 0.0184, 0.9332, 0.1182],
        [0.2250, 0.2840, 0.0172, 0.9450, 0.1158],
        [0.2204, 0.2781, 0.0171, 0.9809, 0.1415],
    ],
}
PAPER_TABLE_4 = ["0.0138", "0.0101", "0.0036", "0.0032 to 0.0040", "<0.001", "400", ""]
PAPER_TABLE_7 = [
    [None, 104.45, 0.87],
    [0.0113, 117.76, 0.86],
    [0.0055, 475.2, 2.71],
    [0.0055, 539.62, 2.88],
]
PAPER_TABLE_8 = {"gh-mdn": "0.0053", "gh-mdn-e2e": "0.0055"}

on_their_river = partial(run, dataset="synthetic-paper", protocol="paper")


def over_folds(results: wqbench.Results, statistic: str) -> pd.DataFrame:
    scores = results.scores[results.scores["fold"] != "all"]
    return scores.pivot_table("value", ["target", "model"], "metric", aggfunc=statistic)


def pooled(results: wqbench.Results) -> pd.DataFrame:
    scores = results.scores[results.scores["fold"] == "all"]
    return scores.pivot_table("value", ["target", "model"], "metric")


def between(comparisons: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """The tests of a pair whose names are given in alphabetical order."""
    return comparisons[(comparisons["model_a"] == first) & (comparisons["model_b"] == second)]


def table_3(results: wqbench.Results) -> pd.DataFrame:
    means, spreads, rows = over_folds(results, "mean"), over_folds(results, "std"), {}
    for target, published in PAPER_TABLE_3.items():
        for model, theirs in zip([*MODELS, "persistence"], [*published, []], strict=True):
            row = rows[target, model] = {}
            for position, (metric, heading) in enumerate(METRICS.items()):
                ours, spread = (table.loc[(target, model), metric] for table in (means, spreads))
                if not pd.isna(ours):
                    cited = f" ({theirs[position]:.3g})" if position < len(theirs) else ""
                    row[heading] = f"{ours:#.3g} ± {spread:.2g}{cited}"
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["Target", "Model"])


def table_4() -> pd.DataFrame:
    results = on_their_river("lstm-constvar,gh-mdn", seeds=3)
    means = over_folds(results, "mean")["crps_minmax"].groupby("model").mean()
    tests = between(results.comparisons.query("target == 'all'"), "gh-mdn", "lstm-constvar")
    wilcoxon, serial = (
        tests.set_index("test").loc[name] for name in ("wilcoxon", "diebold-mariano")
    )
    record = results.record
    pairs = len(record["dataset"]["targets"]) * len(record["folds"]) * record["protocol"]["seeds"]
    ours = {
        "Mean CRPS, lstm-constvar": f"{means['lstm-constvar']:.4f}",
        "Mean CRPS, gh-mdn": f"{means['gh-mdn']:.4f}",
        "Mean improvement": f"{-wilcoxon['difference']:.4f}",
        "95% bootstrap interval": f"{-wilcoxon['ci_high']:.4f} to {-wilcoxon['ci_low']:.4f}",
        "Wilcoxon p": p_value(wilcoxon["p_value"]),
        "Pairs": str(pairs),
        "Diebold-Mariano p": p_value(serial["p_value"]),
    }
    return pd.DataFrame(
        {"Paper": PAPER_TABLE_4, "Here": ours.values()}, pd.Index(ours, name="Statistic")
    )


def table_5(results: wqbench.Results) -> pd.DataFrame:
    means, events = over_folds(results, "mean"), pooled(results)
    tests = between(results.comparisons, "gh-mdn", "hybrid-mdn").set_index("target")
    rows = {}
    for target, published in PAPER_TABLE_3.items():
        gate, none = (means.loc[target, model] for model in ("gh-mdn", "hybrid-mdn"))
        with_gate, without = (events.loc[target, model] for model in ("gh-mdn", "hybrid-mdn"))
        rows[target] = {
            "CRPS ratio (paper)": published[3][2] / published[2][2],
            "CRPS ratio": gate["crps_minmax"] / none["crps_minmax"],
            "p": p_value(tests.loc[target, "p_adjusted"]),
            "MPIW ratio (paper)": published[3][4] / published[2][4],
            "MPIW ratio": gate["mpiw_calibrated_minmax"] / none["mpiw_calibrated_minmax"],
            "Event CRPS ratio": with_gate["twcrps"] / without["twcrps"],
            "Storm coverage": f"{with_gate['picp_storm']:.1%} / {without['picp_storm']:.1%}",
            "Calm coverage": f"{with_gate['picp_calm']:.1%} / {without['picp_calm']:.1%}",
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("Target")


def tables_7_and_8() -> tuple[pd.DataFrame, pd.DataFrame]:
    results = on_their_river([*MODELS, "gh-mdn-e2e"], targets="turbidity")
    crps = over_folds(results, "mean").loc["turbidity", "crps_minmax"].map("{:.4f}".format)
    board = results.leaderboard.set_index("model")
    headings = ["CRPS (paper)", "Training, s (paper)", "Inference, s (paper)"]
    costs = pd.DataFrame(PAPER_TABLE_7, pd.Index(MODELS, name="Model"), headings)
    costs = costs.map("{:g}".format, na_action="ignore")
    costs.insert(1, "CRPS", crps.drop("lstm"))
    costs.insert(3, "Training, s", board["fit_seconds"].map("{:.2f}".format))
    costs.insert(5, "Inference, s", board["predict_seconds"])
    joint = pd.DataFrame({"CRPS (paper)": PAPER_TABLE_8}).assign(CRPS=crps)
    return costs, joint.rename_axis("Model")


def sensitivity() -> pd.DataFrame:
    sweep = "gh-mdn[residual_lr=[0.015,0.0075],percentile=[90,95]]"
    means = over_folds(on_their_river(sweep, targets="dissolved_oxygen"), "mean")
    rows = means.loc["dissolved_oxygen", ["crps_minmax", "picp_calibrated"]].drop("persistence")
    return rows.map("{:.4f}".format).rename(columns=METRICS).rename_axis("Model")


def main() -> None:
    results = on_their_river(MODELS)
    publish("table 3", table_3(results))
    publish("table 4", table_4())
    publish("table 5", table_5(results))
    for marker, table in zip(("table 7", "table 8"), tables_7_and_8(), strict=True):
        publish(marker, table)
    publish("sensitivity", sensitivity())


if __name__ == "__main__":
    main()
