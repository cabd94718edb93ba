"""A forecast from the last reading: what can be forecast, and the table of it."""
