"""Values in new rows that a model has not seen. Python, `predict` and `evaluate` all find them here."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from survdescent.core.errors import InputError, counted, listing
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.cohort import Column, Features
from survdescent.estimators.known_features import KnownFeature

# The name in `accept` under which an unseen level is treated as missing.
UNSEEN_LEVEL = "unseen_level"

_MAX_MAGNITUDE = 1e30
_MAX_EXAMPLES = 5
# A random test split has a few values just outside the training range. Python warns when they exceed this
# fraction of the rows, or when one is outside by this fraction of the range.
_MAX_QUIET_ROW_FRACTION = 0.1
_MAX_QUIET_DISTANCE = 0.25
# A training fold can lack a level by chance if it has few test rows, and such levels are rare together.
_MAX_RARE_LEVEL_ROWS = 4
_MAX_RARE_LEVEL_FRACTION = 0.05


class UnseenLevelWarning(UserWarning):
    """A level that the training rows did not have was treated as missing."""


class ExtrapolationWarning(UserWarning):
    """A row is empty, or has a value outside the training range."""


class MissingValueWarning(UserWarning):
    """A missing value was imputed."""


@dataclass(frozen=True)
class FeatureIssue:
    """The `rows` (indices) in which one feature has one kind of issue, and their `values` in `column`.

    An `extrapolated` value is outside the training range. A `far` one is past the feature's limits too.
    """

    kind: Literal["missing", "unseen_level", "extrapolated", "far"]
    known: KnownFeature
    column: Column
    rows: Array
    values: Array

    def describe(self, row_labels: Array, outcomes: Outcomes | None = None) -> str:
        """A sentence with the feature, example values and rows, and the counts of rows and events."""
        name = repr(self.known.name)
        examples = listing(self._format_values(np.unique(self.values)), _MAX_EXAMPLES)
        problem = {
            "missing": f"no value of {name}",
            "unseen_level": f"a level of {name} that the model has not seen: {examples}",
            "extrapolated": f"a value of {name} outside {self.known.describe_range()}: {examples}",
            "far": f"a value of {name} far outside {self.known.describe_range()}: {examples}",
        }[self.kind]
        events = "" if outcomes is None else f", with {counted(outcomes.take(self.rows).events, 'event')},"
        return (
            f"{len(self.rows):,} of {len(row_labels):,} rows{events} have {problem} "
            f"(first in row {row_labels[self.rows[0]]})."
        )

    def format_notes(self) -> list[str]:
        """A note for each of `rows`."""
        name = self.known.name
        if self.kind == "missing":
            return [f"{name} is missing and was filled in"] * len(self.rows)
        problem = {
            "unseen_level": "an unseen level",
            "extrapolated": f"outside {self.known.describe_range()}",
            "far": "far outside the training data",
        }[self.kind]
        return [f"{name} = {value} is {problem}" for value in self._format_values(self.values)]

    def _format_values(self, values: Array) -> list[str]:
        levels = self.column.levels
        if levels is None or self.kind == "missing":
            return [f"{value:g}" for value in values]
        return [repr(levels[int(code)]) for code in values]


def find_feature_issues(features: Features, known_features: Sequence[KnownFeature]) -> Iterator[FeatureIssue]:
    """`features` has the training columns, in their order. A value has at most one issue."""
    for known, column, values in zip(known_features, features.columns, features.values.T, strict=True):
        is_missing = np.isnan(values)
        is_far = known.is_far(values)
        issues = (
            ("missing", is_missing),
            ("unseen_level", np.isnan(known.recoded(column, values)) & ~is_missing),
            ("extrapolated", known.is_outside_range(values) & ~is_far),
            ("far", is_far),
        )
        for kind, mask in issues:
            if mask.any():
                yield FeatureIssue(kind, known, column, np.flatnonzero(mask), values[mask])  # type: ignore[arg-type]


def screen_rows(
    features: Features, known_features: Sequence[KnownFeature], accept_unseen_levels: bool
) -> tuple[Array, Array]:
    """Whether each row gets a prediction, and its note. Both are `[rows]`."""
    is_usable = np.ones(len(features), dtype=bool)
    imputed_counts = np.zeros(len(features), dtype=int)
    notes = np.full(len(features), "", dtype=object)
    for issue in find_feature_issues(features, known_features):
        is_accepted = issue.kind == "unseen_level" and accept_unseen_levels
        suffix = ", taken as missing" if is_accepted else ""
        append_notes(notes, issue.rows, np.array(issue.format_notes(), dtype=object) + suffix)
        if issue.kind == "missing" or is_accepted:
            imputed_counts[issue.rows] += 1
        elif issue.kind != "extrapolated":
            is_usable[issue.rows] = False
    is_empty = imputed_counts == len(known_features)
    notes[is_empty] = "the row has no value that the model knows"
    is_usable &= ~is_empty
    notes[~is_usable] = "no prediction: " + notes[~is_usable]
    return is_usable, notes


def append_notes(notes: Array, rows: Array, text: str | Array) -> None:
    """Append `text` to `notes[rows]` in place, after a semicolon where there is a note already."""
    notes[rows] = np.where(notes[rows] == "", "", notes[rows] + "; ") + text


def check_prediction_rows(
    features: Features,
    known_features: Sequence[KnownFeature],
    row_labels: Array,
    outcomes: Outcomes | None,
    accept_unseen_levels: bool,
) -> None:
    """For a Python call: raise `InputError` for an unseen level, and warn of every other issue.

    `score` passes `outcomes`. It must work in scikit-learn's cross-validation, so a rare level only warns.
    """
    issues = list(find_feature_issues(features, known_features))
    for issue in issues:
        if issue.kind != "unseen_level" or accept_unseen_levels:
            continue
        if outcomes is None or not _has_only_rare_levels(issue, len(features)):
            raise InputError(
                f"{issue.describe(row_labels, outcomes)} Recode the level, or set the estimator's "
                f"accept=[{UNSEEN_LEVEL!r}] to treat it as missing."
            )
    if (is_too_large := (np.abs(features.values) > _MAX_MAGNITUDE).any(0)).any():
        raise InputError(
            f"A value of {known_features[int(is_too_large.argmax())].name!r} is too large to predict from."
        )
    if empty_count := np.isnan(features.values).all(1).sum():
        message = f"{empty_count:,} of {len(features):,} rows have no value at all, and are imputed whole."
        _warn(message, ExtrapolationWarning)
    warn_of_missing_values(features)
    for issue in issues:
        if issue.kind == "unseen_level":
            _warn(f"{issue.describe(row_labels, outcomes)} It is treated as missing.", UnseenLevelWarning)
        elif issue.kind == "far" or (issue.kind == "extrapolated" and _is_material(issue, len(features))):
            _warn(issue.describe(row_labels), ExtrapolationWarning)


def warn_of_missing_values(features: Features) -> None:
    """One warning for all features, with the number of rows in which each is missing."""
    counts = zip(features.columns, np.isnan(features.values).sum(0).tolist(), strict=True)
    if missing := [f"{column.name!r} in {counted(count, 'row')}" for column, count in counts if count]:
        _warn(f"Missing values are imputed: {listing(missing)}.", MissingValueWarning)


def _has_only_rare_levels(issue: FeatureIssue, row_count: int) -> bool:
    _, counts = np.unique(issue.values, return_counts=True)
    # A small test fold can hold every row of a rare level, but those are never most of the fold.
    max_row_count = max(min(_MAX_RARE_LEVEL_ROWS, row_count // 2), _MAX_RARE_LEVEL_FRACTION * row_count)
    return bool(counts.max() <= _MAX_RARE_LEVEL_ROWS and counts.sum() <= max_row_count)


def _is_material(issue: FeatureIssue, row_count: int) -> bool:
    return bool(
        len(issue.rows) > _MAX_QUIET_ROW_FRACTION * row_count
        or issue.known.is_outside_range(issue.values, _MAX_QUIET_DISTANCE).any()
    )


def _warn(message: str, category: type[Warning]) -> None:
    """Attribute the warning to the first caller outside this package."""
    warnings.warn(message, category, skip_file_prefixes=(str(Path(__file__).parent),))
