"""From stored forecasts to scores, tests and ranks. Nothing is trained here."""
