"""What the neural models share: inputs, batches, layers and one training loop."""
