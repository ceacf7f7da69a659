"""Tests and intervals over seeds. All p-values are two-sided and all intervals 95%."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array

SIGN_FLIPS = 9999


@dataclass(frozen=True)
class Estimate:
    """A mean, its t interval, and the t-test of its being 0."""

    mean: float
    low: float
    high: float
    t: float
    degrees_of_freedom: float
    p_value: float


def mean_interval(values: ArrayLike, test_train_ratio: float | None = None) -> Estimate:
    """The mean of `values` (`[seeds]`).

    Repeated splits of one cohort overlap. Given their `test_train_ratio` (test rows over training
    rows), the variance gets Nadeau and Bengio's correction.
    """
    values = _complete(values)
    variance = values.var(ddof=1) * (1 / len(values) + (test_train_ratio or 0.0))
    return _student(values.mean(), variance, len(values) - 1)


def welch(mean_a: float, sd_a: float, count_a: int, mean_b: float, sd_b: float, count_b: int) -> Estimate:
    """`mean_a` less `mean_b`, for independent groups with unequal variances."""
    _require_two(min(count_a, count_b))
    variance_a, variance_b = sd_a**2 / count_a, sd_b**2 / count_b
    variance = variance_a + variance_b
    spread = variance_a**2 / (count_a - 1) + variance_b**2 / (count_b - 1)
    return _student(mean_a - mean_b, variance, variance**2 / spread if spread else count_a + count_b - 2)


def max_t(differences: ArrayLike, seed: int = 0) -> Array:
    """`[contrasts]` p-values for the means of `differences` (`[seeds, contrasts]`), corrected for selection.

    Each |t| is ranked among the largest |t| of every flip of whole seeds' signs, which keeps the
    contrasts' correlation. Up to 14 seeds all flips are tried; beyond, `SIGN_FLIPS` random ones.
    """
    differences = _complete(differences)
    # Flips leave the sum of squares alone, so |t| rises with |sum| / norm, which never divides by 0.
    norms = np.linalg.norm(differences, axis=0)
    scaled = differences / np.where(norms > 0, norms, 1.0)
    largest = np.sort(np.abs(scaled.T @ _sign_flips(len(scaled), seed)).max(0))
    observed = np.abs(scaled.sum(0)) - 1e-12  # so that rounding never breaks a tie with a flip
    return 1 - np.searchsorted(largest, observed, "left") / len(largest)


def holm(p_values: ArrayLike) -> Array:
    """Holm's step-down adjustment of `[tests]` p-values, in their given order."""
    p_values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


@lru_cache(maxsize=4)
def _sign_flips(seeds: int, seed: int) -> Array:
    """`[seeds, flips]` of ±1. The first flip changes nothing."""
    if 2 ** (seeds - 1) <= SIGN_FLIPS:
        # A flip and its opposite give the same |t|, so the last seed keeps its sign.
        flipped = np.arange(2 ** (seeds - 1)) >> np.arange(seeds)[:, None] & 1
    else:
        flipped = np.pad(np.random.default_rng(seed).integers(2, size=(seeds, SIGN_FLIPS)), ((0, 0), (1, 0)))
    return 1.0 - 2.0 * flipped


def _student(mean: float, variance: float, degrees_of_freedom: float) -> Estimate:
    mean, error, freedom = float(mean), float(np.sqrt(variance)), float(degrees_of_freedom)
    t = mean / error if error else float(np.copysign(np.inf, mean)) if mean else 0.0
    margin = float(stdtrit(freedom, 0.975)) * error
    return Estimate(mean, mean - margin, mean + margin, t, freedom, float(2 * stdtr(freedom, -abs(t))))


def _complete(values: ArrayLike) -> Array:
    values = np.asarray(values, dtype=np.float64)
    _require_two(len(values))
    if not np.isfinite(values).all():
        raise Undefined("some seeds have no value")
    return values


def _require_two(count: int) -> None:
    if count < 2:
        raise Undefined(f"too few seeds: {count}, where at least 2 are needed")
