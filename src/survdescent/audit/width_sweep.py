"""Single networks of each width, trained long in an audit's splits: what the width curves show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from survdescent.audit.folds import deal
from survdescent.audit.names import VARIANT_LABELS, Name
from survdescent.audit.tested import SplitRecord
from survdescent.audit.trial import Trial, unscored
from survdescent.core.curves import Curves
from survdescent.core.errors import InputError, Undefined
from survdescent.core.history import History
from survdescent.core.outcomes import Array
from survdescent.core.plugins import model_class
from survdescent.core.recipe import Recipe
from survdescent.data.splits import make_sample
from survdescent.evaluation.member import TrainedMember, yardsticks_of
from survdescent.evaluation.repairs import fit_slope
from survdescent.models.products import arithmetic
from survdescent.training.members import Member, form_stacks
from survdescent.training.trainer import train

_VALIDATION_FOLDS = 4
_NEARLY_ALL = 0.95
_CPU = torch.device("cpu")
_SETTINGS = ("depth", "batch_size", "learning_rate", "weight_decay")


def sweep_widths(trial: Trial, splits: Sequence[int], recipes: Sequence[Recipe]) -> Iterator[SplitRecord]:
    samples = {}
    for split, rows in zip(splits, _of_equal_sizes([_three_ways(trial, s) for s in splits]), strict=True):
        try:
            samples[split] = make_sample(trial.cohort, rows, split)[0]
        except InputError as reason:
            yield from (unscored(name, split, reason) for recipe in recipes for name in _names(recipe))
    yardsticks = {split: yardsticks_of(sample) for split, sample in samples.items()}
    for recipe in recipes:
        if unsuited := model_class(recipe.model).unsuited(trial.cohort.outcomes):
            yield from (unscored(name, split, unsuited) for split in samples for name in _names(recipe))
            continue
        for stack in form_stacks((Member(recipe, sample) for sample in samples.values()), _CPU):
            for history in train(stack, _CPU):
                member = TrainedMember(recipe, history, samples[history.seed], yardsticks[history.seed])
                for name in _names(recipe):
                    yield replace(_scored(trial, name, member), facts=_facts(recipe, history, member))


def _three_ways(trial: Trial, split: int) -> list[Array]:
    """Training, validation and test rows. A quarter of the split's training rows stop and recalibrate."""
    rows = trial.training_rows(split)
    fold = deal(trial.cohort.take(rows), _VALIDATION_FOLDS, split)
    validates = fold == fold.max()
    return [rows[~validates], rows[validates], trial.tested[split]]


def _of_equal_sizes(splits: list[list[Array]]) -> list[list[Array]]:
    """Only splits of equal sizes share a stack. So a few rows are left out, and some test rows repeated."""
    sizes = np.array([[len(rows) for rows in split] for split in splits])
    least, random = sizes.min(0), np.random.default_rng(0)
    if (least + 2 < _NEARLY_ALL * sizes.max(0)).any():
        return splits
    return [
        [
            random.permutation(training)[: least[0]],
            random.permutation(validation)[: least[1]],
            np.resize(test, sizes[:, 2].max()),
        ]
        for training, validation, test in splits
    ]


def _names(recipe: Recipe) -> list[Name]:
    return [Name(recipe.model, recipe.width, variant) for variant in VARIANT_LABELS]


def _scored(trial: Trial, name: Name, member: TrainedMember) -> SplitRecord:
    split = member.history.seed
    try:
        curves = _test_curves(member, name.variant)
    except Undefined as reason:
        return unscored(name, split, reason)
    return trial.score(name, split, curves.take(slice(len(trial.tested[split]))))


def _test_curves(member: TrainedMember, variant: str) -> Curves:
    epoch = member.epochs[-1]
    if variant == "early_stopped":
        # A likelihood needs no censoring weights, so it stays proper where censoring depends on a feature.
        epoch = min(
            member.epochs, key=lambda e: member.mean_loss(member.outputs(e, "validation"), "validation")
        )
    curves = member.curves(epoch, "test")
    if variant == "recalibrated":
        return fit_slope(member.curves(epoch, "validation"), member.yardsticks["validation"]).apply(curves)
    return curves


def _facts(recipe: Recipe, history: History, member: TrainedMember) -> dict[str, Any]:
    counts = {"parameters": history.parameters, "train_rows": member.sample.sizes[0]}
    used = {"arithmetic": arithmetic(recipe, _CPU)}
    return counts | used | {name: getattr(recipe, name) for name in _SETTINGS}
