"""Finding the rows at which a series changed: a background, a search, and a calibration."""
