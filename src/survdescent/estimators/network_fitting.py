"""The part of fitting `NeuralSurvival` that needs torch."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from survdescent.core.errors import InputError, nearest_hint
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.plugins import checked_model_class, model_class
from survdescent.core.recipe import Recipe
from survdescent.core.registry import MODELS
from survdescent.core.sample import Sample
from survdescent.estimators.folds import Folds
from survdescent.estimators.neural import SMOOTH_HAZARD
from survdescent.estimators.threads import limit_blas_threads, limit_openmp_threads
from survdescent.models.base import SurvivalModel
from survdescent.models.interval_basis import BasisLoss
from survdescent.models.intervals import IntervalModel
from survdescent.models.smooth_hazard import SmoothHazard
from survdescent.training.device import open_device
from survdescent.training.early_stopping import BestEpoch, train_to_best
from survdescent.training.members import Member

# Members share a stack only if their rows are equally many. Each may give up this share of them for that.
_SPARE_ROWS = 0.1
# A product this small is quicker on one thread, and on a busy machine far quicker.
_WIDEST_FOR_ONE_THREAD = 256


@dataclass(frozen=True)
class _MemberWithLoss(Member):
    loss: type = SmoothHazard

    @cached_property
    def model(self) -> SurvivalModel:
        loss = self.loss(self.sample.outcomes_of("train"), **self.recipe.options)
        has_interval_outputs = (
            isinstance(loss, IntervalModel) and loss.outputs == loss.causes * loss.intervals
        )
        return BasisLoss(loss) if has_interval_outputs else loss


def fold_basis_into_weights(
    member: Member, weights: dict[str, Array]
) -> tuple[SurvivalModel, dict[str, Array]]:
    """The loss that the user chose, and trained `weights` that give that loss's own outputs."""
    loss = member.model
    if isinstance(loss, BasisLoss):
        return loss.inner, member.architecture.transform_outputs(weights, loss.basis.values)
    return loss, weights


def loss_class(model: str | type) -> type[SurvivalModel]:
    if isinstance(model, type):
        return checked_model_class(model, model.__name__)
    if model == SMOOTH_HAZARD:
        return SmoothHazard
    if isinstance(model, str) and (model in MODELS or ":" in model):
        return model_class(model)
    names = [*MODELS, SMOOTH_HAZARD]
    raise InputError(
        f"model = {model!r}: must be one of {', '.join(names)}, or a subclass of SurvivalModel."
        f"{nearest_hint(str(model), names)}"
    )


def members_of(
    recipe: Recipe, loss: type, x: Array, outcomes: Outcomes, folds: Folds, seed: int
) -> list[Member]:
    """Member k is held out from fold k. Without folds, all train on every row."""
    try:
        inspect.signature(loss).bind(outcomes, **recipe.options)
    except TypeError as error:
        raise InputError(f"model_options does not fit the loss {loss.__name__}: {error}.") from error
    folds = folds or [(np.arange(len(x)), np.arange(0))]
    fewest = np.min([[len(part) for part in fold] for fold in folds], axis=0)
    random, members = np.random.default_rng([seed, *b"spare"]), []
    for index in range(recipe.ensemble):
        parts = [
            _thinned(part, size, outcomes, random)
            for part, size in zip(folds[index % len(folds)], fewest, strict=True)
        ]
        rows = np.concatenate(parts)
        sample = Sample(seed, x[rows], outcomes.take(rows), (*map(len, parts), 0))
        members.append(_MemberWithLoss(recipe, sample, index, loss))
    return list(members)


def _thinned(rows: Array, size: int, outcomes: Outcomes, random: np.random.Generator) -> Array:
    spare = len(rows) - size
    if not spare or spare > max(1, _SPARE_ROWS * len(rows)) or outcomes.event[rows].sum() <= spare:
        return rows
    return np.sort(random.permutation(rows)[:size])


def train_on_device(
    members: list[Member], device: str, on_progress: Callable[[float], object]
) -> list[BestEpoch]:
    blas_limit = limit_blas_threads if members[0].recipe.width <= _WIDEST_FOR_ONE_THREAD else nullcontext
    with open_device(device) as opened, limit_torch_threads(), blas_limit():
        return train_to_best(members, opened, on_progress)


@contextmanager
def limit_torch_threads() -> Iterator[None]:
    """One thread for torch's CPU operators, in the calling thread only."""
    # Torch sets a thread's OpenMP count on first use, which would otherwise override the limit.
    torch.get_num_threads()
    with limit_openmp_threads():
        yield
