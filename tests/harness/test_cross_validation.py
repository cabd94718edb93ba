import numpy as np
import pytest
from sklearn.metrics import log_loss

import wqbench
from toys import pooled, samples
from wqbench.protocols.schema import ClassificationRules
from wqbench.tasks.classification.splits import make_splits
from wqbench.tasks.classification.trial import prepare

TABLE = wqbench.Table.from_frame(samples(), "kind", safe="safe")


def test_every_row_is_tested_once_per_repeat_in_stratified_folds():
    splits = make_splits(TABLE, ClassificationRules(), seed=0)
    assert np.bincount(np.concatenate([split.test for split in splits])).tolist() == [3] * 200
    for train, test in splits:
        assert not set(train) & set(test)
        assert TABLE.labels[test].mean() == pytest.approx(TABLE.labels.mean(), abs=0.03)


def test_groups_stay_together():
    table = wqbench.Table.from_frame(
        samples().assign(well=np.arange(200) // 8), "kind", group="well"
    )
    for train, test in make_splits(table, ClassificationRules(), seed=0):
        assert not set(table.groups[train]) & set(table.groups[test])


def test_training_shares_are_nested_and_share_one_test_set():
    full, fifth, tenth = (
        make_splits(TABLE, ClassificationRules(folds=1, repeats=1, train_share=share), seed=0)[0]
        for share in (None, 0.2, 0.1)
    )
    assert [len(part) for part in (full.test, full.train, fifth.train, tenth.train)] == [
        40,
        160,
        40,
        20,
    ]
    assert set(tenth.train) < set(fifth.train) < set(full.train)
    np.testing.assert_array_equal(tenth.test, full.test)


def test_imputation_and_scaling_learn_from_the_training_rows_alone():
    frame = samples().assign(b=lambda f: 2 * f["a"])
    hidden = frame["b"].copy()
    frame.loc[::5, "b"] = np.nan
    table, rows = wqbench.Table.from_frame(frame, "kind"), np.arange(150)
    examples, features = prepare(table, rows, table.features[150:], effort=1)
    known = frame["b"][:150]
    np.testing.assert_allclose(
        features[:, 1] * known.std(ddof=0) + known.mean(), hidden[150:], atol=1e-3
    )
    frame.iloc[150:, :3] *= 100
    spoilt = wqbench.Table.from_frame(frame, "kind")
    np.testing.assert_array_equal(prepare(spoilt, rows, features, 1)[0].features, examples.features)


def test_standard_ranks_by_log_loss_and_exports_what_it_scored():
    results = wqbench.run("logistic", TABLE, jobs=0, export=True, out="out")
    assert results.leaderboard["model"].tolist() == ["logistic", "majority"]
    [test] = results.comparisons.itertuples()
    assert (test.test, test.p_adjusted < 0.001) == ("nadeau-bengio", True)
    rows = results.details["predictions"].query("model == 'logistic'")
    expected = log_loss(rows["truth"], rows[["p_safe", "p_unsafe"]])
    assert pooled(results, "log_loss", "logistic")["value"]["kind", ""] == pytest.approx(expected)


def test_paper_tests_the_accuracy_that_it_ranks_by():
    results = wqbench.run("logistic", TABLE, protocol="paper", jobs=0)
    accuracy = results.leaderboard.set_index("model")["accuracy"]
    [test] = results.comparisons.itertuples()
    assert test.test == "mcnemar"
    assert test.difference == pytest.approx(accuracy["majority"] - accuracy["logistic"])


@pytest.mark.parametrize("protocol", ["quick", "paper"])
def test_skill_intervals_agree_with_the_adjusted_p_values(protocol):
    results = wqbench.run("logistic,knn,decision-tree", TABLE, protocol=protocol, jobs=0)
    board = results.leaderboard.query("model != 'majority'")
    clear = (board["skill_low"] > 0) | (board["skill_high"] < 0)
    assert clear.tolist() == (board["p_reference"] < 0.05).tolist()
    assert not results.leaderboard.set_index("model")["best"]["majority"]


def test_a_class_too_small_for_the_folds_is_named():
    frame = samples()
    frame.loc[:2, "kind"] = "odd"
    with pytest.raises(wqbench.InputError, match=r"'odd' has 3 rows.*--folds 3"):
        wqbench.run("logistic", wqbench.Table.from_frame(frame, "kind"))


def test_new_samples_are_classified_whatever_their_column_order_and_gaps():
    new = samples(40, seed=1).drop(columns="kind")
    new.loc[0, "c"] = np.nan
    found = wqbench.classify("logistic", TABLE, new[["c", "a", "b"]].rename(columns=str.upper))
    assert found["imputed"].tolist() == [1] + [0] * 39
    assert found["p_safe"].corr(new["a"], method="spearman") > 0.95
    assert ((found["p_safe"] > 0.5) == (found["predicted"] == "safe")).all()


@pytest.mark.parametrize("share", [0.05, 0.2, 0.3, 0.4, 0.9])
def test_a_single_split_holds_out_the_share_asked_for(share):
    [split] = make_splits(TABLE, ClassificationRules(folds=1, repeats=1, test_share=share), seed=0)
    assert len(split.test) == 200 * share
    assert sorted([*split.train, *split.test]) == list(range(200))
