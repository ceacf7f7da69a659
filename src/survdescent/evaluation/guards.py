"""Checks that turn a quantity with no value into `Undefined`, with its reason."""

from collections.abc import Callable
from typing import Any

import numpy as np

from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array, Outcomes

# With fewer events, a fitted calibration model is noise.
LEAST_EVENTS_TO_FIT = 5
# Networks train in float32, so a constant output can differ between rows by its rounding.
_ROUNDING = 1e-6


def or_reason[Result](compute: Callable[..., Result], *arguments: Any) -> Result | str:
    try:
        return compute(*arguments)
    except Undefined as reason:
        return str(reason)


def require_events(outcomes: Outcomes, least: int) -> None:
    if outcomes.events < least:
        raise Undefined(f"too few events: {outcomes.events}, where at least {least} are needed")


def checked(predictions: Array) -> Array:
    """`predictions`, if they are all numbers. Sorting would otherwise rank a NaN without complaint."""
    if np.isnan(predictions).any():
        raise Undefined("some predictions are not numbers")
    return predictions


def is_constant(values: Array) -> bool:
    """Whether finite `values` are all the same, up to rounding."""
    return bool(np.ptp(values) <= _ROUNDING * np.abs(values).max())


def finite_range(values: Array) -> tuple[float, float]:
    """The least and greatest finite value, to stand in for the infinite ones of saturated curves."""
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
