import pkgutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from wqbench import ClassCases, ClassProbabilities
from wqbench_metrics.classification import SPECS

METRICS = {spec.name: pkgutil.resolve_name(spec.path)() for spec in SPECS}


def score(name, truth, probabilities, safe=None):
    truth = np.array(truth)
    values = METRICS[name].per_case(ClassCases(truth, ClassProbabilities(probabilities), safe))
    kept = ~np.isnan(values).reshape(len(truth), -1).any(1)
    return METRICS[name].aggregate(values[kept], truth[kept].astype(float))


def random_cases(seed, count):
    """Coarse probabilities, so that there are ties and zeros."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.r_[range(count), rng.integers(count, size=80)])
    votes = rng.integers(0, 5, (len(truth), count)) + 2 * np.eye(count)[truth]
    votes = np.where(rng.random((len(truth), 1)) < 0.2, np.roll(votes, 1, 1), votes)
    return truth, votes / votes.sum(1, keepdims=True)


def calibration_gap(actual, stated):
    frequency, mean = calibration_curve(actual, stated, n_bins=10)
    sizes = np.histogram(stated, np.nextafter(np.r_[-1, np.linspace(0, 1, 11)[1:]], 2))[0]
    return np.average(abs(frequency - mean), weights=sizes[sizes > 0])


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_scores_match_scikit_learn(seed, count):
    truth, stated = random_cases(seed, count)
    calls, given = stated.argmax(1), stated[:, 1] if count == 2 else stated
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, calls, average="binary" if count == 2 else "macro"
    )
    scored = [1] if count == 2 else range(count)
    expected = {
        "accuracy": metrics.accuracy_score(truth, calls),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "roc_auc": metrics.roc_auc_score(truth, given, multi_class="ovr"),
        "log_loss": metrics.log_loss(truth, stated),
        "brier": np.mean((given - truth) ** 2)
        if count == 2
        else count * metrics.mean_squared_error(np.eye(count)[truth], stated),
        "calibration_error": np.mean([calibration_gap(truth == k, stated[:, k]) for k in scored]),
        "unsafe_called_safe": metrics.confusion_matrix(truth == 1, calls == 1, normalize="true")[
            0, 1
        ],
    }
    assert {name: score(name, truth, stated, safe=1) for name in METRICS} == pytest.approx(expected)


def test_a_model_that_never_calls_positive_scores_zero():
    stated = np.tile([0.6, 0.4], (4, 1))
    assert [score(name, [0, 0, 1, 1], stated) for name in ("precision", "recall", "f1")] == [0] * 3
    assert score("roc_auc", [0, 0, 1, 1], stated) == 0.5


def test_a_class_absent_from_the_fold_is_left_out_of_the_macro_average():
    truth, stated = [0, 0, 2, 2], [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8], [0.2, 0.1, 0.7], [0, 0.1, 0.9]]
    assert score("f1", truth, stated) == metrics.f1_score(truth, [0, 2, 2, 2], average="macro")
    assert score("roc_auc", truth, stated) == 0.75
    assert np.isnan(score("roc_auc", [1, 1], [[0.5, 0.5], [0.2, 0.8]]))


def test_unsafe_called_safe_needs_a_safe_class():
    cases = ClassCases(np.array([0, 1]), ClassProbabilities(np.eye(2)))
    assert np.isnan(METRICS["unsafe_called_safe"].per_case(cases)).all()
    assert score("unsafe_called_safe", [0, 1, 2, 2], np.eye(3)[[0, 0, 1, 2]], safe=0) == 1 / 3


def test_metrics_load_without_scikit_learn():
    code = (
        "import pkgutil, sys; from wqbench_metrics.classification import SPECS;"
        "[pkgutil.resolve_name(spec.path) for spec in SPECS]; assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
