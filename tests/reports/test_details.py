"""The data behind the figures, against the exported predictions and other libraries."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, roc_auc_score

import wqbench
from reports import oddities as odd


def of(results, table, model):
    rows = results.details[table]
    return rows[rows["model"] == model]


def test_the_overview_keeps_the_spike_and_the_gap(run):
    rows = run("gappy")[0].details["overview"].query("variable == 'turbidity'")
    readings = odd.series().to_frame()["turbidity"]
    assert (rows["high"].max(), rows["low"].min()) == pytest.approx((500, readings.min()), 1e-5)
    assert rows["missing"].mean() == pytest.approx(40 / 700)
    assert readings[pd.to_datetime(rows["time"][rows["low"].isna()])].isna().all()


def test_events_are_the_extremes_on_the_side_that_matters_and_do_not_overlap(run):
    results, _ = run("gappy")
    rows = results.details["event_readings"]
    tested = odd.series().to_frame()[results.details["test_starts"]["time"].min() :]
    largest = rows[rows["peak"] & (rows["event"] == 1)].set_index("target")["reading"]
    assert largest.to_dict() == pytest.approx({"turbidity": 500, "ph": tested["ph"].min()}, 1e-5)
    assert not rows.duplicated(["target", "time"]).any()


def test_event_forecasts_are_the_exported_ones(run):
    results, _ = run("gappy")
    keys = ["target", "horizon", "time"]
    exported = of(results, "predictions", "Gated").astype({"time": str}).set_index(keys)
    shown = of(results, "event_forecasts", "Gated").set_index(keys)
    columns = ["median", "lower", "upper", "event_probability"]
    assert len(shown) > 400
    assert np.allclose(shown[columns], exported.loc[shown.index, columns], rtol=1e-5)
    wide = of(results, "event_mixtures", "Gated").query("part == 2").set_index(keys)
    assert np.allclose(wide["scale"], exported.loc[wide.index, "scale_2"], rtol=1e-5)
    assert np.allclose(wide["weight"], 0.1)


def test_correlations_are_those_of_pandas(run):
    found = run("gappy")[0].details["correlations"]["correlation"]
    assert np.allclose(found, odd.series().to_frame().corr().to_numpy().ravel(), atol=1e-5)


def test_details_do_not_grow_with_the_series():
    results = wqbench.run([odd.Gated], odd.series(steps=30_000), folds=1, horizons="1-8", jobs=0)
    sizes = {name: len(rows) for name, rows in results.details.items()}
    assert max(sizes.values()) <= 2 * 2 * 3 * 3 * 49, sizes


@pytest.mark.parametrize(("name", "positive"), [("two classes", "1"), ("many classes", "a|b")])
def test_class_figures_agree_with_scikit_learn(run, name, positive):
    results, _ = run(name)
    exported = of(results, "predictions", "Unsure")
    member, chance = exported["truth"] == positive, exported[f"p_{positive}"]
    roc, curve, samples = (
        of(results, table, "Unsure").loc[lambda rows: rows["class"] == positive]
        for table in ("roc", "calibration", "samples")
    )
    area = np.trapezoid(roc["true_positive_rate"], roc["false_positive_rate"])
    assert area == pytest.approx(roc_auc_score(member, chance), abs=0.005)
    expected = calibration_curve(member, chance, n_bins=10)
    assert np.allclose([curve["observed"], curve["stated"]], expected, atol=1e-6)
    same = exported.set_index("row").loc[samples["row"]]
    assert np.allclose(samples["lower"], same[f"lower_{positive}"], atol=1e-6)
    counts = confusion_matrix(exported["truth"], exported["predicted"])
    assert of(results, "confusion", "Unsure")["count"].tolist() == counts.ravel().tolist()


def test_class_figures_hold_when_rows_of_the_file_were_skipped():
    table = replace(odd.table(), source_rows=np.arange(300) * 3 + 1)
    results = wqbench.run([odd.Unsure], table, protocol="quick", jobs=0)
    cells = of(results, "confusion", "Unsure")
    right = cells["count"][cells["actual"] == cells["predicted"]].sum() / 300
    assert right == pytest.approx(results.leaderboard.set_index("model")["accuracy"]["Unsure"])


def test_a_storm_holds_every_variable_at_the_times_of_the_turbidity_event(run):
    results, _ = run("gappy")
    storm = results.details["storm_readings"].query("event == 1")
    found = storm.pivot(index="time", columns="variable", values="reading")
    expected = odd.series().to_frame().iloc[500 - 18 : 500 + 31]
    assert np.allclose(found[expected.columns], expected, rtol=1e-5)
    keys = ["target", "horizon", "time"]
    exported = of(results, "predictions", "Gated").astype({"time": str}).set_index(keys)
    shown = of(results, "storm_forecasts", "Gated").query("event == 1 and target == 'ph'")
    assert set(shown["time"]) == set(found.index)
    assert np.allclose(shown["upper"], exported.loc[shown.set_index(keys).index, "upper"], 1e-5)
