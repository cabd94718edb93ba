"""Each task's skill against its reference model, and the tests behind the ranks."""
