"""The three products between two hidden layers, which are most of a wide network's time."""

from functools import cached_property

import torch
from torch import Tensor

from survdescent.models.products import Matrices, Product, torch_product

# Skipping silent units pays from this width, once it saves as much as this many rows' products.
_LEAST_SKIPPING_WIDTH = 512
_LEAST_ROWS_SAVED = 32
_UNITS_A_BLOCK = 32  # torch prepares a kernel for each new shape, so the shapes are kept few


class SquareLayer:
    """Weights `[members, units, units]` and their gradient. Activations are `[members, units, rows]`."""

    def __init__(self, weight: Matrices, gradient: Matrices, multiply: Product) -> None:
        self.weight, self.gradient, self._multiply = weight, gradient, multiply
        # A GPU would have to wait for the count of active units.
        self._skips = weight.values.is_cpu and weight.values.shape[1] >= _LEAST_SKIPPING_WIDTH

    def forward(self, below: Matrices, out: Matrices) -> None:
        self._multiply(self.weight, below, out)

    def backward(self, delta: Matrices, below: Matrices, out: Matrices) -> None:
        """From the slope `delta` in this layer's units: fill `gradient`, and `out` with the slope below."""
        found = _active_units(delta.values) if self._skips else None
        if found is None:
            self._backward(delta, below, out, self.weight, self.gradient)
            return
        active, places = found
        members, _, width = self.weight.values.shape
        part = Matrices(self._room[: members * len(active) * width].view(members, -1, width))
        torch.index_select(self.weight.values, 1, active, out=part.values)
        self._backward(Matrices(delta.values.index_select(1, active)), below, out, part, part)
        torch.index_select(part.values, 1, places, out=self.gradient.values)

    def _backward(
        self, delta: Matrices, below: Matrices, out: Matrices, weight: Matrices, gradient: Matrices
    ) -> None:
        self._multiply(weight.T, delta, out)
        self._multiply(delta, below.T, gradient)  # last, since it may overwrite `weight`

    @cached_property
    def _room(self) -> Tensor:
        return self.weight.values.new_empty(self.weight.values.numel())


class RoundedLayer(SquareLayer):
    """In bfloat16. Whoever changes the float32 weights rounds them into `weight`."""

    def __init__(self, weight: Matrices, gradient: Matrices) -> None:
        super().__init__(weight.rounded, gradient.rounded, torch_product)

    def forward(self, below: Matrices, out: Matrices) -> None:
        super().forward(below.round(), out.rounded)
        out.widen()

    def backward(self, delta: Matrices, below: Matrices, out: Matrices) -> None:
        super().backward(delta.round(), below.rounded, out.rounded)
        out.widen()


def _active_units(delta: Tensor) -> tuple[Tensor, Tensor] | None:
    """The units that have a slope, and each unit's place among them; None unless that saves time.

    Late in a wide network's training, half of its units can be silent on every row of a batch. A few
    of them fill up the last block, and the last of those stands for all the rest.
    """
    _, units, rows = delta.shape
    if rows <= 2 * _LEAST_ROWS_SAVED:  # most units would have to be silent, so looking seldom pays
        return None
    silent = delta.view(torch.uint8).amax(2).amax(0) == 0  # bytes compare several times as fast
    count = (int((~silent).sum()) // _UNITS_A_BLOCK + 1) * _UNITS_A_BLOCK
    if rows * (1 - count / units) < _LEAST_ROWS_SAVED:
        return None
    order = silent.argsort(stable=True)
    return order[:count], order.argsort().clamp_(max=count - 1)
