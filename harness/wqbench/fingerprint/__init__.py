"""Digests of data and code, from which the cache's keys are made."""
