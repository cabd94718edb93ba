"""Running work: keys, the store, fitting, and the processes that do it."""
