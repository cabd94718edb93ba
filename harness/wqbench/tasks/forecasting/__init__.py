"""Backtests of forecasters on a series."""
