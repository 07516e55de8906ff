"""Finding the rows at which a series changed."""
