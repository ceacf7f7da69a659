"""Restricted cubic splines, which are straight past their outer knots."""

import numpy as np

from survdescent.core.outcomes import Array


def spline_terms(values: Array, knots: Array) -> Array:
    """`[rows, knots - 2]`: the curved terms."""
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return slopes[:, :-1] - slopes[:, -1:]
