"""Checks that each row is a subject of its own. Otherwise a model is scored on people that it has seen."""

import shlex
from collections.abc import Iterator

import numpy as np

from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.checks import names
from survdescent.data.checks.association import rank_correlation
from survdescent.data.checks.case import Case
from survdescent.data.checks.visits import describe_repeated_measurements, has_terminal_events
from survdescent.data.files.dates import holds_dates
from survdescent.data.files.levels import read_spellings
from survdescent.data.files.table import Table
from survdescent.data.subject_rows import read_subject_codes

_LEAST_SUBJECTS = 10
_SHUFFLES = 3
_MIN_ADJACENT_FRACTION = 0.9
_MIN_MIXED_SUBJECTS = 5
_MIN_SCATTERED_SUBJECTS = 20
_MIN_INCOMPLETE_FRACTION = 0.1
_MAX_LATERALITY_LEVELS = 2


def start_stop(case: Case) -> str | None:
    """Rows that begin where the same subject's last one ended."""
    rows = case.file
    if rows.reading.start or rows.reading.subject:
        return None
    table = rows.table.opening
    outcomes = case.cohort.outcomes.take(slice(len(table)))
    starts = dict(case.other_numbers)
    if rows.reading.entry and outcomes.entry is not None:
        starts[rows.reading.entry] = outcomes.entry
    time = outcomes.time
    subjects = [subject[: len(table)] for _, subject in _repeating_identifiers(case)]
    for name, start in starts.items():
        if not (start < time).all():
            continue
        follows = (start[1:] == time[:-1]) & (start[1:] > 0)
        by_chance = np.sum((start[1:] == np.roll(time, len(time) // 2)[1:]) & (start[1:] > 0))
        found = follows.sum() >= max(5 + 3 * by_chance, 0.5 * np.sum(start > 0))
        for subject in subjects:
            order = np.lexsort((time, subject))
            again = np.diff(subject[order]) == 0
            found |= again.sum() >= 3 and np.mean((start[order][1:] == time[order][:-1])[again]) >= 0.8
        if found:
            return (
                f"rows are start-stop intervals: {name!r} takes up where a subject's last "
                f"{rows.reading.time!r} ended. Covariates that change in time are not supported. Name the "
                "subject's column with --subject, which keeps the baseline values and the final outcome."
            )
    return None


def stacked_endpoints(case: Case) -> str | None:
    """One row for each subject and endpoint, as in CDISC's ADTTE. Grouping would still mix the endpoints."""
    rows = case.file
    for name in filter(names.names_the_endpoint, case.other_names):
        table = rows.unreduced if rows.reading.subject else rows.table
        endpoints = read_spellings(table, name).labels
        if 1 < len(endpoints) <= 50 and (len(table) > len(rows.whole) or any(_repeating_identifiers(case))):
            return (
                f"subjects have a row for each of {len(endpoints)} endpoints in {name!r}, such as "
                f"{endpoints[0]!r} and {endpoints[1]!r}. Keep the rows of one, as with "
                f"--where {shlex.quote(f'{name}={endpoints[0]}')}."
            )
    return None


def repeated_subjects(case: Case) -> str | None:
    """Repeated measurements need `subject`. Separate units of one subject, such as eyes, need `group`."""
    identifiers = dict(_repeating_identifiers(case))
    group = case.file.reading.group
    if group and case.cohort.groups is not None:
        identifiers = {case.file.table.find(group): case.cohort.groups} | identifiers
    for name, subject in identifiers.items():
        evidence = describe_repeated_measurements(subject, case.cohort.outcomes)
        if evidence and not _are_paired_organs(case, subject):
            return _describe_visits(name, subject, evidence)
    for name, subject in identifiers.items():
        if (apart := _repeats(subject, _units(case))).any():
            row = int(apart.argmax())
            first = int((subject == subject[row]).argmax())
            return (
                f"{len(subject):,} rows belong to {len(np.unique(subject)):,} subjects in {name!r}: rows "
                f"{case.row_labels[first]} and {case.row_labels[row]} are one. If they are repeated "
                f"measurements, give --subject {shlex.quote(name)}. If each has an outcome of its own, as "
                f"two eyes do, give --group {shlex.quote(name)}."
            )
    return _find_visits_without_outcome(case)


def _describe_visits(name: str, subject: Array, evidence: str) -> str:
    return (
        f"{len(subject):,} rows belong to {len(np.unique(subject)):,} subjects in {name!r}, and are repeated "
        f"measurements: {evidence}. Reduce them to one row per subject with --subject {shlex.quote(name)}."
    )


def _are_paired_organs(case: Case, subject: Array) -> bool:
    """Whether a column of left and right identifies each subject's rows."""
    table = case.file.table
    for name in filter(table.is_text, case.other_names):
        sides = read_spellings(table, name)
        is_side = len(sides.labels) == _MAX_LATERALITY_LEVELS and all(map(names.is_laterality, sides.labels))
        if is_side and len(np.unique(_MAX_LATERALITY_LEVELS * subject + sides.codes)) == len(subject):
            return True
    return False


def _find_visits_without_outcome(case: Case) -> str | None:
    """One row of each subject has the outcome, so the features would come from whichever visit that is."""
    rows = case.file
    if rows.reading.subject or len(rows.kept) == len(rows.whole):
        return None
    for name in case.other_names:
        if not (
            names.is_subject(name) or (rows.reading.group and name == rows.whole.find(rows.reading.group))
        ):
            continue
        subject = read_subject_codes(rows.whole, name)
        repeated_count = np.isin(subject[rows.kept], np.delete(subject, rows.kept)).sum()
        is_unique = len(np.unique(subject[rows.kept])) == len(rows.kept)
        if is_unique and repeated_count >= max(_LEAST_SUBJECTS, _MIN_INCOMPLETE_FRACTION * len(rows.kept)):
            return _describe_visits(name, subject, "only one of a subject's rows has an outcome")
    return None


def repeated_rows(case: Case) -> str | None:
    """Rows that agree in every feature and in the outcome, more often than shuffled outcomes would."""
    cohort = case.cohort
    outcome = _row_hashes(np.column_stack([*cohort.outcomes.arrays().values()]))
    if not cohort.features.columns or len(outcome) - len(np.unique(outcome)) < 0.02 * len(outcome):
        return None
    features, units, random = _row_hashes(cohort.features.values), _units(case), np.random.default_rng(0)
    repeats = _repeats(features + 3 * outcome, units)
    shuffled = (features + 3 * random.permutation(outcome) for _ in range(_SHUFFLES))
    by_chance = np.mean([_repeats(rows, units).sum() for rows in shuffled])
    if repeats.sum() < max(3 * by_chance + 4 * np.sqrt(by_chance) + 5, 0.02 * len(outcome)):
        return None
    # Where many rows share their features anyway, as with a year alone, a model cannot recognise a subject.
    if repeats.sum() < 0.3 * _repeats(features, units).sum():
        return None
    remedy = case.advice("name the subject's column with --subject", "give `groups`")
    return (
        f"{repeats.sum():,} of {len(outcome):,} rows repeat an earlier one in every feature and in the "
        f"outcome, first row {case.row_labels[repeats.argmax()]}; chance would give about {by_chance:.0f}. "
        f"Keep one row a subject, or {remedy}."
    )


def _units(case: Case) -> Array:
    """`[rows]`, equal where rows stay within one split."""
    return np.arange(len(case.row_labels)) if case.cohort.groups is None else case.cohort.groups


def _repeats(keys: Array, units: Array) -> Array:
    """`[rows]`: whether the first row with the same key is in another unit."""
    _, first, key = np.unique(keys, return_index=True, return_inverse=True)
    return units != units[first[key]]


def _row_hashes(values: Array) -> Array:
    """`[rows]` of 64 bits, equal where the rows of `values` are."""
    hashes = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:
        bits = np.where(np.isnan(column), np.inf, column + 0.0).astype(np.float64).view(np.uint64)
        hashes = (hashes ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(31)
    return hashes


def _repeating_identifiers(case: Case) -> Iterator[tuple[str, Array]]:
    """The columns that name subjects and name some twice, each with its `[rows]` of subjects."""
    table = case.file.table
    named = [name for name in case.other_names if names.is_subject(name)]
    if any(len(table.cells(name).unique()) == len(table) for name in named):
        named = [name for name in named if not names.may_name_a_set(name)]
    opening_rows = slice(len(table.opening))
    outcomes = case.cohort.outcomes.take(opening_rows)
    units = _units(case)[opening_rows]
    # A column that is named like an identifier comes first, so that a message names it.
    for name in sorted(case.other_names, key=lambda name: name not in named):
        if (
            name in named
            or _fixes_the_time(table.opening, name, outcomes.time, units)
            or _identifies_visits(table.opening, name, outcomes)
        ):
            subject = read_subject_codes(table, name)
            if max(_LEAST_SUBJECTS, len(table) / 100) <= len(np.unique(subject)) < len(table):
                yield name, subject


def _identifies_visits(table: Table, name: str, outcomes: Outcomes) -> bool:
    """Whether rows that share a value end at an event, whatever the column is called.

    Rows that are not adjacent, as in a file that is sorted by visit, need stronger evidence.
    """
    codes = read_spellings(table, name).codes
    repeat_count = len(codes) - codes.max() - 1
    event_counts = np.bincount(codes, outcomes.ended)
    # A file that is sorted by its outcome has adjacent values too, but with one status each.
    mixed_count = np.sum((event_counts > 0) & (np.bincount(codes, ~outcomes.ended) > 0))
    if np.sum(np.diff(codes) == 0) >= _MIN_ADJACENT_FRACTION * repeat_count:
        is_candidate = mixed_count >= _MIN_MIXED_SUBJECTS
    else:
        is_candidate = mixed_count >= _MIN_SCATTERED_SUBJECTS and event_counts.max() == 1
    return bool(is_candidate) and has_terminal_events(codes, outcomes)


def _fixes_the_time(table: Table, name: str, time: Array, units: Array) -> bool:
    """Whether rows of different `units` that share a value share their time, whatever the column is called.

    A copy of the time does too, but it has a value for each time, or rises and falls with it.
    """
    spellings = read_spellings(table, name)
    first = np.unique(spellings.codes, return_index=True)[1][spellings.codes]
    again = units[first] != units
    if len(spellings.labels) < _LEAST_SUBJECTS or again.sum() < max(10, 0.1 * len(table)):
        return False
    if (
        np.mean((time == time[first])[again]) < 0.95
        or np.unique(time, return_counts=True)[1].max() > len(time) / 2
    ):
        return False
    if holds_dates(table, name) or any("." in label or "," in label for label in spellings.labels):
        return False
    labels = spellings.labels
    by_size = np.argsort(sorted(range(len(labels)), key=lambda code: (len(labels[code]), labels[code])))
    return abs(rank_correlation(by_size[spellings.codes], time)) < 0.5
