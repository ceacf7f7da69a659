"""Batch order and dropout from each member's own seed, drawn on the device.

Every row or unit has its own 64-bit multiplicative generator, so a whole stack draws with one
multiplication, the same on any device, and a member's draws never depend on its neighbours.
"""

import numpy as np
import torch
from torch import Tensor

from survdescent.core.outcomes import Array

_MULTIPLIER = 0xF1357AEA2E62A9C5 - 2**64  # Steele and Vigna's spectrally good choice, as int64
_LOW_BITS = 2**32 - 1


def seed_states(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return random.integers(-(2**63), 2**63, shape, dtype=np.int64) | 1


def draw_orders(states: Tensor, epochs: range, batch_size: int) -> Tensor:
    """Shuffle each member's rows for each of `epochs`, from initial `states` `[members, rows]`.

    Returns indices into the flattened `[members, rows]` as `[epochs, members, rows]`, ascending within each
    batch. Rows are stored in risk order, so an ascending batch is in risk order too.
    """
    powers = np.array([pow(_MULTIPLIER, epoch + 1, 2**64) for epoch in epochs], np.uint64).view(np.int64)
    multipliers = torch.from_numpy(powers).to(states.device, non_blocking=True)
    row_indices = torch.arange(states.numel(), device=states.device).view_as(states)
    # A key holds random high bits above its row's index, so sorting the keys shuffles the indices.
    keys = (multipliers[:, None, None] * states).bitwise_and_(~_LOW_BITS).bitwise_or_(row_indices)
    _sort_(keys)
    orders = keys.int()
    whole_count = orders.shape[2] // batch_size
    _sort_(orders[..., : whole_count * batch_size].unflatten(2, (whole_count, batch_size)))
    _sort_(orders[..., whole_count * batch_size :])
    return orders


def drop_units(hidden: Tensor, states: Tensor, share: float) -> None:
    """Zero a random `share` of `hidden` `[members, units, rows]` and scale up the rest."""
    # States are uniform over int64's range, which is centred on 0.
    kept = states[..., : hidden.shape[2]].mul_(_MULTIPLIER) >= int((share - 0.5) * 2**64)
    hidden.mul_(kept).div_(1 - share)


def _sort_(values: Tensor) -> None:
    if values.is_cpu:
        values.numpy().sort()  # vectorised, unlike torch's
    else:
        values.copy_(values.sort().values)
