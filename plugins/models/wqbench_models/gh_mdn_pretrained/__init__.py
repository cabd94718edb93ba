"""gh-mdn-plus's design, with slopes and weights learned beforehand from other stations.

model.py      the forecaster, and how far it adapts to a station
weights.py    the file that holds what was learned
pretraining/  how that file is made; benchmarks/pretrain.py runs it
"""

from wqbench import Spec

SPECS = [
    Spec(
        "gh-mdn-pretrained",
        f"{__name__}.model:GhMdnPretrained",
        "gh-mdn-plus with weights learned from other stations, for hourly records of any length",
    ),
]
