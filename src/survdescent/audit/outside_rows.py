"""The cohort on which a saved model is scored, and the faults for which it is rejected."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from survdescent.audit.small_counts import is_rare_level, with_shareable_levels
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array, is_after
from survdescent.data.cohort import Cohort, Features
from survdescent.data.feature_columns import read_feature, stack
from survdescent.data.files.table import Table
from survdescent.estimators.base import Estimator
from survdescent.estimators.known_features import KnownFeature
from survdescent.estimators.row_screening import UNSEEN_LEVEL, FeatureIssue, find_feature_issues
from survdescent.estimators.training_overlap import Overlap, find_training_overlap

# The names by which --accept passes these checks, and what each guards against.
OUTSIDE_CHECKS = {
    "empty_feature": "a feature has no value that the model knows",
    UNSEEN_LEVEL: "a level that the model has not seen is scored as missing",
    "feature_unit": "a feature looks to be in another unit than the model's",
    "feature_range": "values far outside the training data are scored as they are",
    "time_unit": "the time looks to be in another unit than the model's",
}
# For a page, which shows no value of a patient's.
_NOTES = {
    "missing": "was missing, and was filled in",
    "unseen_level": "had a level that the model has not seen, taken as missing",
    "extrapolated": "was outside the model's range, and was scored as it is",
    "far": "was far outside the training data, and was scored as it is",
}
# A feature is in another unit if more than this fraction of its values is outside the training range,
_MAX_FRACTION_OUTSIDE = 0.5
# or if its median and upper quartile both differ from those of training by this factor.
_MAX_QUARTILE_RATIO = 5.0
_MIN_ROWS_FOR_QUARTILES = 30
# A long tail gives a few far values, which are scored. More, or one that repeats, suggest another coding.
_MAX_ISOLATED_ROWS = 2
_MAX_ISOLATED_FRACTION = 0.02
# Another unit multiplies both the length of follow-up and the events expected in it, by 4 at the least.
_LEAST_MISS, _LEAST_PRODUCT = 2.5, 12.0
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class ValidationCohort:
    """`cohort` lacks the rows that ended by the model's origin. They had `early_event_count` events."""

    cohort: Cohort
    overlap: Overlap
    early_event_count: int


def prepare_validation_cohort(
    model: Estimator, table: Table, cohort: Cohort, accept: Collection[str]
) -> ValidationCohort:
    """`cohort` has the outcomes of the rows of `table`. No row is left out for the values of its features."""
    cohort = replace(cohort, features=model.features_of(table))
    overlap = find_training_overlap(model, cohort)
    if overlap == "identical" and any(map(_has_unnamed_levels, model.known_)):
        cohort = replace(cohort, features=_read_audited_features(model, table))
    issues = list(find_feature_issues(cohort.features, model.known_))
    accepted = dict(cohort.record.accepted)
    for check, message in _find_faults(model, cohort, issues, table.row_labels):
        if check not in accept:
            raise InputError(
                f"{table.source}: {message} If the file is right as it is, add --accept {check}."
            )
        accepted[check] = OUTSIDE_CHECKS[check]

    is_kept = is_after(cohort.outcomes.time, model.origin)
    if not is_kept.any():
        raise InputError(
            f"{table.source}: no row is followed past time {model.origin:g}, where the model starts."
        )
    excluded = {"ended before the time from which the model predicts": int((~is_kept).sum())}
    notes = {f"{issue.known.name} {_NOTES[issue.kind]}": int(is_kept[issue.rows].sum()) for issue in issues}
    record = replace(
        cohort.record,
        excluded=_counted(cohort.record.excluded | excluded),
        notes=_counted(cohort.record.notes | notes),
        accepted=accepted,
    )
    kept = replace(cohort if is_kept.all() else cohort.take(is_kept), record=record)
    return ValidationCohort(kept, overlap, cohort.outcomes.events - kept.outcomes.events)


def _has_unnamed_levels(known: KnownFeature) -> bool:
    return any(map(is_rare_level, known.levels or ()))


def _read_audited_features(model: Estimator, table: Table) -> Features:
    """The development file's features, with the rare levels renamed as its audit renamed them."""
    columns = [
        read_feature(table, known.name, categorical=known.levels is not None) for known in model.known_
    ]
    return with_shareable_levels(stack(columns, len(table)))


