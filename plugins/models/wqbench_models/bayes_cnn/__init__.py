"""Guo's Bayesian multi-scale convolutional attention network (doi:10.4236/gep.2025.133019)."""

from wqbench import Spec

SPECS = [
    Spec(
        "bayes-cnn",
        f"{__name__}.classifier:BayesCnnClassifier",
        "Bayesian multi-scale CNN with attention, and an interval for each probability",
        task="classification",
    ),
    Spec(
        "bayes-cnn",
        f"{__name__}.forecaster:BayesCnnForecaster",
        "Bayesian multi-scale CNN with attention over a window of readings",
    ),
]
