"""Adam's update between bfloat16 gradients and weights, as one compiled loop.

NumPy has no bfloat16, so such a number is held as a uint16: the upper half of a float32.
"""

import numba
import numpy as np

from survdescent.core.outcomes import Array


@numba.njit((*[numba.float32[::1]] * 3, *[numba.uint16[::1]] * 2, *[numba.float32] * 7), error_model="numpy")
def update_rounded(
    weights: Array,
    means: Array,
    squares: Array,
    rounded_gradients: Array,
    rounded_weights: Array,
    rate: float,
    square_correction: float,
    mean_gain: float,
    square_decay: float,
    square_gain: float,
    epsilon: float,
    weight_decay: float,
) -> None:
    for i in range(len(weights)):
        weight = weights[i]
        gradient = np.uint32(rounded_gradients[i] << 16).view(np.float32) + weight_decay * weight
        mean = means[i] + mean_gain * (gradient - means[i])
        square = square_decay * squares[i] + square_gain * gradient * gradient
        weight -= rate * mean / (np.sqrt(square) * square_correction + epsilon)
        weights[i], means[i], squares[i] = weight, mean, square
        bits = np.float32(weight).view(np.uint32)
        rounded_weights[i] = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16  # to the nearest, and ties to even
