# The protocol of the published leaderboards. Copy it with `wqbench protocol standard`.
name: standard
version: 1
description: Five folds with the full training budget.
effort: 1.0         # scales every model's training budget
level: 0.95         # nominal coverage of prediction intervals
significance: 0.05  # for the tests, and 1 minus the level of confidence intervals
seed: 0
seeds: 1            # repeats of every fit, whose losses are averaged
tuning_trials: 12   # the most sets of values that tune(...) may try for one model

forecasting:
  folds: 5                   # expanding; each test span is n // (folds + 1) steps
  horizons: [1, 6, 24]       # in steps, or as durations such as 6h
  daily_horizons: [1, 3, 7]  # used instead when a step is a day or longer
  stride: 1                  # steps between origins
  validation_share: 0.2      # the end of what precedes a test span
  train_on_validation: true
  staleness: 24              # a cell needs a reading within this many steps ending at its origin
  event_share: 0.05          # the share of training readings beyond the event threshold
  calibration: adaptive      # or confidence-level, scale-factor, none
  wilcoxon: false            # also run the GH-MDN paper's test over targets, folds and seeds
  last_steps: null           # use only this many steps, at the end of the record
  window_training: null      # with window_test, such as 14d and 28d, each fold is a separate
  window_test: null          # window of the record, and a model sees nothing before it

classification:
  folds: 5    # stratified; 1 means a single split that holds out test_share
  repeats: 3
  test_share: 0.2
