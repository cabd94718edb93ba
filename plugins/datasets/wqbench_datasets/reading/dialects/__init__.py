"""What is known of each agency and instrument. To add one, add an entry to `table.py`."""
