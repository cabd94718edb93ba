"""Which model to use, and how far to trust it.

opening.py  the whole answer, which a page starts with
choices.py  the best model for each target and horizon, as numbers
targets.py  a table of those for each target
summary.py  the sentences that sum them up
samples.py  the answer for classifiers
"""
