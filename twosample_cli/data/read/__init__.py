"""A source as batches of cells: one file a format."""
