import pkgutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from wqbench import Examples, SklearnClassifier
from wqbench_models.classifiers import SPECS

MODELS = {spec.name: pkgutil.resolve_name(spec.path) for spec in SPECS}
LEARNERS = [name for name in MODELS if name != "majority"]


def blobs(labels, classes="abc", seed=0):
    """Class k is a unit Gaussian 2.5 out along feature k."""
    labels = np.array(labels)
    features = np.random.default_rng(seed).normal(size=(len(labels), 4)) + 2.5 * np.eye(4)[labels]
    return Examples(features=features, labels=labels, classes=tuple(classes))


def log_loss(labels, stated):
    return -np.log(np.asarray(stated)[range(len(labels)), labels]).mean()


def fitted(model, examples):
    torch.manual_seed(0)
    model.fit(examples)
    return model


@dataclass
class Plugin(SklearnClassifier):
    given: object

    def estimator(self, examples):
        return self.given


@pytest.mark.parametrize("name", LEARNERS)
def test_log_loss_is_near_that_of_the_true_probabilities(name):
    test = blobs([0, 1, 2] * 200, seed=1)
    model = fitted(MODELS[name](), blobs([0, 1, 2] * 100))
    best = log_loss(test.labels, torch.tensor(2.5 * test.features[:, :3]).softmax(1))
    assert log_loss(test.labels, model.predict(test.features).probabilities) < best + 0.2


def test_majority_gives_the_training_shares():
    model = fitted(MODELS["majority"](), blobs([0, 0, 0, 1], "ab"))
    np.testing.assert_allclose(model.predict(np.zeros((2, 4))).probabilities, [[0.75, 0.25]] * 2)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("labels", [[0, 2] * 15, [0] * 9 + [2], [2] * 5, [0, 0, 2, 2]])
def test_classes_that_training_lacks_or_barely_has(name, labels):
    examples = replace(blobs(labels), effort=0.2)
    stated = fitted(MODELS[name](), examples).predict(examples.features).probabilities
    assert stated.shape == (len(labels), 3)
    assert 0 < stated[:, 1].mean() < 1 / 3


def test_a_plugin_gives_its_estimators_own_probabilities():
    examples = blobs([0, 1, 2] * 20)
    own = GaussianNB().fit(examples.features, examples.labels).predict_proba(examples.features)
    stated = fitted(Plugin(GaussianNB()), examples).predict(examples.features).probabilities
    np.testing.assert_array_equal(stated, own)


def test_a_missing_class_keeps_its_column():
    model = fitted(Plugin(GaussianNB()), blobs([0, 2] * 20))
    stated = model.predict(9 * np.eye(4)[[0, 2]]).probabilities
    np.testing.assert_allclose(stated, np.array([[42, 1, 0], [0, 1, 42]]) / 43, atol=1e-3)


def test_an_estimator_without_probabilities_is_calibrated():
    test = blobs([0, 1] * 200, "ab", seed=1)
    model = fitted(Plugin(RidgeClassifier()), blobs([0, 1] * 100, "ab"))
    assert log_loss(test.labels, model.predict(test.features).probabilities) < 0.2


def test_a_plugin_follows_the_seed():
    def predicted(seed):
        examples = replace(blobs([0, 1, 2] * 20), seed=seed)
        model = fitted(Plugin(make_pipeline(ExtraTreesClassifier(5))), examples)
        return model.predict(examples.features + 1).probabilities.tolist()

    assert predicted(1) == predicted(1) != predicted(2)


@pytest.mark.parametrize("name", ["ann", "lstm"])
def test_a_restored_network_predicts_the_same(name):
    examples = blobs([0, 1, 2] * 20)
    model, restored = fitted(MODELS[name](epochs=2), examples), MODELS[name](epochs=2)
    restored.restore(examples, model.state())
    np.testing.assert_array_equal(
        *(each.predict(examples.features).probabilities for each in (model, restored))
    )


def test_svm_declines_a_long_table():
    assert "20,000" in MODELS["svm"]().declines(blobs([0, 1, 2] * 7000))
