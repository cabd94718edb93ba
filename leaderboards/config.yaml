# `wqbench leaderboards` makes a folder for each name. Its keys are options of `wqbench run`.
# The defaults are the dataset of that name, all models and the dataset's usual protocol.
synthetic: {}
st-louis: {}
apalachicola: {}
potability: {}
synthetic-paper: {protocol: paper}
stations: {}
stations-cold-start: {dataset: stations, protocol: cold-start}
# Few origins, so that slow models can enter. entries.yaml lists those from outside.
stations-sampled: {dataset: stations, only_fold: 1, stride: 49}
