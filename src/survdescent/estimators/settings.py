"""Constraints on an estimator's parameters. `Estimator.validate_parameters` checks them before any work."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state


class Allowed(NamedTuple):
    """A predicate on a parameter's value, and the text that follows "must be" in the error message."""

    holds_for: Callable[[Any], bool]
    described: str


def any_of(*choices: object) -> Allowed:
    return Allowed(
        lambda value: (value is None or np.isscalar(value)) and value in choices,
        f"one of {', '.join(map(repr, choices))}",
    )


def allow_instance(description: str, *types: type) -> Allowed:
    return Allowed(lambda value: isinstance(value, types), description)


def allow_number(description: str, predicate: Callable[[Any], bool]) -> Allowed:
    """A finite real number, other than a boolean, for which `predicate` holds."""
    return Allowed(
        lambda value: (
            (isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value))
            and predicate(value)
        ),
        description,
    )


def allow_integer(minimum: int, maximum: float = math.inf) -> Allowed:
    """Both bounds are inclusive."""
    bounds = f"from {minimum:,} to {maximum:,}" if maximum < math.inf else f"of at least {minimum:,}"
    return allow_number(
        f"an integer {bounds}", lambda value: isinstance(value, Integral) and minimum <= int(value) <= maximum
    )


def allow_none(constraint: Allowed) -> Allowed:
    return Allowed(
        lambda value: value is None or constraint.holds_for(value), f"{constraint.described}, or None"
    )


def allow_sequence(description: str, element: Allowed) -> Allowed:
    """A non-empty list, tuple or one-dimensional array, each of whose items satisfies `element`."""

    def is_valid(value: Any) -> bool:
        is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1
        return is_sequence and len(value) > 0 and all(map(element.holds_for, value))

    return Allowed(is_valid, description)


def resolve_seed(random_state: int | None) -> int:
    """As in scikit-learn, None draws from NumPy's global generator, which `np.random.seed` sets."""
    return int(check_random_state(None).randint(_MAX_SEED)) if random_state is None else random_state


BOOLEAN = allow_instance("True or False", bool, np.bool_)
COUNT = allow_integer(1)
COUNT_OR_NONE = allow_none(COUNT)
POSITIVE = allow_number("a finite number above 0", lambda value: value > 0)
NON_NEGATIVE = allow_number("a finite number of at least 0", lambda value: value >= 0)
SHARE = allow_number("at least 0 and under 1", lambda value: 0 <= value < 1)
# LightGBM stores its seed in a signed 32-bit integer.
_MAX_SEED = 2**31 - 1
SEED = allow_integer(0, _MAX_SEED)
SEED_OR_NONE = allow_none(SEED)
MAPPING_OR_NONE = allow_none(allow_instance("a dict", Mapping))
# `open_device` checks the name itself.
DEVICE = allow_instance("a string such as 'cpu' or 'cuda'", str)
CHECK_NAMES = Allowed(
    lambda value: (
        isinstance(value, str | list | tuple | set) and all(isinstance(name, str) for name in value)
    ),
    "a list of names of checks",
)
