"""Finding the rows at which a series changed: a background, a search, and a calibration.

Constants with no other reason beside them were chosen on the series of benchmarks/tuning.py.
"""
