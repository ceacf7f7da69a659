"""A leak that no single column shows, such as age at exit beside age, found by what a model then achieves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from survdescent.core.cox import fit_cox
from survdescent.core.errors import listing
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.checks.association import spread_rows
from survdescent.data.checks.case import Case
from survdescent.data.cohort import Features

_ROWS = 1200  # half choose the columns and fit, and half score
_MOST_COLUMNS = 6
_BLOCK = 500  # columns whose pairs are compared at once
_LEAST_EVENTS, _LEAST_PAIRS = 5, 150
_TOO_GOOD = 0.97
# Two columns that reach this only together, each nearly useless alone, differ by the time.
_TOO_GOOD_FOR_A_DIFFERENCE, _SHARE_ALONE = 0.85, 0.4


@dataclass(frozen=True)
class JointLeak:
    names: list[str]
    latest: str  # the one that rises most with the time
    concordance: float

    @property
    def reason(self) -> str:
        """To read after `latest`."""
        others = listing([repr(name) for name in self.names if name != self.latest])
        return (
            f"gives the outcome away: {f'with {others} ' if others else ''}it ranks rows that a Cox model "
            f"has not seen with a C-index of {self.concordance:.3f}"
        )


def leaking_combination(case: Case) -> str | None:
    leak = joint_leak(case.cohort.features, case.cohort.outcomes)
    if leak is None:
        return None
    return f"{leak.latest!r} {leak.reason}. Keep only features that were known at baseline."


def joint_leak(features: Features, outcomes: Outcomes) -> JointLeak | None:
    """The fewest numeric columns from which the time follows, by a sum or, in logarithms, by a ratio."""
    # Where events are rare, they are still half of the rows.
    shuffled = spread_rows(len(outcomes), len(outcomes))
    events, others = shuffled[outcomes.event[shuffled]], shuffled[~outcomes.event[shuffled]]
    others = others[: max(_ROWS // 2, _ROWS - len(events))]
    rows = np.concatenate([events[: _ROWS - len(others)], others])
    outcomes, values = outcomes.take(rows), features.values[rows]
    observed = outcomes.time - (0 if outcomes.entry is None else outcomes.entry)
    numeric = np.array([column.levels is None for column in features.columns], dtype=bool)
    numeric &= np.isnan(values).mean(0) < 0.5
    positive = numeric & ~(values <= 0).any(0)
    for chosen, logs in ((numeric, False), (positive, True)):
        if not chosen.any() or not observed.any():
            continue
        x = np.log(values[:, chosen]) if logs else values[:, chosen]
        time = np.log(np.maximum(observed, observed[observed > 0].min())) if logs else observed
        for columns in _best_columns(x[::2], time[::2]):
            if found := _judge(x[:, columns], outcomes):
                names = [features.columns[place].name for place in np.flatnonzero(chosen)[columns]]
                return JointLeak(names, names[found[1]], found[0])
    return None


def _standard(x: Array) -> Array:
    """Columns of mean 0 and length 1, or all 0 if constant. A missing value becomes the mean."""
    present = ~np.isnan(x)
    centred = np.where(present, x - np.nansum(x, 0) / np.maximum(present.sum(0), 1), 0)
    length = np.linalg.norm(centred, axis=0)
    return centred / np.where(length > 0, length, 1)


def _best_columns(x: Array, time: Array) -> Iterator[list[int]]:
    """Ever more columns that explain `time` by least squares, while they explain most of it."""
    x, time = _standard(x), _standard(time[:, None])[:, 0]
    alone = time @ x
    yield [int(np.abs(alone).argmax())]
    if x.shape[1] < 2:
        return
    best, columns = -1.0, []
    for first in range(0, x.shape[1], _BLOCK):
        own, between = alone[first : first + _BLOCK, None], x[:, first : first + _BLOCK].T @ x
        free = 1 - between**2
        explained = own**2 + (alone - own * between) ** 2 / np.where(free > 1e-12, free, np.inf)
        if explained.max() > best:
            one, other = np.unravel_index(explained.argmax(), explained.shape)
            best, columns = explained.max(), sorted({first + int(one), int(other)})
    while True:
        basis = np.linalg.qr(x[:, columns])[0]
        left, rest = time - basis @ (time @ basis), x - basis @ (basis.T @ x)
        if left @ left < 0.5:
            yield columns
        if len(columns) >= min(_MOST_COLUMNS, x.shape[1]):
            return
        gain = (left @ rest) ** 2 / ((rest**2).sum(0) + 1e-12)
        gain[columns] = -1
        columns = [*columns, int(gain.argmax())]


def _judge(x: Array, outcomes: Outcomes) -> tuple[float, int] | None:
    """If Cox PH on the even rows is too good on the odd ones: its C-index, and the column of longest life."""
    complete, is_even = ~np.isnan(x).any(1), np.arange(len(x)) % 2 == 0
    train, test = outcomes.take(complete & is_even), outcomes.take(complete & ~is_even)
    # A pair is an event, and a row that was at risk then and outlived it.
    pairs = test.time[test.event, None] < test.time
    if test.entry is not None:
        pairs &= test.time[test.event, None] > test.entry
    if min(train.events, test.events) < _LEAST_EVENTS or pairs.sum() < _LEAST_PAIRS:
        return None

    def concordance(score: Array) -> float:
        return float(0.5 + np.sign(score[test.event, None] - score)[pairs].mean() / 2)

    seen, unseen = x[complete & is_even], x[complete & ~is_even]
    # The ridge only keeps a perfect fit finite.
    coefficients = fit_cox(seen, train, ridge=1e-6).coefficients
    together = concordance(unseen @ coefficients)
    if together < _TOO_GOOD_FOR_A_DIFFERENCE:
        return None
    alone = max(abs(concordance(column) - 0.5) for column in unseen.T)
    if together >= _TOO_GOOD or (x.shape[1] == 2 and alone < _SHARE_ALONE * (together - 0.5)):
        return together, int((coefficients * seen.std(0)).argmin())
    return None
