"""Putting one model to work on new readings or samples, through the jobs of a benchmark."""
