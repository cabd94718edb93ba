"""Scores of class probabilities, and of the class that they make most likely."""

from wqbench import Spec

SPECS = [
    Spec(name, f"{__name__}.{path}", summary, task="classification")
    for name, path, summary in (
        ("log_loss", "probabilities:LogLoss", "Minus the log probability of the true class"),
        ("accuracy", "decisions:Accuracy", "Share of samples called correctly"),
        ("precision", "decisions:Precision", "Share of positive calls that are right"),
        ("recall", "decisions:Recall", "Share of positive samples that are found"),
        ("f1", "decisions:F1", "Harmonic mean of precision and recall"),
        ("roc_auc", "probabilities:RocAuc", "Chance that a positive sample outranks a negative"),
        ("brier", "probabilities:Brier", "Squared error of the probabilities"),
        (
            "calibration_error",
            "probabilities:CalibrationError",
            "Mean gap between stated probability and observed frequency",
        ),
        ("unsafe_called_safe", "decisions:UnsafeCalledSafe", "Share of unsafe samples called safe"),
    )
]
