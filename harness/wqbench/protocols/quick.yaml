# Keys left out are as in the standard protocol.
name: quick
version: 1
description: A quick preview with two folds and a small training budget. Do not cite its ranking.
effort: 0.15

forecasting:
  folds: 2
  horizons: [1, 6, 24]
  daily_horizons: [1, 3, 7]

classification:
  folds: 3
  repeats: 1
