from wqbench import Spec

SPECS: list[Spec] = []
