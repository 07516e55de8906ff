"""Multivariate ranks: optimal transport from the rows to fixed points in the unit cube.

The cost |x - h|^2 differs from -2 x.h by terms that no plan can change, so the solvers maximise
the score x.h, and a `potential` is a price on each reference point: row x prefers the point h_j
with the largest x.h_j - potential_j.
"""
