"""A stack of networks of one architecture, with the backward pass written out.

Activations are `[members, units, rows]`: with rows innermost, even two units fill a vector register.
"""

import math
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from survdescent.core.outcomes import Array
from survdescent.models.architecture import Architecture
from survdescent.models.products import Matrices, numpy_product, torch_product
from survdescent.models.square_layers import RoundedLayer, SquareLayer

_FEW_OUTPUTS = 2
_PREDICTED_ACTIVATIONS = {"cpu": 2**20, "gpu": 2**26}  # in one chunk of rows
_REGISTER = 16  # the float32 numbers that a vector register holds
_relu_backward = torch.ops.aten.threshold_backward.grad_input


def with_constant(x: Array) -> Array:
    """Inputs `[..., inputs]` with a last column of ones, which carries the first layer's bias."""
    return np.concatenate([x, np.ones_like(x, shape=(*x.shape[:-1], 1))], axis=-1)


def compute_member_norms(views: dict[str, Tensor]) -> Tensor:
    """The Euclidean norm over all of a member's matrices, `[members]`."""
    return torch.stack([torch.linalg.vector_norm(view, dim=(1, 2)) for view in views.values()]).norm(dim=0)


class Workspace:
    """The activations for inputs `x` `[members, rows, inputs + 1]`, reused from step to step."""

    def __init__(self, shape: Architecture, x: Tensor) -> None:
        member_count, row_count, _ = x.shape

        def allocate(unit_count: int = shape.width) -> Matrices:
            return Matrices(x.new_empty(member_count, unit_count, row_count))

        self._set_inputs(x)
        embedded_count = shape.shapes["embedding"][0] if shape.embedding is not None else 0
        self.embedded = allocate(embedded_count)
        self.embedded_gradient = allocate(embedded_count)
        *self.hidden, self.spare = (allocate() for _ in range(shape.depth + 1))
        # Losses are faster with outputs innermost, unless those are too few to fill a register.
        if shape.outputs <= _FEW_OUTPUTS:
            self.z = allocate(shape.outputs).T
        else:
            self.z = Matrices(x.new_empty(member_count, row_count, shape.outputs))
        self.bypassed = Matrices(torch.empty_like(self.z.values))
        self.ones = Matrices(x.new_ones(member_count, row_count, 1))

    def _set_inputs(self, x: Tensor) -> None:
        self.x = Matrices(x)
        self.raw_inputs = Matrices(x[..., :-1])

    def replace_inputs(self, x: Tensor) -> "Workspace":
        """A workspace for other inputs of the same shape, which shares this one's activations."""
        space = copy(self)
        space._set_inputs(x)
        return space


