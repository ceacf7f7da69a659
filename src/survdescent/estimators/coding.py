"""How one feature becomes the columns of a model, by rules fitted on training rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.core.splines import spline_terms
from survdescent.core.time_grid import rounded
from survdescent.data.cohort import Column, Features

# A feature that is missing this often gets a column that says so, since the gaps may themselves predict.
_OFTEN_MISSING_SHARE, _OFTEN_MISSING_ROWS = 0.05, 5
_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)  # Harrell's
_LEAST_VALUES_TO_CURVE = 8
SOFT_LIMIT = 3.0


@dataclass(frozen=True)
class Coding:
    """The columns are the number and its spline terms, or each level but `reference`; then any for missing.

    With `softened`, a number is drawn in toward `centre`, so that it stays within three times `scale` of it.
    """

    name: str
    levels: tuple[str, ...] | None
    fill: float  # the median, or the commonest level
    flags_missing: bool
    centre: float = 0.0
    scale: float = 1.0
    softened: bool = False
    knots: tuple[float, ...] = ()
    reference: int | None = None

    @classmethod
    def fit(cls, column: Column, values: Array, soften: bool = False, curve: bool = False) -> Self:
        present = values[~np.isnan(values)]
        gaps = len(values) - len(present)
        flags = len(values) > gaps >= max(_OFTEN_MISSING_ROWS, _OFTEN_MISSING_SHARE * len(values))
        if column.levels is not None:
            commonest = np.bincount(present.astype(int), minlength=1).argmax()
            return cls(column.name, column.levels, int(commonest), flags)
        distinct = np.unique(present)
        fill = float(np.median(present)) if present.size else 0.0
        if len(distinct) <= 2:  # scaling by the SD would free a rare value from any penalty
            return cls(column.name, None, fill, flags, fill, float(np.ptp(distinct)) if distinct.size else 0)
        centre, scale = _centre_and_scale(present)
        coding = cls(column.name, None, fill, flags, centre, scale, soften)
        if curve and len(distinct) >= _LEAST_VALUES_TO_CURVE:
            return replace(coding, knots=_knots(coding.number(present), scale))
        return coding

    @property
    def kinds(self) -> list[str]:
        """Of each column: `line`, `curve`, `level` or `missing`."""
        own = (
            ["line", *["curve"] * len(self.knots[2:])] if self.levels is None else ["level"] * len(self.shown)
        )
        return [*own, "missing"] if self.flags_missing else own

    @property
    def inverse_scale(self) -> float:
        """0 for a number that never varied, so that no later value of it matters."""
        return 1 / self.scale if self.scale else 0.0

    @property
    def shown(self) -> list[int]:
        """The levels that have a column."""
        return [code for code in range(len(self.levels or ())) if code != self.reference]

    def number(self, values: Array) -> Array:
        """`[rows]`, filled in and perhaps softened, in the feature's own unit."""
        filled = np.where(np.isnan(values), self.fill, values)
        if not self.softened:
            return filled
        distance = filled - self.centre
        return self.centre + distance / np.hypot(1, distance / (SOFT_LIMIT * self.scale))

    def columns(self, values: Array) -> Array:
        """`[rows, columns]`. A number is centred, but keeps its unit."""
        if self.levels is None:
            number = self.number(values)
            own = [
                number - self.centre,
                *(spline_terms(number, np.array(self.knots)).T if self.knots else ()),
            ]
        else:
            level = values if self.flags_missing else np.where(np.isnan(values), self.fill, values)
            own = [level == code for code in self.shown]
        if self.flags_missing:
            own.append(np.isnan(values))
        return np.array(own, np.float64).reshape(-1, len(values)).T

    def standard_columns(self, values: Array) -> Array:
        """The same, with a number in units of `scale`."""
        columns = self.columns(values)
        if self.levels is None:
            columns[:, 0] *= self.inverse_scale
        return columns


def _centre_and_scale(values: Array) -> tuple[float, float]:
    """The mean and SD as round numbers, after drawing in the extremes so that no one outlier sets them."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    second_low, second_high = np.partition(values, [1, -2])[[1, -2]]
    drawn_in = np.clip(values, max(low, second_low), min(high, second_high))
    drawn_in = drawn_in if np.ptp(drawn_in) else values
    scale = float(rounded(np.array([drawn_in.std()]), 3)[0])
    return _rounded_to(float(drawn_in.mean()), scale), scale


def _knots(values: Array, scale: float) -> tuple[float, ...]:
    """Where one value is so common that knots would coincide, each distinct value counts once."""
    for sample in (values, np.unique(values)):
        knots = [_rounded_to(knot, scale) for knot in np.quantile(sample, _KNOT_QUANTILES).tolist()]
        if np.diff(knots).all():
            return tuple(knots)
    return ()


def _rounded_to(value: float, scale: float) -> float:
    return round(value, 2 - int(np.floor(np.log10(scale))))


@dataclass(frozen=True)
class StandardInputs:
    """Softened, standardised numbers and a column for every level: what a network reads."""

    codings: tuple[Coding, ...]

    @classmethod
    def fit(cls, train: Features) -> Self:
        pairs = zip(train.columns, train.values.T, strict=True)
        return cls(tuple(Coding.fit(column, values, soften=True) for column, values in pairs))

    def encode(self, features: Features) -> Array:
        """`[rows, inputs]` in float32."""
        pairs = zip(self.codings, features.values.T, strict=True)
        return np.hstack([coding.standard_columns(values) for coding, values in pairs], dtype=np.float32)
