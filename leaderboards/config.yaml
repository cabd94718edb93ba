# `wqbench leaderboards` makes a folder for each name. Its keys are options of `wqbench run`.
# The defaults are the dataset of that name, all models and the standard protocol.
synthetic: {}
st-louis: {}
apalachicola: {}
potability: {}
synthetic-paper: {protocol: paper}
stations: {}
stations-cold-start: {dataset: stations, protocol: cold-start}
