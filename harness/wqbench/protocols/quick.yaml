# Keys left out are as in the standard protocol.
name: quick
version: 1
description: A preview with fewer folds and a small training budget. Do not cite its ranking.
effort: 0.15

forecasting:
  folds: 2

classification:
  folds: 3
  repeats: 1
