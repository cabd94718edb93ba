"""From the user's choice of a dataset to the data, and what can be said of it."""
