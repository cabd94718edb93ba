"""`wqbench check`: what a model, a dataset or a metric must do to take part in a run."""
