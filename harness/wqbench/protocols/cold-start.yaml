# Keys left out are as in the standard protocol.
name: cold-start
version: 1
description: In each window of the record a model learns from 14 days alone, and the next 28 are scored.

forecasting:
  window_training: 14d
  window_test: 28d
  folds: 3   # one for each window
  stride: 5  # shares no factor with 24, so forecasts start at every hour of the day
