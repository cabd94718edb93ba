"""The stages of `wqbench.forecast` that use the cache or a run's folder."""
