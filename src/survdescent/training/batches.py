"""Each epoch's batches: their rows, and the buffers that hold their inputs, labels and activations."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from survdescent.models.base import Labels
from survdescent.models.network import StackedNetwork, Workspace
from survdescent.training.members import ResidentRows
from survdescent.training.randomness import draw_orders

# Several epochs are shuffled in one call, up to this many row indices.
_MAX_SHUFFLED_INDICES = {"cpu": 2**16, "gpu": 2**22}
_MAX_SHUFFLED_EPOCHS = 128


class Batch(NamedTuple):
    space: Workspace
    labels: Labels


class BatchLoader(ABC):
    """`order_states` is `[members, training rows]`. Call `start_epoch`, then iterate."""

    def __init__(self, rows: ResidentRows, order_states: Tensor, batch_size: int) -> None:
        self._order_states = order_states
        self._batch_size = batch_size
        self._label_names = list(rows.labels["train"])
        self._sources = [source.flatten(0, 1) for source in (rows.x["train"], *rows.labels["train"].values())]
        max_indices = _MAX_SHUFFLED_INDICES["cpu" if order_states.is_cpu else "gpu"]
        self._shuffled_epoch_count = min(max(1, max_indices // order_states.numel()), _MAX_SHUFFLED_EPOCHS)
        self._shuffled_epochs = range(0)

    def _get_indices(self, epoch: int) -> Tensor:
        """Indices into `_sources`: each batch's `[members, batch rows]`, flattened, one after another."""
        if epoch not in self._shuffled_epochs:
            self._shuffled_epochs = range(epoch, epoch + self._shuffled_epoch_count)
            orders = draw_orders(self._order_states, self._shuffled_epochs, self._batch_size)
            whole_count = orders.shape[2] // self._batch_size
            whole, rest = orders.tensor_split([whole_count * self._batch_size], dim=2)
            by_batch = whole.unflatten(2, (whole_count, self._batch_size)).transpose(1, 2)
            self._indices = torch.cat([by_batch.flatten(1), rest.flatten(1)], 1)
        return self._indices[epoch - self._shuffled_epochs.start]

    def _create_batch(self, network: StackedNetwork, buffers: list[Tensor], like: Batch | None) -> Batch:
        """`buffers` are `[members * batch rows, ...]`, one for each source. `like` lends its activations."""
        x, *labels = (buffer.unflatten(0, (network.members, -1)) for buffer in buffers)
        space = like.space.replace_inputs(x) if like else network.create_workspace(x)
        return Batch(space, dict(zip(self._label_names, labels, strict=True)))

    @abstractmethod
    def start_epoch(self, epoch: int) -> None:
        """`epoch` counts from 0. This call is no part of a CUDA graph."""

    @abstractmethod
    def __iter__(self) -> Iterator[Batch]: ...


class StepLoader(BatchLoader):
    """Gathers each batch just before its step, so that it stays in a CPU's cache."""

    def __init__(
        self, network: StackedNetwork, rows: ResidentRows, order_states: Tensor, batch_size: int
    ) -> None:
        super().__init__(rows, order_states, batch_size)
        self._step_size = network.members * batch_size
        self._batches = {}
        for size in {self._step_size, order_states.numel() % self._step_size} - {0}:
            buffers = [source.new_empty(size, *source.shape[1:]) for source in self._sources]
            copies = [(a.numpy(), b.numpy()) for a, b in zip(self._sources, buffers, strict=True)]
            self._batches[size] = self._create_batch(network, buffers, None), copies

    def start_epoch(self, epoch: int) -> None:
        self._epoch_indices = self._get_indices(epoch).numpy().astype(np.intp)

    def __iter__(self) -> Iterator[Batch]:
        for start in range(0, len(self._epoch_indices), self._step_size):
            indices = self._epoch_indices[start : start + self._step_size]
            batch, copies = self._batches[len(indices)]
            for source, buffer in copies:
                source.take(indices, 0, buffer, mode="clip")  # the default mode goes through a temporary
            yield batch


class EpochLoader(BatchLoader):
    """Gathers all of an epoch's batches at once, so that a step on a GPU launches no kernel for it."""

    def __init__(
        self, network: StackedNetwork, rows: ResidentRows, order_states: Tensor, batch_size: int
    ) -> None:
        super().__init__(rows, order_states, batch_size)
        self._buffers = [torch.empty_like(source) for source in self._sources]
        self._batches: list[Batch] = []
        by_size: dict[int, Batch] = {}
        for buffers in zip(
            *(buffer.split(network.members * batch_size) for buffer in self._buffers), strict=True
        ):
            size = len(buffers[0])
            by_size[size] = self._create_batch(network, list(buffers), by_size.get(size))
            self._batches.append(by_size[size])

    def start_epoch(self, epoch: int) -> None:
        indices = self._get_indices(epoch)
        for source, buffer in zip(self._sources, self._buffers, strict=True):
            torch.index_select(source, 0, indices, out=buffer)

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._batches)
