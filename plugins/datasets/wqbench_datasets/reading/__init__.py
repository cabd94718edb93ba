"""Any table as its user saved it: files become sheets of named cells, and cells become numbers."""