class StackedNetwork:
    """All weights are views `[members, out, in]` of one flat buffer, so that Adam is one call.

    Layer 0 reads the inputs, and layer `depth` is the head.
    """

    def __init__(
        self, architecture: Architecture, members: int, arithmetic: str, device: torch.device
    ) -> None:
        self.architecture = architecture
        self.members = members
        dtype = torch.float64 if arithmetic == "float64" else torch.float32
        size = members * sum(map(math.prod, architecture.shapes.values()))
        self.flat = torch.zeros(size, dtype=dtype, device=device)
        self.weights = self.views(self.flat)
        self._weights = {name: Matrices(view) for name, view in self.weights.items()}
        self._multiply = numpy_product if self.flat.is_cpu else torch_product
        self._head = f"weight{architecture.depth}"
        self._square_names = [f"weight{layer}" for layer in range(1, architecture.depth)]
        # The names of the weights whose products use bfloat16 copies.
        self.rounded = self._square_names if arithmetic == "bfloat16" else []
        if architecture.embedding is not None:
            self._trained, self._passed = map(self.flat.new_tensor, architecture.embedding)

    @cached_property
    def flat_gradient(self) -> Tensor:
        return torch.zeros_like(self.flat)

    @cached_property
    def gradients(self) -> dict[str, Matrices]:
        return {name: Matrices(view) for name, view in self.views(self.flat_gradient).items()}

    @cached_property
    def _squares(self) -> list[SquareLayer]:
        pairs = [(self._weights[name], self.gradients[name]) for name in self._square_names]
        return [RoundedLayer(*pair) if self.rounded else SquareLayer(*pair, self._multiply) for pair in pairs]

    @property
    def head_weights(self) -> Tensor:
        return self.weights[self._head]

    def parts(self, flat: Tensor) -> dict[str, Tensor]:
        sizes = {name: self.members * math.prod(shape) for name, shape in self.architecture.shapes.items()}
        return dict(zip(sizes, flat.split(list(sizes.values())), strict=True))

    def views(self, flat: Tensor) -> dict[str, Tensor]:
        shapes = self.architecture.shapes
        views = {name: part.view(-1, *shapes[name]) for name, part in self.parts(flat).items()}
        width, inputs = shapes["weight0"]
        # At these shapes, the first layer's product is up to twice as quick with its units innermost.
        if width < 4 * _REGISTER and (width >= _REGISTER or inputs < 2 * _REGISTER):
            views["weight0"] = views["weight0"].view(-1, inputs, width).mT
        return views

    def load(self, members: Iterable[dict[str, Array]]) -> None:
        for place, weights in enumerate(members):
            for name, view in self.weights.items():
                view[place] = torch.from_numpy(weights[name])
        self.round_weights()

    def get_rounded_pair(self, name: str) -> tuple[Tensor, Tensor]:
        """The bfloat16 copies of a weight in `rounded` and of its gradient."""
        return self._weights[name].rounded.values, self.gradients[name].rounded.values

    def round_weights(self) -> None:
        """To be called whenever the weights have changed."""
        for name in self.rounded:
            self._weights[name].round()

    def widen_gradients(self) -> None:
        """To be called before `gradients` is read."""
        for name in self.rounded:
            self.gradients[name].widen()

    def compute_gradient_norms(self) -> Tensor:
        """Of the last backward pass, `[members]`."""
        self.widen_gradients()
        return compute_member_norms(self.views(self.flat_gradient))

    def create_workspace(self, x: Tensor) -> Workspace:
        return Workspace(self.architecture, x)

    def forward(self, space: Workspace, drop: Callable[[Tensor], None] | None = None) -> Tensor:
        """Outputs `[members, rows, outputs]`, which the next call on this workspace overwrites."""
        activations = space.x.T
        if "embedding" in self.weights:
            self._multiply(Matrices(self.weights["embedding"] + self._passed), activations, space.embedded)
            activations = space.embedded
        for index, hidden in enumerate(space.hidden):
            self._forward_layer(index, activations, hidden)
            if drop is not None:
                drop(hidden.values)
            activations = hidden
        self._forward_layer(self.architecture.depth, activations, space.z.T)
        if "bypass" in self.weights:
            self._multiply_to_outputs(self._weights["bypass"], space.raw_inputs.T, space.bypassed.T)
            space.z.values.add_(space.bypassed.values)
        return space.z.values

    def backward(self, space: Workspace, z_gradient: Tensor, keep_probability: float = 1.0) -> None:
        """Backpropagate the objective's gradient in the outputs. Overwrites the workspace."""
        gradient = Matrices(z_gradient.mT)
        if "bypass" in self.weights:
            self._apply_gradient("bypass", gradient, space.raw_inputs)
        for index in range(self.architecture.depth, 0, -1):
            gradient = self._backward_layer(index, gradient, space, keep_probability)
        if "embedding" in self.weights:
            self._multiply(self._weights["weight0"].T, gradient, space.embedded_gradient)
            self._apply_gradient("embedding", space.embedded_gradient, space.x)
        self._apply_gradient(
            "weight0", gradient, space.embedded.T if "embedding" in self.weights else space.x
        )

    def _multiply_to_outputs(self, weight: Matrices, inputs: Matrices, outputs: Matrices) -> None:
        """In the orientation that makes the result contiguous."""
        if self.architecture.outputs <= _FEW_OUTPUTS:
            self._multiply(weight, inputs, outputs)
        else:
            self._multiply(inputs.T, weight.T, outputs.T)

    def _forward_layer(self, index: int, inputs: Matrices, outputs: Matrices) -> None:
        if index == 0:
            self._multiply(self._weights["weight0"], inputs, outputs)
        elif index < self.architecture.depth:
            self._squares[index - 1].forward(inputs, outputs)
        else:
            self._multiply_to_outputs(self._weights[self._head], inputs, outputs)
        if index > 0:
            outputs.values.add_(self.weights[f"bias{index}"])
        if index < self.architecture.depth:
            outputs.values.relu_()

    def _backward_layer(
        self, index: int, output_gradient: Matrices, space: Workspace, keep_probability: float
    ) -> Matrices:
        """Take the gradient of layer `index`, and return that of the previous layer before its ReLU."""
        inputs = space.hidden[index - 1]
        self._multiply(output_gradient, space.ones, self.gradients[f"bias{index}"])
        if index < self.architecture.depth:
            self._squares[index - 1].backward(output_gradient, inputs, space.spare)
        else:
            head = self._weights[self._head]
            self._apply_gradient(self._head, output_gradient, inputs.T)
            if self.architecture.outputs == 1:  # an outer product
                torch.mul(head.T.values, output_gradient.values, out=space.spare.values)
            else:
                self._multiply(head.T, output_gradient, space.spare)
        # A dropped unit is 0 too, so one mask serves ReLU and dropout.
        _relu_backward(space.spare.values, inputs.values, 0, grad_input=inputs.values)
        if keep_probability < 1:
            inputs.values.div_(keep_probability)
        return inputs

    def _apply_gradient(self, name: str, output_gradient: Matrices, inputs: Matrices) -> None:
        """Store a weight's gradient, `output_gradient @ inputs`, for the optimizer."""
        self._multiply(output_gradient, inputs, self.gradients[name])
        if name == "embedding":
            self.gradients[name].values.mul_(self._trained)

    def predict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Outputs, and the norm of each row's last hidden layer `[members, rows]`, in bounded memory."""
        activation_count = _PREDICTED_ACTIVATIONS["cpu" if x.is_cpu else "gpu"]
        chunk_size = max(64, activation_count // (self.members * self.architecture.width))
        outputs = []
        norms = []
        for part in x.split(chunk_size, dim=1):
            space = self.create_workspace(part)
            with torch.inference_mode():
                outputs.append(self.forward(space))
            norms.append(space.hidden[-1].values.square_().sum(1).sqrt_())
        return torch.cat(outputs, 1), torch.cat(norms, 1)
