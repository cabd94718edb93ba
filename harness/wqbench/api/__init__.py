"""What users call: each function is a short walk through the layers below it."""
