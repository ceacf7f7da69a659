"""One seed's encoded rows, split three ways. Networks and baselines all start from this."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from survdescent.core.curves import Curves
from survdescent.core.files import Archive
from survdescent.core.outcomes import SPLITS, Array, Outcomes
from survdescent.core.truth import stored_truth


@dataclass(frozen=True)
class Sample:
    """Training rows first, then validation rows, then test rows."""

    seed: int
    x: Array  # [rows, inputs], float32
    outcomes: Outcomes
    sizes: tuple[int, ...]  # rows in each of SPLITS
    categories: tuple[tuple[int, int], ...] = ()  # each one-hot feature's first column and levels
    truth: Curves | None = None

    def rows(self, split: str) -> slice:
        index = SPLITS.index(split)
        return slice(sum(self.sizes[:index]), sum(self.sizes[: index + 1]))

    def outcomes_of(self, split: str) -> Outcomes:
        return self.outcomes.take(self.rows(split))

    def arrays(self) -> Iterator[tuple[str, Array]]:
        values: dict[str, Any] = {"x": self.x, **self.outcomes.arrays(), "sizes": self.sizes}
        values["categories"] = np.array(self.categories, dtype=int).reshape(-1, 2)
        if self.truth is not None:
            values |= vars(self.truth)
        return ((f"{self.seed}/{name}", np.asarray(value)) for name, value in values.items())

    @classmethod
    def read(cls, archive: Archive, seed: int) -> Self:
        stored = archive.under(f"{seed}/")
        return cls(
            seed,
            stored["x"],
            Outcomes.stored_in(stored),
            tuple(stored["sizes"].tolist()),
            tuple((first, levels) for first, levels in stored["categories"].tolist()),
            stored_truth(stored),
        )