def _find_faults(
    model: Estimator, cohort: Cohort, issues: list[FeatureIssue], row_labels: Array
) -> Iterator[tuple[str, str]]:
    """Each failed check's name and message. A feature yields only the first check that it fails."""
    features = cohort.features
    issues_by_feature: dict[str, dict[str, FeatureIssue]] = defaultdict(dict)
    for issue in issues:
        issues_by_feature[issue.known.name][issue.kind] = issue
    for known, column, values in zip(model.known_, features.columns, features.values.T, strict=True):
        by_kind = issues_by_feature[known.name]
        texts = {kind: issue.describe(row_labels, cohort.outcomes) for kind, issue in by_kind.items()}
        if np.isnan(known.recoded(column, values)).all():
            example = f", such as {known.levels[0]!r}" if known.levels else ""
            yield (
                "empty_feature",
                " ".join([f"{known.name!r} has no value that the model knows{example}.", *texts.values()]),
            )
        elif "unseen_level" in by_kind:
            hint = " An audit's model has no name for a level of under 5 rows." * _has_unnamed_levels(known)
            advice = f"Recode it, or name it as missing with --missing {known.name}=LEVEL."
            yield UNSEEN_LEVEL, f"{texts['unseen_level']}{hint} {advice}"
        elif symptom := _find_unit_symptom(known, values[~np.isnan(values)]):
            details = [texts[kind] for kind in ("extrapolated", "far") if kind in texts]
            yield "feature_unit", " ".join([symptom, *details, "Is its unit the same as in training?"])
        elif "far" in by_kind and not _is_isolated(by_kind["far"], len(values)):
            advice = "Name a code for no value with --missing."
            yield "feature_range", f"{texts['far']} {advice}"
    sample = cohort.take(slice(None, None, max(len(features) // _SAMPLE_ROWS, 1)))
    if message := _another_unit(model, sample):
        yield "time_unit", message


def _is_isolated(issue: FeatureIssue, row_count: int) -> bool:
    _, counts = np.unique(issue.values, return_counts=True)
    max_row_count = max(_MAX_ISOLATED_ROWS, _MAX_ISOLATED_FRACTION * row_count)
    return bool(counts.max() <= _MAX_ISOLATED_ROWS and counts.sum() <= max_row_count)


def _find_unit_symptom(known: KnownFeature, values: Array) -> str | None:
    """`values` has no NaN."""
    is_outside = known.is_outside_range(values) | known.is_far(values)
    if is_outside.sum() > max(_MAX_FRACTION_OUTSIDE * len(values), 1):
        return (
            f"{is_outside.mean():.0%} of the values of {known.name!r} lie outside {known.describe_range()}."
        )
    if len(values) < _MIN_ROWS_FOR_QUARTILES or min(known.quartiles, default=0) <= 0:
        return None
    quartiles = np.quantile(values, [0.5, 0.75])
    ratios = quartiles / known.quartiles
    if ratios.min() > 0 and (ratios.min() >= _MAX_QUARTILE_RATIO or ratios.max() <= 1 / _MAX_QUARTILE_RATIO):
        return (
            f"The median of {known.name!r} in these {len(values):,} rows is {quartiles[0]:g}, "
            f"and was {known.quartiles[0]:g} in training."
        )
    return None


def _counted(counts: dict[str, int]) -> dict[str, int]:
    return {text: rows for text, rows in counts.items() if rows}


def _another_unit(model: Estimator, cohort: Cohort) -> str | None:
    """Follow-up can be longer or shorter than the model's, and risk higher or lower. It takes both."""
    outcomes, end = cohort.outcomes.censored_after(model.follow_up), model.follow_up
    curves, entry = model.curves(cohort.features), outcomes.entry
    left, entered = (
        np.maximum(curves.survival(np.minimum(times, end)[:, None]), 1e-12)
        for times in (outcomes.time, np.zeros(len(outcomes)) if entry is None else entry)
    )
    expected, longest = float(np.log(entered / left).sum()), float(outcomes.time.max())
    seen = int(outcomes.ended.sum()) if model.has_competing else outcomes.events
    # Each miss is the least that the number of events allows.
    too_few = expected / (seen + 2 * np.sqrt(seen) + 2)
    too_many = (seen - 2 * np.sqrt(seen)) / max(expected, 1)
    longer = too_few > _LEAST_MISS and too_few * longest > _LEAST_PRODUCT * end
    shorter = too_many > _LEAST_MISS and too_many * end > _LEAST_PRODUCT * longest
    if not (longer or shorter or longest <= model.origin > 0):
        return None
    return (
        f"the unit of time differs from the model's. Follow-up here runs to {longest:,.4g} and the model's "
        f"to {end:,.4g}, and in the time that both cover there are {seen:,} events where it expects "
        f"{expected:,.0f}. Convert the times to the unit of the model's cohort."
    )
