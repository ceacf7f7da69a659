"""From features to network inputs, by rules fitted on training rows alone."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.data.cohort import Column, Features


@dataclass(frozen=True)
class ColumnCode:
    """A number is filled, centred and scaled. A category is filled and then one-hot, or 0/1 if binary."""

    name: str
    fill: float  # the training median, or the index of the commonest training level
    centre: float = 0.0
    scale: float = 1.0
    levels: tuple[str, ...] | None = None  # those seen in training

    @classmethod
    def fit(cls, column: Column, values: Array, standardise: bool) -> Self:
        present = values[~np.isnan(values)]
        if column.levels is not None:
            codes, counts = np.unique(present.astype(int), return_counts=True)
            levels = tuple(column.levels[code] for code in codes)
            return cls(column.name, int(counts.argmax()) if levels else 0, levels=levels)
        fill = float(np.median(present)) if present.size else 0.0
        filled = np.where(np.isnan(values), fill, values)
        if not standardise:
            return cls(column.name, fill)
        if filled.min() == filled.max():  # training says nothing of it, so no later value may matter
            return cls(column.name, fill, fill, scale=0.0)
        return cls(column.name, fill, float(filled.mean()), float(filled.std()))

    @property
    def shown(self) -> range:
        """The levels that have an input. One input tells two levels apart."""
        count = len(self.levels or ())
        return range(1, 2) if count == 2 else range(count)

    @property
    def input_names(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}: {self.levels[code]}" for code in self.shown]

    def encode(self, column: Column, values: Array) -> Array:
        """`[rows, inputs]`. An unseen level is treated as missing."""
        if self.levels is None:
            centred = np.where(np.isnan(values), self.fill, values) - self.centre
            return (centred / self.scale if self.scale else 0 * centred)[:, None]
        codes = column.recoded(values, self.levels)
        return np.where(np.isnan(codes), self.fill, codes)[:, None] == np.array(self.shown)


@dataclass(frozen=True)
class Encoder:
    codes: tuple[ColumnCode, ...]

    @classmethod
    def fit(cls, train: Features, standardise: bool = True) -> Self:
        pairs = zip(train.columns, train.values.T, strict=True)
        return cls(tuple(ColumnCode.fit(column, values, standardise) for column, values in pairs))

    def encode(self, features: Features) -> Array:
        """`[rows, inputs]` in float32, for features whose columns are in the fitted order."""
        parts = zip(self.codes, features.columns, features.values.T, strict=True)
        return np.hstack([code.encode(column, values) for code, column, values in parts], dtype=np.float32)

    @property
    def input_names(self) -> list[str]:
        return [name for code in self.codes for name in code.input_names]

    @property
    def categories(self) -> tuple[tuple[int, int], ...]:
        """Each one-hot feature's first input and number of levels."""
        sizes = [len(code.input_names) for code in self.codes]
        return tuple((sum(sizes[:index]), size) for index, size in enumerate(sizes) if size > 1)

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(code) for code in self.codes]

    @classmethod
    def from_json(cls, codes: list[dict[str, Any]]) -> Self:
        as_tuples = ({k: tuple(v) if isinstance(v, list) else v for k, v in code.items()} for code in codes)
        return cls(tuple(ColumnCode(**code) for code in as_tuples))  # type: ignore[arg-type]
