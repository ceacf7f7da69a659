"""The members of a cell, and which of them can share a stack."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from survdescent.core.errors import InputError
from survdescent.core.history import member_name
from survdescent.core.outcomes import SPLITS, Array
from survdescent.core.plugins import model_class
from survdescent.core.recipe import Recipe
from survdescent.core.sample import Sample
from survdescent.models.architecture import Architecture
from survdescent.models.base import Labels, SurvivalModel
from survdescent.models.network import with_constant

# A CPU stack is quickest while one step's numbers stay near the cache; a GPU wants all it can hold.
_CPU_STEP_NUMBERS = 2_500_000
_CPU_RESIDENT_NUMBERS = 60_000_000


@dataclass(frozen=True)
class Member:
    """One network: a seed's sample, and `index` among that seed's initial weights."""

    recipe: Recipe
    sample: Sample
    index: int = 0

    @property
    def name(self) -> str:
        return member_name(self.sample.seed, self.index)

    @property
    def key(self) -> str:
        """Unique within a job, whose members may have several learning rates."""
        return f"{self.recipe.learning_rate}-{self.name}"

    @cached_property
    def model(self) -> SurvivalModel:
        loss = model_class(self.recipe.model)
        if reason := loss.unsuited(self.sample.outcomes):
            raise InputError(reason)
        return loss(self.sample.outcomes_of("train"), **self.recipe.options)

    @cached_property
    def architecture(self) -> Architecture:
        recipe, inputs = self.recipe, self.sample.x.shape[1]
        categories = self.sample.categories if recipe.embedding_size else ()
        return Architecture(
            inputs,
            recipe.width,
            recipe.depth,
            self.model.outputs,
            categories,
            recipe.embedding_size,
            recipe.bypass,
        )

    def random(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.sample.seed, self.index, *purpose.encode()])

    def initial_weights(self) -> dict[str, Array]:
        weights = self.architecture.initial_weights(self.recipe.initialisation, self.random("weights"))
        if self.recipe.initialisation == "covariate_free":
            weights[f"bias{self.recipe.depth}"] = self.model.covariate_free()[:, None].copy()
        return weights

    def labels(self, split: str) -> dict[str, Array]:
        return self.model.labels(self.sample.outcomes_of(split).take(self._risk_orders[split]))

    def inputs(self, split: str) -> Array:
        """`[rows, inputs + 1]` in risk order."""
        return with_constant(self.sample.x[self.sample.rows(split)][self._risk_orders[split]])

    @cached_property
    def _risk_orders(self) -> dict[str, Array]:
        return {split: self.sample.outcomes_of(split).risk_order() for split in SPLITS}

    @cached_property
    def risk_ranks(self) -> dict[str, Array]:
        """By split: where each of its rows stands in risk order."""
        return {split: order.argsort() for split, order in self._risk_orders.items()}


def watched_splits(recipe: Recipe) -> list[str]:
    """The splits whose loss training looks at."""
    return sorted({"train", *(rule.monitor for rule in recipe.rules)})


@dataclass(frozen=True)
class ResidentRows:
    """A stack's inputs for every split, and labels for the watched ones, on the device."""

    x: dict[str, Tensor]
    labels: dict[str, Labels]

    @classmethod
    def of(cls, members: list[Member], like: Tensor) -> "ResidentRows":
        x = {
            split: torch.from_numpy(np.stack([member.inputs(split) for member in members])).to(like)
            for split in SPLITS
        }
        labels = {
            split: members[0].model.stacked(
                [member.labels(split) for member in members], like.dtype, like.device
            )
            for split in watched_splits(members[0].recipe)
        }
        return cls(x, labels)

    def take(self, places: list[int]) -> "ResidentRows":
        return ResidentRows(
            {split: x[places] for split, x in self.x.items()},
            {split: {k: v[places] for k, v in labels.items()} for split, labels in self.labels.items()},
        )


def form_stacks(members: Iterable[Member], device: torch.device) -> list[list[Member]]:
    """Group members of equal shapes and learning rates, in stacks of even size that suit the device.

    Their recipes may differ in `learning_rate` alone.
    """
    alike: dict[Hashable, list[Member]] = {}
    for member in members:
        alike.setdefault((member.architecture, member.sample.sizes, member.recipe.learning_rate), []).append(
            member
        )
    stacks = []
    for group in alike.values():
        count = math.ceil(len(group) / _cpu_stack_size(group[0])) if device.type == "cpu" else 1
        stacks += [group[i * len(group) // count : (i + 1) * len(group) // count] for i in range(count)]
    return stacks


def _cpu_stack_size(member: Member) -> int:
    shape, recipe = member.architecture, member.recipe
    batch = min(recipe.batch_size, member.sample.sizes[0])
    step = batch * (shape.inputs + (shape.depth + 1) * shape.width + 4 * shape.outputs) + 4 * shape.parameters
    resident = len(member.sample.x) * (shape.inputs + (recipe.kept_epochs + 3) * shape.outputs)
    resident += recipe.keep_weights * recipe.kept_epochs * shape.parameters
    return max(1, min(_CPU_STEP_NUMBERS // step, _CPU_RESIDENT_NUMBERS // resident))
