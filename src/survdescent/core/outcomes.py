"""What was seen of each subject: when follow-up began and ended, and why it ended."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = Array | slice

SPLITS = ("train", "validation", "test")

# With delayed entry, one early death among fewer subjects than this would pull down the whole curve.
LEAST_AT_RISK = 10

# The tolerance of `aeqSurv` in R's survival package, relative to the mean of the distinct times.
_TIE_TOLERANCE = float(np.sqrt(np.finfo(np.float64).eps))
_MERGED_TIME_DIGITS = 12

_DTYPES = {"time": np.float64, "event": bool, "entry": np.float64, "competing": bool}


def is_after(times: Array, origin: float) -> Array:
    """An origin of 0 stands for no delayed entry, and then time 0 counts too."""
    return (times > origin) | (origin <= 0)


@dataclass(frozen=True)
class Outcomes:
    """Follow-up `time`, and whether it ended in the `event` of interest. Each field is `[rows]`.

    With `entry`, a row is at risk only after that time. `competing` marks the rows that ended in another
    event, which rules out the one of interest. A row with neither event is censored.

    >>> Outcomes([5, 8, 9], [1, 0, 0], competing=[0, 1, 0]).ended
    array([ True,  True, False])
    """

    time: Array
    event: Array
    entry: Array | None = None
    competing: Array | None = None

    def __post_init__(self) -> None:
        for name, values in self.arrays().items():
            object.__setattr__(self, name, np.asarray(values, dtype=_DTYPES[name]))

    def __len__(self) -> int:
        return len(self.time)

    def arrays(self) -> dict[str, Array]:
        """The fields that are present, by name."""
        return {name: getattr(self, name) for name in _DTYPES if getattr(self, name) is not None}

    @classmethod
    def stored_in(cls, arrays: dict[str, Array]) -> Self:
        return cls(**{name: arrays[name] for name in _DTYPES if name in arrays})

    @property
    def events(self) -> int:
        return int(self.event.sum())

    @property
    def competing_events(self) -> int:
        return 0 if self.competing is None else int(self.competing.sum())

    @property
    def ended(self) -> Array:
        """`[rows]`: whether follow-up ended in an event of either kind."""
        return self.event if self.competing is None else self.event | self.competing

    def take(self, rows: Rows) -> Self:
        return replace(self, **{name: values[rows] for name, values in self.arrays().items()})

    def simplified(self) -> Self:
        """Without an entry that is always 0, or a competing event that never happens."""
        enters_late = self.entry is not None and self.entry.any()
        return replace(
            self,
            entry=self.entry if enters_late else None,
            competing=self.competing if self.competing_events else None,
        )

    def by_cause(self) -> list[Self]:
        """The event of interest, then any competing one, each with the other counted as censoring."""
        causes = [self.event] if self.competing is None else [self.event, self.competing]
        return [replace(self, event=cause, competing=None) for cause in causes]

    def any_cause(self) -> Self:
        """With both kinds of event counted as one."""
        return replace(self, event=self.ended, competing=None)

    def censored_after(self, end: float) -> Self:
        """With the events after `end` counted as censoring."""
        in_time = self.time <= end
        competing = None if self.competing is None else self.competing & in_time
        return replace(self, event=self.event & in_time, competing=competing)

    def risk_order(self) -> Array:
        """Latest first and, at a tie, censored rows, then competing events, then events of interest."""
        return np.lexsort((self.event, self.ended, -self.time))

    def at_risk(self, times: Array) -> Array:
        """`[times]`: how many rows are under observation at each time."""
        followed = len(self) - np.searchsorted(np.sort(self.time), times, "left")
        if self.entry is None:
            return followed
        return followed - (len(self) - np.searchsorted(np.sort(self.entry), times, "left"))

    @cached_property
    def origin(self) -> float:
        """Curves are for subjects who are free of events at this time: when enough are first at risk."""
        if self.entry is None or not len(self):
            return 0.0
        entries = np.unique(self.entry)
        at_risk = self.at_risk(np.nextafter(entries, np.inf))
        return float(entries[np.argmax(at_risk >= min(LEAST_AT_RISK, at_risk.max() / 2))])


def merge_near_ties(outcomes: Outcomes) -> Outcomes:
    """Make times and entries that differ only by floating-point error equal, as R's `aeqSurv` does.

    Non-finite values are unchanged. Unlike R, there is no absolute tolerance, so the unit has no effect.

    >>> merge_near_ties(Outcomes([0.1 + 0.2, 0.3, 0.7 - 0.4], [1, 0, 1])).time.tolist()
    [0.3, 0.3, 0.3]
    """
    fields = {name: values for name, values in outcomes.arrays().items() if name in ("time", "entry")}
    distinct = np.unique(np.concatenate([values[np.isfinite(values)] for values in fields.values()]))
    if len(distinct) < 2:
        return outcomes
    scale = np.abs(distinct).mean()
    starts_run = np.append(True, np.diff(distinct) > _TIE_TOLERANCE * scale)
    if starts_run.all():
        return outcomes
    run_starts = distinct[starts_run]
    # R keeps the smallest value of a run. Rounding puts 4.999999999999999 at a horizon of 5.
    rounded_starts = run_starts.round(_MERGED_TIME_DIGITS - int(np.ceil(np.log10(scale))))
    merged = np.where(np.bincount(starts_run.cumsum() - 1) > 1, rounded_starts, run_starts)
    return replace(
        outcomes,
        **{
            name: np.where(
                np.isfinite(values), merged[np.searchsorted(run_starts, values, "right") - 1], values
            )
            for name, values in fields.items()
        },
    )
