"""Trains a stack of members one epoch at a time, with nothing read back from the device."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor

from survdescent.models.network import StackedNetwork
from survdescent.models.products import arithmetic
from survdescent.training.adam import create_adam
from survdescent.training.batches import Batch, EpochLoader, StepLoader
from survdescent.training.cuda_graph import ReplayedCall
from survdescent.training.members import Member, ResidentRows
from survdescent.training.randomness import drop_units, seed_states


@contextmanager
def training_arithmetic() -> Iterator[None]:
    """Flush denormals to zero in this thread, and suppress NumPy's floating-point warnings.

    Adam's moments for inactive units decay into denormals, which many processors handle slowly.
    """
    was_flushing = sys.float_info.min / 2 == 0  # torch has no getter
    torch.set_flush_denormal(True)
    try:
        with np.errstate(all="ignore"):  # the trainer finds and records members that diverge
            yield
    finally:
        torch.set_flush_denormal(was_flushing)


@contextmanager
def disable_tf32() -> Iterator[None]:
    """A caller's setting would otherwise round float32 operands to ten bits on a GPU."""
    matmul = torch.backends.cuda.matmul
    if matmul.fp32_precision != "tf32":
        yield
        return
    matmul.fp32_precision = "ieee"
    try:
        yield
    finally:
        matmul.fp32_precision = "tf32"


class Stack:
    """Runs in inference mode, which spares every small operation autograd's bookkeeping."""

    @torch.inference_mode()
    def __init__(self, members: list[Member], device: torch.device, rows: ResidentRows | None = None) -> None:
        self.members = members
        self.recipe = recipe = members[0].recipe
        self.model = members[0].model
        self.epoch = 0
        self.network = StackedNetwork(
            members[0].architecture, len(members), arithmetic(recipe, device), device
        )
        self._adam = create_adam(self.network, recipe)
        self.network.load(member.initial_weights() for member in members)
        self.rows = rows or ResidentRows.of(members, self.network.flat)
        self.finite_epochs = torch.zeros(len(members), dtype=torch.int64, device=device)

        row_count = members[0].sample.sizes[0]
        batch_size = min(recipe.batch_size, row_count)
        loader = StepLoader if self.network.flat.is_cpu else EpochLoader
        self._batches = loader(self.network, self.rows, self._draw_states("order", (row_count,)), batch_size)
        self._dropout_states = self._draw_states(
            "dropout", (recipe.width if recipe.dropout else 0, batch_size)
        )
        self._drop = (
            partial(drop_units, states=self._dropout_states, share=recipe.dropout) if recipe.dropout else None
        )
        self._graph = ReplayedCall(device) if device.type == "cuda" else None

    @torch.inference_mode()
    def run_epoch(self) -> None:
        self._batches.start_epoch(self.epoch)
        with training_arithmetic() if self.network.flat.is_cpu else disable_tf32():
            if self._graph is None:
                self._run_steps()
            else:
                self._graph.run(self._run_steps)
        self.epoch += 1

    def _run_steps(self) -> None:
        for batch in self._batches:
            self._run_step(batch)
        # Anything not finite reaches the head's weights within a step, and stays.
        self.finite_epochs += self.network.head_weights.sum((1, 2)).abs_() < torch.inf

    def _run_step(self, batch: Batch) -> None:
        z = self.network.forward(batch.space, self._drop)
        self.network.backward(batch.space, self.model.gradient(z, batch.labels), 1 - self.recipe.dropout)
        self._adam.step()

    def get_state(self) -> dict[str, Tensor]:
        """What training changes. All but `epoch` and `steps` have members first."""
        return {"epoch": torch.tensor(self.epoch), "steps": self._adam.steps, **self._get_member_state()}

    def _get_member_state(self) -> dict[str, Tensor]:
        flats = {"weights": self.network.flat, "mean": self._adam.mean, "square": self._adam.square}
        return {
            "dropout": self._dropout_states,
            "finite_epochs": self.finite_epochs,
            **{f"{kind}/{k}": v for kind, flat in flats.items() for k, v in self.network.views(flat).items()},
        }

    @torch.inference_mode()
    def restore(self, state: dict[str, Tensor], indices: list[int] | slice = slice(None)) -> None:
        """Load the members at `indices` of another stack's `get_state`."""
        self.epoch = int(state["epoch"])
        self._adam.steps.copy_(state["steps"])
        for name, view in self._get_member_state().items():
            view.copy_(state[name][indices])
        self.network.round_weights()

    @torch.inference_mode()
    def retain_members(self, indices: list[int]) -> "Stack":
        """A stack of the members at `indices`, as far trained as they are."""
        if len(indices) == len(self.members):
            return self
        stack = Stack([self.members[i] for i in indices], self.network.flat.device, self.rows.take(indices))
        stack.restore(self.get_state(), indices)
        return stack

    def _draw_states(self, purpose: str, shape: tuple[int, ...]) -> Tensor:
        states = np.stack([seed_states(member.random(purpose), shape) for member in self.members])
        return torch.from_numpy(states).to(self.network.flat.device)
