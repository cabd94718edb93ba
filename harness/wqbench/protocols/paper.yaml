# Keys left out are as in the standard protocol.
name: paper
version: 1
description: The papers' own splits and tests, for replication.

forecasting:  # Ehmimed et al., section 4.4. The folds are those of scikit-learn's TimeSeriesSplit.
  folds: 5
  horizons: [1]
  train_on_validation: false
  calibration: confidence-level
  wilcoxon: true

classification:  # Guo, section 4.2. For section 4.5 add --train-share 0.2 or 0.1.
  folds: 1
  repeats: 1
  test_share: 0.2
