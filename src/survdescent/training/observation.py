"""What a stack's weights say at one epoch. Each quantity is computed only if it is asked for."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from survdescent.core.outcomes import SPLITS, Array
from survdescent.models.network import compute_member_norms
from survdescent.training.stack import Stack, disable_tf32, training_arithmetic


class Observation:
    """An `index` is a member's in the stack."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._predictions: dict[str, tuple[Tensor, Tensor]] = {}
        self._losses: dict[str, list[float]] = {}

    @cached_property
    def finite_epochs(self) -> list[int]:
        return self._stack.finite_epochs.tolist()

    def loss(self, split: str) -> list[float]:
        """Each member's mean loss on the whole split."""
        if split not in self._losses:
            z = self._predict(split)[0]
            with disable_tf32():
                self._losses[split] = self._stack.model.mean_loss(z, self._stack.rows.labels[split]).tolist()
        return self._losses[split]

    def curve_point(self, index: int) -> dict[str, float]:
        head = self._heads[index].astype(np.float64)
        return {
            "train_loss": self.loss("train")[index],
            "head_norm": float(np.linalg.norm(head[:, :-1], 2)),
            "head_norm_with_bias": float(np.linalg.norm(head, 2)),
            **{name: values[index] for name, values in self._norms.items()},
        }

    def outputs(self, index: int) -> Array:
        """`[rows, outputs]` in the sample's order."""
        return np.concatenate([self.get_split_outputs(split, index) for split in SPLITS])

    def get_split_outputs(self, split: str, index: int) -> Array:
        return self._predict(split)[0][index].cpu().numpy()[self._stack.members[index].risk_ranks[split]]

    def weights(self, index: int) -> dict[str, Array]:
        return {name: view[index].cpu().numpy().copy() for name, view in self._stack.network.weights.items()}

    def _predict(self, split: str) -> tuple[Tensor, Tensor]:
        if split not in self._predictions:
            with training_arithmetic(), disable_tf32():
                self._predictions[split] = self._stack.network.predict(self._stack.rows.x[split])
        return self._predictions[split]

    @cached_property
    def _heads(self) -> Array:
        """`[members, outputs, width + 1]`, with the bias last."""
        weights = self._stack.network.weights
        depth = self._stack.recipe.depth
        return torch.cat([weights[f"weight{depth}"], weights[f"bias{depth}"]], 2).cpu().numpy()

    @cached_property
    @torch.inference_mode()
    def _norms(self) -> dict[str, list[float]]:
        network = self._stack.network
        return {
            "gradient_norm": network.compute_gradient_norms().tolist(),  # of the epoch's last batch
            "weight_norm": compute_member_norms(network.weights).tolist(),
            "feature_norm": self._predict("train")[1].amax(1).tolist(),
        }
