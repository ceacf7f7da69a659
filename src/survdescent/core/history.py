"""What training leaves behind for one member. Evaluation needs nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from survdescent.core.files import Archive
from survdescent.core.outcomes import Array


def member_name(seed: int, index: int) -> str:
    return f"{seed}.{index}"


@dataclass
class History:
    seed: int
    index: int  # among the seed's initial weights
    parameters: int
    failed_epoch: int | None = None
    plateau_epochs: dict[str, int] = field(default_factory=dict)  # when each named plateau was reached
    curve: list[dict[str, float]] = field(default_factory=list)  # epoch, training loss and norms
    outputs: dict[int, Array] = field(default_factory=dict)  # by epoch: [rows, outputs]
    weights: dict[int, dict[str, Array]] = field(default_factory=dict)  # by epoch, if kept

    @property
    def name(self) -> str:
        return member_name(self.seed, self.index)

    @property
    def last_epoch(self) -> int:
        return max(self.outputs)

    def header(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("outputs", "weights")}

    def arrays(self) -> Iterator[tuple[str, Array]]:
        if self.outputs:
            yield f"{self.name}/epochs", np.array(list(self.outputs))
            yield f"{self.name}/outputs", np.stack(list(self.outputs.values()))
        for key in next(iter(self.weights.values()), ()):
            yield f"{self.name}/weights/{key}", np.stack([kept[key] for kept in self.weights.values()])

    @classmethod
    def read(cls, archive: Archive, header: dict[str, Any], prefix: str = "") -> Self:
        """`prefix` precedes the names that `arrays` gave."""
        history = cls(**header)
        stored = archive.under(f"{prefix}{history.name}/")
        epochs = stored.pop("epochs", np.empty(0)).tolist()
        history.outputs = dict(zip(epochs, stored.pop("outputs", ()), strict=True))
        for key, by_epoch in stored.items():
            for epoch, values in zip(epochs, by_epoch, strict=True):
                history.weights.setdefault(epoch, {})[key.removeprefix("weights/")] = values
        return history
