"""What an audit fits, and at which times it looks. Planning reads this, so it imports nothing heavy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from survdescent.audit.folds import DEFAULT_SPLITS
from survdescent.audit.small_counts import is_rare_level, with_shareable_levels
from survdescent.core.errors import InputError, listing, nearest_hint
from survdescent.core.outcomes import Outcomes
from survdescent.core.time_grid import checked_times, last_horizon, rounded
from survdescent.data.cohort import Cohort


@dataclass(frozen=True)
class Design:
    """See docs/audit.md for each setting."""

    model: str = "auto"
    splits: int = DEFAULT_SPLITS
    times: Sequence[float] = ()
    rivals: Sequence[str] = ()  # besides those that the verdict needs
    networks: Mapping[str, Any] = field(default_factory=dict)  # settings of the blend's networks
    reference: Mapping[str, str] = field(default_factory=dict)  # by feature, the level to compare with
    kaplan_meier_weights: bool = False  # one censoring curve for all rows

    @property
    def compared(self) -> list[str]:
        """The registry's names of the estimators that are fitted beside the audited one."""
        # Cox PH cannot be its own challenger.
        needed = ["kaplan_meier", "cox_ph", "cox_shrunk", *(["auto"] if self.model == "cox" else [])]
        return list(dict.fromkeys([*needed, *self.rivals]))


def prepared(cohort: Cohort) -> Cohort:
    """As every part of an audit sees it, so that no model or table holds the name of a rare level."""
    return replace(cohort, features=with_shareable_levels(cohort.features))


def horizons_of(outcomes: Outcomes, asked: Sequence[float]) -> list[float]:
    """Those asked for, or else the quartiles of the event times as round numbers."""
    first, last = outcomes.origin, last_horizon(outcomes)
    if not asked:
        times = outcomes.time[outcomes.event & (outcomes.time > first)]
        quartiles = (
            np.quantile(times, [0.25, 0.5, 0.75], method="inverted_cdf") if times.size else np.empty(0)
        )
        # Ages that run from 70 to 75 need a third digit.
        fitting = (rounded(quartiles, digits) for digits in range(2, 17))
        inside = (at[(at > first) & (at <= last)] for at in fitting)
        return np.unique(next((at for at in inside if at.size), [last])).tolist()
    times = np.unique(checked_times(asked, outcomes.time.max()))
    if times[-1] > last:
        raise InputError(
            f"The time {times[-1]:.10g} is past the last at which enough rows are still followed, "
            f"{last:.10g}. Give earlier --times."
        )
    if times[0] <= first:
        raise InputError(
            f"The time {times[0]:.10g} is not after {first:.10g}, when enough rows have first entered. "
            "Give later --times, on the scale of the time column."
        )
    return times.tolist()


def check_reference(cohort: Cohort, reference: Mapping[str, str]) -> None:
    columns = prepared(cohort).features.columns if reference else ()
    levels = {column.name: column.levels for column in columns if column.levels}
    for name, level in reference.items():
        if name not in levels:
            hint = nearest_hint(name, levels) or " Name it in --categorical if its numbers are codes."
            raise InputError(f"--reference {name}={level}: {name!r} is no categorical feature.{hint}")
        named = [label for label in levels[name] if not is_rare_level(label)]
        if level not in named:
            raise InputError(
                f"--reference {name}={level}: no such level with enough rows. "
                f"It has {listing([*map(repr, named)])}."
            )
