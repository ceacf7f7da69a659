"""Everything but the data and the seed that decides how a network trains."""

from dataclasses import dataclass, field
from typing import Any, Self

# Below this width bfloat16 saves little time, and has not been compared with float32.
_LEAST_BFLOAT16_WIDTH = 128


@dataclass(frozen=True)
class Plateau:
    """Reached once the loss on `monitor` has not fallen by `min_delta` for `patience` epochs.

    The loss is looked at only `every` few epochs, since a look at the training rows costs most of one.
    """

    patience: int
    min_delta: float
    monitor: str = "train"
    every: int = 5


@dataclass(frozen=True)
class Recipe:
    """See config/README.md for each setting."""

    model: str
    width: int
    epochs: int
    depth: int = 2
    batch_size: int = 256
    learning_rate: float = 1e-3
    learning_rate_exponent: float = 0.0
    weight_decay: float = 0.0
    dropout: float = 0.0
    embedding_size: int = 0
    bypass: bool = False  # adds a linear map from the inputs straight to the outputs
    initialisation: str = "xavier"
    precision: str = "float32"
    ensemble: int = 1
    kept_epochs: int = 30
    keep_weights: bool = False
    stop: Plateau | None = None
    plateaus: dict[str, Plateau] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # the model's own keyword arguments

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        rules: dict[str, Any] = {
            "stop": Plateau(**values["stop"]) if values["stop"] else None,
            "plateaus": {name: Plateau(**rule) for name, rule in values["plateaus"].items()},
        }
        return cls(**values | rules)

    @property
    def arithmetic(self) -> str:
        """`precision`, or float32 where no device would use bfloat16 between the hidden layers."""
        pays = self.depth > 1 and self.width >= _LEAST_BFLOAT16_WIDTH
        return "float32" if self.precision == "bfloat16" and not pays else self.precision

    @property
    def rules(self) -> list[Plateau]:
        return [*self.plateaus.values(), *([self.stop] if self.stop else [])]

    @property
    def step_size(self) -> float:
        """Adam's rate: `learning_rate` at width 16, scaled by width to the power of minus the exponent."""
        return float(self.learning_rate * (16 / self.width) ** self.learning_rate_exponent)
