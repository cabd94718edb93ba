"""The networks that the GH-MDN paper compares itself with (section 4.1.2)."""

from wqbench import Spec

SPECS = [
    Spec(
        "lstm-ensemble",
        f"{__name__}.ensemble:LstmEnsemble",
        "A deep ensemble of LSTMs, each with a Gaussian output",
    ),
    Spec(
        "lstm-qr",
        f"{__name__}.quantile:LstmQuantileRegression",
        "An LSTM that forecasts quantiles, which never cross",
    ),
    Spec("m2p", f"{__name__}.m2p:M2p", "Short- and long-term encoders shared by all targets"),
    Spec("m2p-mdn", f"{__name__}.m2p:M2pMdn", "M2P and a mixture density network of its errors"),
]
