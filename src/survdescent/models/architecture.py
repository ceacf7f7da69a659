"""The shape of one network, and its initial weights."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from survdescent.core.outcomes import Array

_ROWS_AT_ONCE = 512  # few enough to stay in the processor's cache


class Embedding(NamedTuple):
    """A linear map of each one-hot block, as two 0/1 matrices `[embedded + 1, inputs + 1]`.

    `trained` marks its free entries. `passed` copies the other columns, of which the last is the constant 1.
    """

    trained: Array
    passed: Array


@dataclass(frozen=True)
class Architecture:
    """`depth` ReLU layers of `width` units and a linear head, optionally after entity embeddings.

    With `bypass`, a linear map of the inputs is added to the head's outputs.
    """

    inputs: int
    width: int
    depth: int
    outputs: int
    categories: tuple[tuple[int, int], ...] = ()  # each one-hot feature's first column and levels
    embedding_size: int = 0
    bypass: bool = False

    @cached_property
    def embedding(self) -> Embedding | None:
        if not (self.embedding_size and self.categories):
            return None
        columns = np.arange(self.inputs + 1)
        blocks = np.array([(first <= columns) & (columns < first + n) for first, n in self.categories])
        trained = blocks.repeat(self.embedding_size, axis=0)
        passed = columns[~blocks.any(0), None] == columns
        return Embedding(
            np.vstack([trained, np.zeros_like(passed)]), np.vstack([np.zeros_like(trained), passed])
        )

    @cached_property
    def shapes(self) -> dict[str, tuple[int, int]]:
        """Each weight matrix as `[out, in]`. The first layer's last column is its bias."""
        shapes, columns = {}, self.inputs + 1
        if self.embedding is not None:
            shapes["embedding"] = self.embedding.trained.shape
            columns = len(self.embedding.trained)
        shapes["weight0"] = (self.width, columns)
        for layer in range(1, self.depth + 1):
            units = self.outputs if layer == self.depth else self.width
            shapes |= {f"weight{layer}": (units, self.width), f"bias{layer}": (units, 1)}
        return shapes | ({"bypass": (self.outputs, self.inputs)} if self.bypass else {})

    @property
    def parameters(self) -> int:
        fixed = 0 if self.embedding is None else int((~self.embedding.trained).sum())
        return sum(map(math.prod, self.shapes.values())) - fixed

    def initial_weights(self, scheme: str, random: np.random.Generator) -> dict[str, Array]:
        """The scheme "covariate_free" has a head of zeros, so that at first no input matters."""
        weights = {"bypass": np.zeros(self.shapes["bypass"], np.float32)} if self.bypass else {}
        for layer in range(self.depth + 1):
            units, columns = self.shapes[f"weight{layer}"]
            fan_in = columns - 1 if layer == 0 else columns  # less the bias's column
            weight_bound, bias_bound = {
                "xavier": (math.sqrt(6 / (fan_in + units)), 0.0),
                "he": (math.sqrt(6 / fan_in), 0.0),
                "torch": (fan_in**-0.5, fan_in**-0.5),
                "covariate_free": (fan_in**-0.5, fan_in**-0.5) if layer < self.depth else (0.0, 0.0),
            }[scheme]
            weight = _uniform(random, weight_bound, (units, fan_in))
            bias = _uniform(random, bias_bound, (units, 1))
            if layer == 0:
                weights["weight0"] = np.hstack([weight, bias])
            else:
                weights |= {f"weight{layer}": weight, f"bias{layer}": bias}
        if self.embedding is not None:
            trained = self.embedding.trained
            weights["embedding"] = trained * _uniform(random, self.embedding_size**-0.5, trained.shape)
        return weights

    def transform_outputs(self, weights: dict[str, Array], matrix: Array) -> dict[str, Array]:
        """The weights of a network whose outputs are this one's `@ matrix`, which is `[outputs, outputs]`."""
        head_names = {f"weight{self.depth}", f"bias{self.depth}", "bypass"}
        return {
            name: (matrix.T @ values).astype(values.dtype) if name in head_names else values
            for name, values in weights.items()
        }

    def predict(self, weights: dict[str, Array], x: Array) -> Array:
        """One network's outputs `[rows, outputs]` for `x` `[rows, inputs]`, in float64 and without torch."""
        weights = {name: np.asarray(values, dtype=np.float64) for name, values in weights.items()}
        first = weights["weight0"]
        if self.embedding is not None:
            first = first @ (weights["embedding"] + self.embedding.passed)
        outputs = np.empty((len(x), self.outputs))
        for start in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values = x[rows] @ first[:, :-1].T + first[:, -1]
            for layer in range(1, self.depth + 1):
                values = np.maximum(values, 0) @ weights[f"weight{layer}"].T + weights[f"bias{layer}"].T
            outputs[rows] = values + x[rows] @ weights["bypass"].T if self.bypass else values
        return outputs


def _uniform(random: np.random.Generator, bound: float, shape: tuple[int, int]) -> Array:
    return (2 * random.random(shape, dtype=np.float32) - 1) * bound
