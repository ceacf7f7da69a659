"""A trained network, seen through its kept outputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from survdescent.core.curves import Curves
from survdescent.core.errors import Undefined
from survdescent.core.history import History
from survdescent.core.outcomes import SPLITS, Array
from survdescent.core.plugins import model_class
from survdescent.core.recipe import Recipe
from survdescent.core.registry import CORE_METRICS, METRICS
from survdescent.core.sample import Sample
from survdescent.evaluation.guards import or_reason
from survdescent.evaluation.yardstick import Yardstick

if TYPE_CHECKING:
    from survdescent.models.base import Labels, SurvivalModel


def yardsticks_of(sample: Sample) -> dict[str, Yardstick]:
    """For each split that has rows. Only the test split's grid looks at test rows."""
    train = sample.outcomes_of("train")
    return {
        split: Yardstick.build(
            sample.outcomes_of(split),
            train,
            grid_from=sample.outcomes_of(split) if split == "test" else train,
            truth=sample.truth and sample.truth.take(sample.rows(split)),
        )
        for split, size in zip(SPLITS, sample.sizes, strict=True)
        if size
    }


@dataclass(frozen=True)
class Prediction:
    """Curves by split. `epoch` is set where they are a network's own, unrepaired."""

    curves: dict[str, Curves]
    epoch: int | None = None


class TrainedMember:
    def __init__(
        self, recipe: Recipe, history: History, sample: Sample, yardsticks: dict[str, Yardstick]
    ) -> None:
        self.history, self.sample, self.yardsticks = history, sample, yardsticks
        self.model: SurvivalModel = model_class(recipe.model)(sample.outcomes_of("train"), **recipe.options)
        self._predictions: dict[int, Prediction] = {}
        self._labels: dict[str, tuple[Array, Labels]] = {}

    @property
    def epochs(self) -> list[int]:
        """The kept epochs. A member that diverged has no prediction at any."""
        if self.history.failed_epoch is not None:
            raise Undefined(f"training diverged at epoch {self.history.failed_epoch}")
        return sorted(self.history.outputs)

    def outputs(self, epoch: int, split: str) -> Array:
        return self.history.outputs[epoch][self.sample.rows(split)]

    def at(self, epoch: int) -> Prediction:
        if epoch not in self._predictions:
            if len(self._predictions) > 2:  # a member's curves at all epochs can fill a gigabyte
                self._predictions.clear()
            self._predictions[epoch] = Prediction(self._curves(epoch, list(self.yardsticks)), epoch)
        return self._predictions[epoch]

    def curves(self, epoch: int, split: str) -> Curves:
        return self._curves(epoch, [split])[split]

    def _curves(self, epoch: int, splits: list[str]) -> dict[str, Curves]:
        """For splits that follow one another, in one call, so that any baseline hazard is fitted once."""
        rows = {split: self.sample.rows(split) for split in splits}
        first, last = rows[splits[0]].start, rows[splits[-1]].stop
        curves = self.model.curves(self.history.outputs[epoch][first:last], self.outputs(epoch, "train"))
        return {split: curves.take(slice(own.start - first, own.stop - first)) for split, own in rows.items()}

    @cached_property
    def held_out_metrics(self) -> dict[tuple[int, str, str], float | str]:
        """By kept epoch, held-out split and core metric: its value, or the reason that it has none."""
        splits = [split for split in self.yardsticks if split != "train"]
        return {
            (epoch, split, name): or_reason(METRICS[name].load(), curves, self.yardsticks[split])
            for epoch in (self.epochs if splits else ())
            for split, curves in self._curves(epoch, splits).items()
            for name in CORE_METRICS
        }

    @cached_property
    def validation_ibs(self) -> dict[int, float]:
        scores = {}
        for epoch in self.epochs:
            score = self.held_out_metrics[epoch, "validation", "ibs"]
            if isinstance(score, str):
                raise Undefined(score)
            scores[epoch] = score
        return scores

    @property
    def best_epoch(self) -> int:
        return min(self.validation_ibs, key=self.validation_ibs.__getitem__)

    def loss(self, z: Array, split: str) -> tuple[float, float]:
        """The summed loss of outputs `[rows or 1, outputs]` on a split, and the number of terms in it."""
        outcomes = self.yardsticks[split].outcomes
        if split not in self._labels:
            self._labels[split] = self.model.ordered_labels(outcomes)
        order, labels = self._labels[split]
        outputs = np.broadcast_to(z, (len(outcomes), self.model.outputs))[order]
        from survdescent.models.base import as_stack  # loads torch, which a baseline's job does not need

        summed = float(self.model.loss(as_stack(outputs), labels))
        if not np.isfinite(summed):
            raise Undefined("the loss is not finite")
        return summed, float(self.model.terms(labels))

    def mean_loss(self, z: Array, split: str) -> float:
        summed, terms = self.loss(z, split)
        return summed / terms
