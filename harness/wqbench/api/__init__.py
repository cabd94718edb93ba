"""What users call: each function is a short walk through the stages below it."""
