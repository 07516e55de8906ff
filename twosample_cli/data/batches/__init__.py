"""A reference cut into its own batches, and later batches read the same way."""
