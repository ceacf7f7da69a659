"""What a model remembers of its training features, so that it can tell which new rows it knows about."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.core.time_grid import rounded
from survdescent.data.cohort import Column, Features

_FEATURES_WITHOUT_LEEWAY = 20


@dataclass(frozen=True)
class KnownFeature:
    """The `levels` seen in training or, for a number, a rounded summary of its training values.

    `minimum` and `maximum` are their range, and `quartiles` their median and upper quartile. `lowest` and
    `highest` are wider limits, past which a value is likely to be an error or another coding.
    """

    name: str
    levels: tuple[str, ...] | None = None
    lowest: float | None = None
    highest: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    quartiles: tuple[float, ...] = ()

    @classmethod
    def of(cls, column: Column, values: Array, leeway: float) -> Self:
        present = values[~np.isnan(values)]
        if column.levels is not None:
            return cls(column.name, tuple(column.levels[code] for code in np.unique(present).astype(int)))
        if not present.size:
            return cls(column.name)
        low, median, upper_quartile, high = np.quantile(present, [0, 0.5, 0.75, 1])
        if not (span := high - low):
            return cls(column.name, minimum=float(low), maximum=float(high))
        if np.isin(present, [low, high]).all():  # a third value is likely to be another coding
            below = above = span / 2
        else:  # a long tail may go on further
            below, above = leeway * max(span, 2 * (median - low)), leeway * max(span, 2 * (high - median))
        # Where nothing was negative, -1 and below are codes for missing.
        lowest = max(low - below, -0.5) if low >= 0 else low - below
        digits = 3 + max(0, int(np.log10(max(abs(low), abs(high)) / span)))
        limits = rounded(np.array([lowest, high + above]), digits).tolist()
        quartiles = rounded(np.array([median, upper_quartile]), 2).tolist()
        known = cls(column.name, None, *limits).replace_range(low, high)
        return replace(known, quartiles=tuple(quartiles))

    def replace_range(self, low: float, high: float) -> Self:
        """With the range rounded outward, to two digits of its length. `low` must be less than `high`."""
        step = 10 ** (np.floor(np.log10(high - low)) - 1)
        # Without the inner rounding, 0.3 / 0.1 would be floored to 2.
        steps = np.array([np.floor(round(low / step, 9)), np.ceil(round(high / step, 9))])
        minimum, maximum = rounded(steps * step, 15).tolist()
        return replace(self, minimum=min(minimum, float(low)), maximum=max(maximum, float(high)))

    def describe_range(self) -> str:
        if self.minimum is None:
            return "the training data"
        return f"the model's range of {self.minimum:z.10g} to {self.maximum:z.10g}"

    @property
    def column(self) -> Column:
        return Column(self.name, self.levels)

    def recoded(self, column: Column, values: Array) -> Array:
        """`values` with levels numbered as in training. One that training never saw is missing."""
        return values if self.levels is None else column.recoded(values, self.levels)

    def is_far(self, values: Array) -> Array:
        if self.lowest is None or self.highest is None:
            return np.zeros(len(values), dtype=bool)
        return (values < self.lowest) | (values > self.highest)

    def is_outside_range(self, values: Array, margin: float = 0.0) -> Array:
        """`[rows]`. `margin` widens the range on each side, by that fraction of its length."""
        if self.minimum is None or self.maximum is None:
            return np.zeros(len(values), dtype=bool)
        tolerance = margin * (self.maximum - self.minimum)
        return (values < self.minimum - tolerance) | (values > self.maximum + tolerance)


def known_features(train: Features) -> tuple[KnownFeature, ...]:
    # Among hundreds of features most rows have some extreme value, and each matters less.
    leeway = max(1, len(train.columns) / _FEATURES_WITHOUT_LEEWAY) ** 0.5
    pairs = zip(train.columns, train.values.T, strict=True)
    return tuple(KnownFeature.of(column, values, leeway) for column, values in pairs)


def as_known(features: Features, known: tuple[KnownFeature, ...]) -> Features:
    """`features`, whose columns are in the training order, with the training levels."""
    columns = tuple(feature.column for feature in known)
    if features.columns == columns:
        return features
    parts = zip(known, features.columns, features.values.T, strict=True)
    return Features(columns, np.array([one.recoded(column, values) for one, column, values in parts]).T)
