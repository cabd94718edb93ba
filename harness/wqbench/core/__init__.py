"""The types that plugins are written against."""
