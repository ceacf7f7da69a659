"""Distinguish repeated measurements of one subject from the members of a cluster, such as two eyes."""

import numpy as np

from survdescent.core.outcomes import Array, Outcomes

_SHUFFLE_COUNT = 5
# Clustered rows show no reversal with a probability of about exp(-expected).
_MIN_EXPECTED_REVERSALS = 4
_MAX_REVERSAL_RATIO = 0.1
_MIN_REPEATED_EVENTS = 3
_MIN_REPEATED_FRACTION = 0.9


def describe_repeated_measurements(subject: Array, outcomes: Outcomes) -> str | None:
    """The evidence that each subject's rows share one outcome, or None. `subject` is `[rows]` of codes."""
    if _repeats_event_times(subject, outcomes):
        return "a subject's rows repeat one outcome"
    if has_terminal_events(subject, outcomes):
        return "no subject is followed after an event"
    return None


def has_terminal_events(subject: Array, outcomes: Outcomes) -> bool:
    """Whether a censored row follows an event of its subject far less often than under shuffled subjects."""
    random = np.random.default_rng(0)
    expected = np.mean(
        [_count_reversals(random.permutation(subject), outcomes) for _ in range(_SHUFFLE_COUNT)]
    )
    observed = _count_reversals(subject, outcomes)
    return bool(expected >= _MIN_EXPECTED_REVERSALS and observed <= _MAX_REVERSAL_RATIO * (expected - 1))


def _count_reversals(subject: Array, outcomes: Outcomes) -> int:
    """How often a subject's next row after an event is censored. Tied times keep the file's order."""
    order = np.lexsort((outcomes.time, subject))
    ended = outcomes.ended[order]
    return int(np.sum((np.diff(subject[order]) == 0) & ended[:-1] & ~ended[1:]))


def _repeats_event_times(subject: Array, outcomes: Outcomes) -> bool:
    """Members of a cluster are often censored together, but rarely all have an event at the same time."""
    _, first_rows, codes = np.unique(subject, return_index=True, return_inverse=True)
    repeats_first = outcomes.ended & (outcomes.time == outcomes.time[first_rows[codes]])
    row_counts = np.bincount(codes)
    is_informative = (row_counts > 1) & (np.bincount(codes, outcomes.ended) > 0)
    repeat_count = np.sum(is_informative & (np.bincount(codes, repeats_first) == row_counts))
    return bool(repeat_count >= max(_MIN_REPEATED_EVENTS, _MIN_REPEATED_FRACTION * is_informative.sum()))
