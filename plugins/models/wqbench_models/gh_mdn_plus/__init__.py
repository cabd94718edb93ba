"""wqbench's own forecasters. `forecaster.py` runs the stages of gh-mdn-plus, in this order:

screening.py       hides absurd readings
signals.py         each variable's level, daily profile, volatility and excursions
regressors.py      the terms of the linear forecast, some from analogs.py, waves.py and foresight.py
autoregression.py  that forecast, by the online regression in ridge.py, which can take a prior.py
baseline.py        its errors, and their expected size
features.py        what the network is told, by name; shapes.py has more for a pretrained one
examples.py        those features as arrays, which batches.py turns into tensors
network.py         a gated mixture of the baseline's error, scored in mixture.py
rounding.py        its quantiles as values that the sensor can report

`model.py` says how the network is trained. gh-mdn-pretrained runs the same stages.
"""

from wqbench import Spec

SPECS = [
    Spec(
        "gh-mdn-plus",
        f"{__name__}.model:GhMdnPlus",
        "An adaptive linear baseline with a gated mixture of its errors, for all targets at once",
    ),
    Spec(
        "blend",
        f"{__name__}.blend:Blend",
        "gh-mdn-pretrained, gh-mdn-plus, xgboost and ar-garch, weighted by their losses so far",
    ),
]
