"""A cohort from a user's file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.checks.case import Case
from survdescent.data.checks.catalogue import passed
from survdescent.data.cohort import Cohort, ReadingRecord
from survdescent.data.feature_columns import FeatureColumn, check_levels, read_feature, read_subgroups, stack
from survdescent.data.files.formats import read_table
from survdescent.data.files.levels import read_levels
from survdescent.data.files.table import Table
from survdescent.data.outcome_columns import OutcomeRows, read_outcome_rows
from survdescent.data.reading import Reading


def read_cohort(path: Path, **keys: Any) -> Cohort:
    """The rows of `path` that have an outcome, once they pass every check. `keys` are a `Reading`'s."""
    return cohort_from_table(read_table(path), **keys)


def cohort_from_table(table: Table, **keys: Any) -> Cohort:
    reading = Reading(**keys)
    if not reading.features:
        raise InputError(f"{table.source}: name at least one feature. `survdescent inspect` suggests some.")
    rows = read_outcome_rows(table, reading)
    return passed(assemble(rows, named_features(rows)), reading.accept)


def named_features(rows: OutcomeRows) -> list[FeatureColumn]:
    table, reading = rows.table, rows.reading
    names = [table.find(name) for name in reading.features]
    declared = {table.find(name) for name in reading.categorical}
    # Entry and the start are known at baseline, so they may be features too.
    ends = {name: role for role, name in reading.outcome_columns.items() if role not in ("entry", "start")}
    if reading.subject:
        ends[table.find(reading.subject)] = "subject"
    for name, count in Counter(names).items():
        if name in ends:
            raise InputError(
                f"{table.source}: {name!r} is the {ends[name]} column, so it cannot be a feature."
            )
        if count > 1:
            raise InputError(f"{table.source}: the feature {name!r} is named more than once.")
    if unused := declared.difference(names):
        raise InputError(
            f"{table.source}: {min(unused)!r} is declared categorical but is not among the features."
        )
    features = [read_feature(table, name, categorical=name in declared) for name in names]
    for feature in features:
        check_levels(table.source, feature.column)
        if np.isnan(feature.values).all():
            raise InputError(
                f"{table.source}, column {feature.column.name!r} has no values in the rows with an outcome. "
                "Leave it out of the features."
            )
    return features


def assemble(rows: OutcomeRows, features: Sequence[FeatureColumn]) -> Case:
    """The cohort as it was read, not yet checked."""
    table, reading = rows.table, rows.statuses.written_in(rows.reading)
    units = {feature.column.name: feature.unit for feature in features if feature.column.levels is None}
    reading = replace(reading, units={**reading.units, **units})
    notes = rows.notes | {note: count for feature in features for note, count in feature.notes.items()}
    used = {*reading.outcome_columns.values(), *(feature.column.name for feature in features)}
    notes |= {
        f"In {name!r}, a declared code was read as missing": n
        for name, n in rows.coded.items()
        if name in used
    }
    cohort = Cohort(
        stack(features, len(table)),
        rows.outcomes,
        _read_groups(table, reading.group) if reading.group else None,
        record=ReadingRecord(rows.excluded, notes, reading=reading.to_json()),
        by=read_subgroups(table, reading.by) if reading.by else None,
        source_rows=table.positions,
    )
    return Case(cohort, table.source, table.row_labels, rows)


def _read_groups(table: Table, name: str) -> Array:
    """`[rows]` of integers, equal where the patient or site is the same."""
    codes = read_levels(table, name).codes
    if (codes < 0).any():
        raise InputError(
            f"{table.describe_cell(name, int(codes.argmin()))} names no group. Give every row one."
        )
    return codes
