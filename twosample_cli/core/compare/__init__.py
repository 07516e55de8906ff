"""Several views of two samples, scored on the same permutations."""
