"""The closed family of things a model can predict. Each is validated on construction."""
