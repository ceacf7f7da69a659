"""The shape of a metric's curve over widths, decided by paired tests.

Everything is told in terms of error: a "rise" is a worsening, whichever way the metric points.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from survdescent.analysis.paired import holm, max_t, mean_interval
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array

Shape = Literal["double descent", "pattern A", "pattern B", "none", "inconclusive"]

ALPHA = 0.05
LEAST_SEEDS = 10
LEAST_WIDTHS = 3
# Failing to show a change does not show its absence. "None" must exclude a rise of this share of the
# curve's mean level, and "pattern A" a recovery of this share of the rise.
NEGLIGIBLE_RISE = 0.05
NEGLIGIBLE_RECOVERY = 0.5


@dataclass(frozen=True)
class WidthChange:
    """A mean paired difference between two widths, in the metric's units.

    `low` and `high` bound its 95% interval, and are None for one seed. `p_value` is corrected for the
    choice of widths, and is None if the curve is too small to test.
    """

    size: float
    low: float | None
    high: float | None
    p_value: float | None

    @property
    def shown(self) -> bool:
        """Whether it is significantly above 0."""
        return self.size > 0 and self.p_value is not None and self.p_value < ALPHA

    def __neg__(self) -> "WidthChange":
        if self.low is None or self.high is None:
            return replace(self, size=-self.size)
        return WidthChange(-self.size, -self.high, -self.low, self.p_value)

    def __str__(self) -> str:
        interval = "" if self.low is None else f" (95% interval {self.low:.3g} to {self.high:.3g})"
        return f"{self.size:.3g}{interval}"


@dataclass(frozen=True)
class CurveVerdict:
    """What one curve shows. `shape` and `reason` follow from the fields.

    `rise` runs from `first_optimum` to `peak`, `recovery` from there to `best_after_peak`, and `gap` is
    the rise less the recovery. Each is None where the curve has no such part. `possible_rise` and
    `possible_recovery` are the highest upper 95% limits over all widths that might have been picked.

    The fields describe all networks. If some are dead, `living` is the verdict on the seeds without one.
    """

    seeds: int
    widths: tuple[int, ...]
    first_optimum: int | None = None
    peak: int | None = None
    best_after_peak: int | None = None
    rise: WidthChange | None = None
    recovery: WidthChange | None = None
    gap: WidthChange | None = None
    possible_rise: float = 0.0
    possible_recovery: float = 0.0
    negligible_rise: float = 0.0
    means: tuple[float, ...] = field(default=(), compare=False)  # at each width, over these seeds
    living: "CurveVerdict | None" = None

    @property
    def tested(self) -> bool:
        return _testable(self.seeds, len(self.widths))

    @property
    def basis(self) -> "CurveVerdict":
        """The verdict whose seeds decide `shape`. Estimates shown beside `shape` must come from it."""
        return self.living if self.living is not None and self.living.tested else self

    @property
    def descends_again(self) -> bool:
        """Whether both a rise and a recovery from it are shown, however complete that recovery is."""
        return self.shape_of_all in ("double descent", "pattern B")

    @property
    def shape_of_all(self) -> Shape:
        return self._finding()[0]

    @property
    def shape(self) -> Shape:
        """The shape that does not rest on dead networks.

        They are nearly always the narrowest, so they can hide a rise or lower the mark of a full recovery.
        """
        if self.living is None:
            return self.shape_of_all
        if self.living.tested:
            return self.living.shape
        return "inconclusive" if self.shape_of_all in ("double descent", "none") else self.shape_of_all

    @property
    def reason(self) -> str:
        reason = self.basis._finding()[1]
        if self.living is None or not self.tested:
            return reason
        if not self.living.tested:
            return f"{reason} Only {self.living.seeds} seeds have no dead network, too few to judge alone."
        return f"On the {self.living.seeds} seeds with no dead network: {reason}"

    def _finding(self) -> tuple[Shape, str]:
        if not self.tested:
            return "inconclusive", (
                f"A verdict needs {LEAST_SEEDS} complete seeds and {LEAST_WIDTHS} widths, and this curve has "
                f"{self.seeds} and {len(self.widths)}. It is only descriptive."
            )
        if self.rise is None or not self.rise.shown:
            if self.possible_rise <= self.negligible_rise:
                return "none", (
                    "No width is significantly worse than a narrower one, and a worsening of more than "
                    f"{self.possible_rise:.3g} is ruled out."
                )
            return "inconclusive", (
                "No width is significantly worse than a narrower one, but a worsening of up to "
                f"{self.possible_rise:.3g} cannot be ruled out."
            )
        worsens = f"It worsens by {self.rise} from width {self.first_optimum} to {self.peak}"
        if self.recovery is None or self.gap is None:
            return "pattern A", f"{worsens}, the widest tried."
        if not self.recovery.shown:
            if self.possible_recovery < NEGLIGIBLE_RECOVERY * self.rise.size:
                return "pattern A", f"{worsens}, and no wider network recovers significantly."
            return (
                "inconclusive",
                f"{worsens}. A recovery, of {self.recovery}, is neither shown nor ruled out.",
            )
        recovers = f"{worsens}, then recovers by {self.recovery} at width {self.best_after_peak}"
        # A corrected p-value would make the stronger claim the easier one, so the plain interval decides.
        if self.gap.low is not None and self.gap.low > 0:
            return "pattern B", f"{recovers}, but stays worse than the first optimum by {self.gap}."
        return (
            "double descent",
            f"{recovers}. The gap to the first optimum, {self.gap}, is not shown to exceed 0.",
        )


def judge(
    values: ArrayLike,
    widths: Sequence[int] | Array,
    *,
    higher_is_better: bool,
    test_train_ratio: float | None = None,
    family: int = 1,
) -> CurveVerdict:
    """Judge `values` (`[seeds, widths]`). A seed that lacks a value at any width is left out.

    Give `test_train_ratio` if the seeds are repeated splits of one cohort, and the number of curves in
    the `family` if `adjust_family` is to follow.
    """
    values = np.asarray(values, dtype=np.float64)
    if values.ndim != 2 or not values.shape[1] == len(widths) == len(set(widths)):
        raise InputError(f"Values of shape {values.shape} need one distinct width for each column.")
    ordered = tuple(sorted(map(int, widths)))
    errors = (-values if higher_is_better else values)[np.isfinite(values).all(1)][:, np.argsort(widths)]
    verdict = CurveVerdict(len(errors), ordered)
    if not len(errors) or len(ordered) < 2:
        return verdict

    rises = worsenings(errors, ordered, test_train_ratio)
    verdict = replace(
        verdict,
        means=tuple((-errors if higher_is_better else errors).mean(0).tolist()),
        possible_rise=_upper_limit(rises),
        negligible_rise=NEGLIGIBLE_RISE * abs(float(errors.mean())),
    )
    first, peak = _picked(rises, family)
    if rises[first, peak].size <= 0:
        return replace(verdict, first_optimum=ordered[errors.mean(0).argmin()])
    verdict = replace(verdict, first_optimum=first, peak=peak, rise=rises[first, peak])

    recoveries = {width: -rises[peak, width] for width in ordered if width > peak}
    if not recoveries:
        return verdict
    best = _picked(recoveries, family)
    return replace(
        verdict,
        best_after_peak=best,
        recovery=recoveries[best],
        gap=rises[first, best],
        possible_recovery=_upper_limit(recoveries),
    )


def adjust_family[Key](verdicts: Mapping[Key, CurveVerdict]) -> dict[Key, CurveVerdict]:
    """The verdicts after Holm's correction across them, of the rises and of the recoveries.

    Gaps are judged by their intervals, and are left alone.
    """
    tested = {key: verdict for key, verdict in verdicts.items() if verdict.tested}
    rises = _holm_adjusted([verdict.rise for verdict in tested.values()])
    recoveries = _holm_adjusted([verdict.recovery for verdict in tested.values()])
    adjusted = dict(verdicts)
    for key, rise, recovery in zip(tested, rises, recoveries, strict=True):
        adjusted[key] = replace(tested[key], rise=rise, recovery=recovery)
    return adjusted


def _testable(seeds: int, widths: int) -> bool:
    return seeds >= LEAST_SEEDS and widths >= LEAST_WIDTHS


def worsenings(
    errors: Array, widths: tuple[int, ...], test_train_ratio: float | None
) -> dict[tuple[int, int], WidthChange]:
    """The wider network's error less the narrower one's, for every pair of widths.

    The pairs are tested as one family, so any of them may be picked after seeing the curve.
    """
    pairs = list(combinations(widths, 2))
    narrower, wider = np.triu_indices(len(widths), 1)
    differences = errors[:, wider] - errors[:, narrower]
    if len(errors) == 1:
        return {
            pair: WidthChange(float(size), None, None, None)
            for pair, size in zip(pairs, differences[0], strict=True)
        }
    estimates = [mean_interval(column, test_train_ratio) for column in differences.T]
    p_values: Sequence[float | None]
    if not _testable(*errors.shape):
        p_values = [None] * len(pairs)
    elif test_train_ratio is None:
        p_values = max_t(differences).tolist()
    else:
        p_values = holm([estimate.p_value for estimate in estimates]).tolist()
    return {
        pair: WidthChange(estimate.mean, estimate.low, estimate.high, p_value)
        for pair, estimate, p_value in zip(pairs, estimates, p_values, strict=True)
    }


def _picked[Key](changes: Mapping[Key, WidthChange], family: int) -> Key:
    """The largest change that stays significant among `family` curves, so that no noisy width hides it.

    Failing that, the most significant, which has the best chance under Holm's correction; or the largest.
    """
    shown = {key: change.p_value or 0.0 for key, change in changes.items() if change.shown}
    safe = [key for key, p_value in shown.items() if p_value * family < ALPHA]
    if shown and not safe:
        return min(shown, key=shown.__getitem__)
    return max(safe or changes, key=lambda key: changes[key].size)


def _upper_limit[Key](changes: Mapping[Key, WidthChange]) -> float:
    return max(0.0, *(np.inf if change.high is None else change.high for change in changes.values()))


def _holm_adjusted(changes: Sequence[WidthChange | None]) -> list[WidthChange | None]:
    # A curve with no such part was still a chance to find one, so it counts toward the family's size.
    p_values = holm([1.0 if one is None or one.p_value is None else one.p_value for one in changes])
    return [one and replace(one, p_value=float(p)) for one, p in zip(changes, p_values, strict=True)]
