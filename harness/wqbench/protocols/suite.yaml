# Keys left out are as in the standard protocol.
name: suite
version: 1
description: Two folds over at most the last 17,544 steps (two years of hours), with the full training budget.

forecasting:
  last_steps: 17544
  folds: 2
  stride: 5  # shares no factor with 24, so forecasts start at every hour of the day
