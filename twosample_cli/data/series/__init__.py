"""A table as a series in time order."""
