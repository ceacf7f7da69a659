"""Training that keeps only each member's best epoch, for a model that is to be used and not studied."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from survdescent.core.outcomes import Array
from survdescent.training.members import Member, form_stacks
from survdescent.training.observation import Observation
from survdescent.training.stack import Stack
from survdescent.training.stopping import Watch


@dataclass
class BestEpoch:
    """Epoch 0 stands for the initial weights. `outputs` is `[validation rows, outputs]`, in their order."""

    epoch: int
    loss: float
    weights: dict[str, Array]
    outputs: Array
    last_epoch: int = 0
    diverged: bool = False


def train_to_best(
    members: list[Member], device: torch.device, on_progress: Callable[[float], object] = lambda share: None
) -> list[BestEpoch]:
    """Train each member until its recipe's `stop` rule is met, or without one to the last epoch.

    Members need names of their own. `on_progress` is told the share of all epochs that is behind us.
    """
    found: dict[str, BestEpoch] = {}
    if len({member.name for member in members}) < len(members):
        raise ValueError("Two members have the same seed and index.")
    for group in form_stacks(members, device):
        stack, recipe = Stack(group, device), group[0].recipe
        watches, finished = {member.name: Watch() for member in group}, len(found)
        every = recipe.stop.every if recipe.stop else recipe.epochs
        for epoch in range(recipe.epochs + 1):
            if epoch:
                stack.run_epoch()
            if epoch % every == 0 or epoch == recipe.epochs:
                going_on = _look(stack, epoch, watches, found)
                left = len(going_on) * (1 - epoch / recipe.epochs)
                on_progress((finished + len(group) - left) / len(members))
                if not going_on:
                    break
                stack = stack.retain_members(going_on)
    return [found[member.name] for member in members]


def _look(stack: Stack, epoch: int, watches: dict[str, Watch], found: dict[str, BestEpoch]) -> list[int]:
    """Update each member's best epoch, and give the indices of those that train on."""
    observation, rule, going_on = Observation(stack), stack.recipe.stop, []
    for index, loss in enumerate(observation.loss(rule.monitor if rule else "train")):
        name, finite = stack.members[index].name, math.isfinite(loss)
        if epoch == 0 or (finite and (rule is None or loss < found[name].loss)):
            found[name] = BestEpoch(
                epoch, loss, observation.weights(index), observation.get_split_outputs("validation", index)
            )
        found[name].last_epoch, found[name].diverged = epoch, not finite
        if finite and not (rule and watches[name].reached(rule, epoch, loss)):
            going_on.append(index)
    return going_on
