import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scoringrules as sr

import wqbench
from toys import Last, pooled, river, series
from wqbench import InputError
from wqbench.reports.verdict import verdict

MODELS = ["climatology", "seasonal-naive", Last]


def run(models=Last, data=None, **options):
    return wqbench.run(models, data or series(), **{"jobs": 0, "folds": 2} | options)


def test_scores_and_skill_follow_their_definitions():
    frame, results = river(2000), run(data=series(length=2000), horizons="1,6", folds=5)
    for (target, horizon), row in pooled(results, "crps", "Last").iterrows():
        origins = frame[target].iloc[2000 - 5 * (2000 // 6) - 1 : -1]
        truth = frame[target].shift(-horizon)[origins.index].dropna()
        assert row["value"] == pytest.approx(sr.crps_normal(truth, origins[truth.index], 1).mean())
        assert row["n"] == len(truth)
    ratios = (
        pooled(results, "crps", "Last")["value"] / pooled(results, "crps", "persistence")["value"]
    )
    skill = results.leaderboard.set_index("model").loc["Last"]
    assert skill["skill"] == pytest.approx(1 - ratios.mean())
    assert skill["skill_low"] < skill["skill"] < skill["skill_high"]
    [overall] = results.comparisons.query("target == 'all'").itertuples()
    assert (overall.model_a, overall.difference) == ("Last", pytest.approx(-skill["skill"]))


def test_scores_depend_on_neither_worker_count_nor_model_order(monkeypatch, tmp_path):
    outputs = []
    for jobs, order in [(0, 1), (1, -1), (2, 1)]:
        monkeypatch.setenv("WQBENCH_CACHE_DIR", str(tmp_path / f"cache-{jobs}"))
        models = ["climatology", "lstm-constvar", Last][::order]
        results = run(models, jobs=jobs, protocol="quick", targets="turbidity")
        outputs.append([results.scores.to_csv(), results.comparisons.to_csv()])
    assert "lstm-constvar" in outputs[0][0]
    assert outputs[0] == outputs[1] == outputs[2]


def test_a_repeated_run_reuses_every_job():
    first, second = run(MODELS), run(MODELS)
    assert {job["status"] for job in first.record["jobs"]} == {"done"}
    assert {job["status"] for job in second.record["jobs"]} == {"cached"}
    pd.testing.assert_frame_equal(first.scores, second.scores)
    assert first.default_folder == second.default_folder != run(MODELS, seed=1).default_folder


def test_the_output_files_keep_their_contract():
    run(MODELS, out="out")
    scores, comparisons = (pd.read_csv(f"out/{name}.csv") for name in ("scores", "comparisons"))
    assert ",".join(scores) == "dataset,model,target,horizon,fold,metric,value,n"
    assert set(scores["fold"]) == {"0", "1", "all"}
    assert {"crps", "mae", "rmse", "picp", "mpiw", "picp_calibrated"} <= set(scores["metric"])
    assert ",".join(comparisons) == (
        "model_a,model_b,test,difference,ci_low,ci_high,p_value,p_adjusted,target,horizon,"
        "ci_low_adjusted,ci_high_adjusted"
    )
    assert len(comparisons) == 6 * (1 + 2 * 3)
    record = json.loads(Path("out/run.json").read_text())
    assert record["format_version"] == 2
    assert record["command"].startswith("wqbench run --models climatology,seasonal-naive,Last")
    assert record["command"].endswith("Put names or paths for Last, Series.")


def test_an_option_that_changes_nothing_is_not_reported_as_a_change():
    assert run(folds=5, horizons="1,6,24", stride=7).record["protocol_changes"] == {"stride": 7}


def test_the_recorded_protocol_holds_steps_as_numbers():
    assert run(horizons="1,6h").record["protocol"]["forecasting"]["horizons"] == [1, "6h"]


class Diverges(Last):
    def centre(self, history, origins):
        return 1e200 * super().centre(history, origins)


@pytest.mark.filterwarnings("error")
def test_a_model_that_diverges_fails_and_the_verdict_claims_no_win_over_it():
    results = run(["seasonal-naive", Diverges], series(length=3000), horizons=12)
    assert results.leaderboard["note"].iloc[-1].startswith("It diverged")
    assert "beats every other ranked model" in verdict(results)


def test_the_verdict_does_not_round_its_level():
    Path("strict.yaml").write_text("significance: 0.001")
    results = run("seasonal-naive", series(length=3000), horizons=12, protocol="strict.yaml")
    assert "(99.9% interval" in verdict(results)


def test_an_edited_protocol_file_gets_a_folder_of_its_own():
    folders = set()
    for level in (0.05, 0.01):
        Path("mine.yaml").write_text(f"significance: {level}")
        folders.add(run(protocol="mine.yaml").default_folder)
    assert len(folders) == 2


def test_a_full_disk_leaves_one_whole_run_and_no_page_of_another(monkeypatch):
    def content():
        return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}

    def save_until(name):
        def full(path, *args, opened=Path.open, **keywords):
            if name in path.name and "wb" in args:
                raise OSError(28, "No space left on device")
            return opened(path, *args, **keywords)

        with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
            patch.setattr(Path, "open", full)
            later.save("out")

    run(out="out")
    earlier, later = content(), run(horizons=2)
    save_until("run.json")
    assert content() == earlier
    save_until("report.html")
    assert wqbench.Results.load("out").record["id"] == later.record["id"]
    assert not Path("out/report.html").exists()


def test_a_stuck_sensor_is_left_out_of_the_skill_with_a_note():
    stuck = wqbench.Series.from_frame(river().assign(dissolved_oxygen=8.0))
    results, alone = run(data=stuck), run(data=stuck, targets="turbidity")
    np.testing.assert_allclose(results.leaderboard["skill"], alone.leaderboard["skill"])
    assert "dissolved_oxygen is left out" in results.record["notes"][0]
    nothing = run(data=stuck, targets="dissolved_oxygen", out="out")
    assert nothing.leaderboard["rank"].isna().all()


@dataclass
class Noisy(Last):
    def fit(self, past):
        super().fit(past)
        self.sd = np.random.default_rng(past.seed).uniform(0.5, 2)


def test_seeds_are_averaged():
    each = [pooled(run(Noisy, seed=seed), "crps", "Noisy")["value"] for seed in (0, 1)]
    assert not np.allclose(*each)
    np.testing.assert_allclose(pooled(run(Noisy, seeds=2), "crps", "Noisy")["value"], sum(each) / 2)


def test_a_list_of_values_expands_to_a_grid_of_rows():
    Path("idea.py").write_text(
        "from dataclasses import dataclass\nfrom toys import Last\n"
        "@dataclass\nclass Idea(Last):\n    flavour: str = 'a'\n"
    )
    rows = set(run("idea.py:Idea[sd=[1,2],flavour=[x,007]]", horizons=1).leaderboard["model"])
    assert rows == {
        "persistence",
        *(f"Idea[sd={s},flavour={f}]" for s in "12" for f in ("x", "007")),
    }


def test_the_paper_protocol_shows_both_tests():
    results = run(MODELS, protocol="paper", folds=5, out="out")
    overall = results.comparisons.query("target == 'all'")
    assert overall["test"].value_counts().to_dict() == {"diebold-mariano": 6, "wilcoxon": 6}
    per_fold = results.scores.query("metric == 'crps_minmax' and fold != 'all'")
    means = per_fold.groupby("model")["value"].mean()
    for row in overall.query("test == 'wilcoxon'").itertuples():
        assert row.difference == pytest.approx(means[row.model_a] - means[row.model_b])
    assert "Wilcoxon p" in Path("out/leaderboard.md").read_text()


def test_alerts_count_hits_and_false_alarms():
    results = run(horizons=1, above="Turbidity=10.5", calibration="none", export=True)
    rows = results.details["predictions"].query("model == 'Last' and target == 'turbidity'")
    warned, happened = rows["median"] >= 10.5, rows["truth"] > 10.5
    counts = {
        m: pooled(results, f"{m}_above_10.5", "Last")["value"].item()
        for m in ("hits", "false_alarms")
    }
    assert counts == {"hits": (warned & happened).sum(), "false_alarms": (warned & ~happened).sum()}
    assert 0 < pooled(results, "brier_skill_above_10.5", "Last")["value"].item() < 1


def test_an_alert_on_a_target_that_is_never_scored_gives_a_note_and_no_table():
    frame = river()
    frame.iloc[100:, 1] = np.nan
    run(data=wqbench.Series.from_frame(frame), below="dissolved_oxygen=8", out="out")
    page = Path("out/leaderboard.md").read_text()
    assert "dissolved_oxygen is not scored in fold 0, 1" in page
    assert "## Alerts" not in page


def test_the_oracle_is_shown_but_neither_ranked_nor_tested():
    results = run("oracle,climatology", "synthetic[length=700]", horizons=1)
    oracle = results.leaderboard.set_index("model").loc["oracle"]
    assert pd.isna(oracle["rank"])
    assert oracle["skill"] == results.leaderboard["skill"].max()
    assert "oracle" not in results.comparisons[["model_a", "model_b"]].to_numpy()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "persistance"}, "Did you mean 'persistence'"),
        ({"models": "gh-mdn[multiplyer=2]"}, "Did you mean 'multiplier'"),
        ({"models": "gh-mdn[multiplier=many]"}, "cannot take multiplier=many"),
        ({"models": "gh-mdn[multiplier=2"}, "brackets"),
        ({"models": "gh-mdn[trigger=turbidty]"}, "Did you mean 'turbidity'"),
        ({"models": "svm"}, "is for classification"),
        ({"models": "oracle"}, "Only a generated dataset"),
        ({"data": "synthetik"}, "Did you mean 'synthetic'"),
        ({"data": "missing.csv"}, "no file or folder"),
        ({"protocol": "quik"}, "Did you mean 'quick'"),
        ({"targets": "turbidty"}, "Did you mean 'turbidity'"),
        ({"above": "turbidity"}, "NAME=VALUE"),
        ({"only_fold": 2}, "numbered from 0 to 1"),
        ({"folds": 0}, "greater than 0"),
        ({"train_share": 0.2}, "does not apply to forecasting"),
        ({"station": "A"}, "does not apply"),
        ({"fold": 2}, "Did you mean 'folds'"),
    ],
)
def test_bad_input_names_the_cause_and_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        run(**options)
