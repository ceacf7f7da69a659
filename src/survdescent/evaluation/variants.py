"""A variant names an epoch and a repair. None of them trains, and none is fitted on test rows."""

from collections.abc import Callable, Iterable
from functools import partial

from survdescent.core.curves import Curves, ProportionalCurves
from survdescent.core.registry import VARIANTS
from survdescent.evaluation.member import Prediction, TrainedMember
from survdescent.evaluation.mismatched import mismatched_baseline
from survdescent.evaluation.repairs import Repair, fit_isotonic, fit_platt, fit_slope
from survdescent.evaluation.yardstick import Yardstick

Variant = Callable[[TrainedMember], Prediction | None]


def variants_named(names: Iterable[str], plateaus: Iterable[str]) -> dict[str, Variant]:
    """Those of the registry, and then one for each of a recipe's plateaus."""
    variants = {name: VARIANTS[name].load() for name in names}
    return variants | {f"plateau_{name}": partial(at_plateau, name=name) for name in plateaus}


def final(member: TrainedMember) -> Prediction:
    return member.at(member.epochs[-1])


def early_stopped(member: TrainedMember) -> Prediction:
    return member.at(member.best_epoch)


def at_plateau(member: TrainedMember, name: str) -> Prediction:
    """Where that rule would have stopped, or the last epoch if it never did."""
    return member.at(member.history.plateau_epochs.get(name, member.epochs[-1]))


def recalibrated(member: TrainedMember) -> Prediction:
    return _repaired(member, fit_slope)


def platt(member: TrainedMember) -> Prediction:
    return _repaired(member, fit_platt)


def isotonic(member: TrainedMember) -> Prediction:
    return _repaired(member, fit_isotonic)


def mismatched(member: TrainedMember) -> Prediction | None:
    """Only scores with a shared baseline can be mismatched with it."""
    curves = final(member).curves
    if not isinstance(curves["train"], ProportionalCurves):
        return None
    return Prediction(
        {split: mismatched_baseline(member.model.train, c.risk()) for split, c in curves.items()}
    )


def _repaired(member: TrainedMember, fit: Callable[[Curves, Yardstick], Repair]) -> Prediction:
    curves = final(member).curves
    repair = fit(curves["validation"], member.yardsticks["validation"])
    return Prediction({split: repair.apply(one) for split, one in curves.items()})
