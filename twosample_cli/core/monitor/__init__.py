"""Whether a batch differs from a reference more than the reference's own batches do."""
