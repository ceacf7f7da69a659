"""Every number that a study keeps about one member or baseline, as rows of long tables."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from survdescent.core.curves import Curves
from survdescent.core.errors import Undefined
from survdescent.core.registry import CORE_METRICS, METRICS
from survdescent.evaluation.details import DETAILS, Row
from survdescent.evaluation.guards import or_reason
from survdescent.evaluation.interpolation import loss_references, margins_and_norms, score_spread
from survdescent.evaluation.member import Prediction, TrainedMember
from survdescent.evaluation.variants import Variant, variants_named
from survdescent.evaluation.yardstick import Yardstick

_NORMS = ("head_norm", "feature_norm", "weight_norm")


@dataclass(frozen=True)
class Scoring:
    """Each row names its `table`. A missing value has a `reason` in its place."""

    variants: list[str]
    metrics: list[str]
    details: list[str]

    def of_baseline(self, prediction: Prediction, yardsticks: dict[str, Yardstick]) -> Iterator[Row]:
        return _with({"variant": "final"}, self._of_prediction(prediction, yardsticks))

    def of_member(self, member: TrainedMember, plateaus: Iterable[str]) -> Iterator[Row]:
        for name, variant in variants_named(self.variants, plateaus).items():
            yield from _with({"variant": name}, self._of_variant(member, variant))
        yield from _with({"table": "epochs"}, _by_epoch(member))

    def _of_variant(self, member: TrainedMember, variant: Variant) -> Iterator[Row]:
        try:
            prediction = variant(member)
        except Undefined as reason:
            for split, yardstick in member.yardsticks.items():
                for metric in (*self._metrics_for(split, yardstick), "loss"):
                    yield {"table": "metrics", "split": split, "metric": metric, "reason": str(reason)}
            return
        if prediction is not None:
            yield from self._of_prediction(prediction, member.yardsticks)
            if prediction.epoch is not None:
                yield from _with({"table": "metrics"}, _of_outputs(member, prediction.epoch))

    def _of_prediction(self, prediction: Prediction, yardsticks: dict[str, Yardstick]) -> Iterator[Row]:
        for split, yardstick in yardsticks.items():
            curves = prediction.curves[split]
            for metric in self._metrics_for(split, yardstick):
                yield {"table": "metrics", "split": split} | _metric(metric, curves, yardstick)
            for detail in self.details if split == "test" else ():
                try:
                    yield from _with({"table": detail}, list(DETAILS[detail](curves, yardstick)))
                except Undefined as reason:
                    yield {"table": detail, "reason": str(reason)}

    def _metrics_for(self, split: str, yardstick: Yardstick) -> list[str]:
        if split != "test":
            return list(CORE_METRICS)
        return [metric for metric in self.metrics if metric != "true_distance" or yardstick.truth is not None]


def _of_outputs(member: TrainedMember, epoch: int) -> Iterator[Row]:
    for split in member.yardsticks:
        loss = _loss(member, epoch, split)
        yield {"split": split} | loss
        if "value" in loss:
            yield from _values(
                split, [*loss_references(member, epoch, split), *score_spread(member, epoch, split)]
            )
    point = next(point for point in member.history.curve if point["epoch"] == epoch)
    yield from _values("train", [(name, point[name]) for name in ("epoch", *_NORMS)])
    yield from _values("train", margins_and_norms(member, epoch))


def _by_epoch(member: TrainedMember) -> Iterator[Row]:
    """Training curves, and C, IBS and loss at each kept epoch."""
    for point in member.history.curve:
        named = [("loss", point["train_loss"]), *((name, point[name]) for name in ("gradient_norm", *_NORMS))]
        yield from _with({"epoch": point["epoch"]}, _values("train", named))
    if member.history.failed_epoch is not None:
        return
    for epoch in member.epochs:
        yield from _with({"epoch": epoch}, _values("train", margins_and_norms(member, epoch)))
        for split in list(member.yardsticks)[1:]:
            scored = [_value(name, member.held_out_metrics[epoch, split, name]) for name in CORE_METRICS]
            yield from _with({"epoch": epoch, "split": split}, [*scored, _loss(member, epoch, split)])


def _loss(member: TrainedMember, epoch: int, split: str) -> Row:
    return _value("loss", or_reason(member.mean_loss, member.outputs(epoch, split), split))


def _metric(name: str, curves: Curves, yardstick: Yardstick) -> Row:
    return _value(name, or_reason(METRICS[name].load(), curves, yardstick))


def _value(metric: str, value: float | str) -> Row:
    if isinstance(value, str):
        return {"metric": metric, "reason": value}
    if not math.isfinite(value):
        return {"metric": metric, "reason": f"the value is {value}"}
    return {"metric": metric, "value": value}


def _values(split: str, named: Iterable[tuple[str, float | str]]) -> Iterator[Row]:
    return ({"split": split} | _value(metric, value) for metric, value in named)


def _with(shared: Row, rows: Iterable[Row]) -> Iterator[Row]:
    return (shared | row for row in rows)
