"""`wqbench new-plugin`: a package to start from."""
