"""Models of formats 1 and 2: the validation that stands in for a checksum, and the attributes they lack."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from survdescent.data.cohort import Features
from survdescent.data.encoding import ColumnCode
from survdescent.estimators.base import Estimator
from survdescent.estimators.coding import Coding
from survdescent.estimators.known_features import KnownFeature
from survdescent.estimators.tree_text import validate_tree_text

# These formats store no training range, so it is estimated as the mean and this many SDs on each side.
_RANGE_SDS = 4


def upgrade_legacy_model(model: Estimator) -> None:
    """Modify `model` in place. Damage raises the built-in exception that it causes."""
    parts = list(_walk(model))
    encodings = {part.name: part for part in parts if isinstance(part, Coding | ColumnCode)}
    for part in parts:
        if isinstance(part, Estimator) and part.__sklearn_is_fitted__():
            _upgrade_estimator(part, encodings)
    _predict_probe_row(model)


def _walk(value: Any) -> Iterator[Any]:
    """`value` and everything nested in its attributes, lists and tuples."""
    yield value
    if isinstance(value, Estimator) or is_dataclass(value):
        value = list(vars(value).values())
    for item in value if isinstance(value, list | tuple) else ():
        yield from _walk(item)


def _upgrade_estimator(model: Any, encodings: dict[str, Coding | ColumnCode]) -> None:
    model.known_ = tuple(_estimate_range(known, encodings.get(known.name)) for known in model.known_)
    model.has_entry_ = model.origin_ > 0
    model.fingerprint_ = None
    if hasattr(model, "chosen_"):
        model.weights_ = getattr(model.chosen_, "weights_", np.ones(1))
    if hasattr(model, "trees_"):
        input_count = sum(1 if known.levels is None else len(known.levels) for known in model.known_)
        model.trees_ = [text and validate_tree_text(text, input_count) for text in model.trees_]


def _estimate_range(known: KnownFeature, encoding: Coding | ColumnCode | None) -> KnownFeature:
    if known.lowest is None or known.highest is None or encoding is None or not encoding.scale:
        return known
    if (encoding.centre, encoding.scale) == (0, 1):  # not standardised, or binary
        return known
    radius = _RANGE_SDS * encoding.scale
    return known.replace_range(
        max(encoding.centre - radius, known.lowest), min(encoding.centre + radius, known.highest)
    )


def _predict_probe_row(model: Estimator) -> None:
    """Use every stored attribute once, so that damage is reported on loading and not as a later traceback."""
    columns = tuple(known.column for known in model.known_)
    curves = model.curves(Features(columns, np.full((1, len(columns)), np.nan)))
    times = np.array([model.origin, model.last_horizon, model.follow_up])
    if np.isnan([*curves.survival(times)[0], *curves.incidence(times)[0], *curves.risk()]).any():
        raise ValueError("its predictions are not numbers")
    if not all(isinstance(flag, bool) for flag in (model.named_columns_, model.has_competing, model.exact_)):
        raise TypeError("a flag is not a boolean")
    if not all(isinstance(text, str) for text in (model.about["label"], model.entry_reading.time)):
        raise TypeError("its label or time column is not a string")
