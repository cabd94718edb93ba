"""The gated hybrid mixture density network of Ehmimed, Chkouri and Touhafi, and its parts."""

from wqbench import Spec

SPECS = [
    Spec("lstm", f"{__name__}.baseline:Lstm", "GH-MDN's baseline: an LSTM point forecast"),
    Spec(
        "lstm-constvar",
        f"{__name__}.baseline:LstmConstantVariance",
        "The LSTM with Gaussian errors of constant size",
    ),
    Spec(
        "hybrid-mdn",
        f"{__name__}.residual:HybridMdn",
        "The LSTM and a mixture density network of its errors",
    ),
    Spec("gh-mdn", f"{__name__}.model:GhMdn", "The hybrid, widened by a learned event gate"),
    Spec(
        "gh-mdn-e2e",
        f"{__name__}.end_to_end:GhMdnEndToEnd",
        "GH-MDN's three networks, trained together on one likelihood",
    ),
    Spec(
        "gh-mdn-bayes",
        f"{__name__}.bayes:GhMdnBayes",
        "GH-MDN with a variational posterior over its output layers",
    ),
]
