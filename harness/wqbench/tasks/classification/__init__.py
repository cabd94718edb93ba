"""Cross-validation of classifiers on a table."""
