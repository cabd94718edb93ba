"""Benchmark probabilistic water-quality forecasters and potability classifiers."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so `--help` stays instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
