"""Which columns make sense as features."""

from dataclasses import dataclass

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.checks import names
from survdescent.data.checks.immortal_time import find_waiting_time_flags
from survdescent.data.checks.joint_leak import joint_leak
from survdescent.data.checks.leaks import ENOUGH_ROWS, revealed_outcome
from survdescent.data.feature_columns import FeatureColumn, read_feature, stack
from survdescent.data.files.dates import holds_dates
from survdescent.data.files.levels import MAX_LEVELS
from survdescent.data.outcome_columns import OutcomeRows

_MOST_JOINT_LEAKS = 5


@dataclass(frozen=True)
class Screening:
    suggested: list[FeatureColumn]
    set_aside: dict[str, str]  # by column, a reason that reads after its name


def screen_columns(rows: OutcomeRows) -> Screening:
    """Sort the columns that have no role."""
    table, reading = rows.table, rows.reading
    roles = {
        *reading.outcome_columns.values(),
        *map(table.find, filter(None, [reading.group, reading.subject])),
    }
    declared = set(map(table.find, reading.categorical))
    reasons: dict[str, str] = {}
    kept: dict[str, FeatureColumn] = {}
    numbers: dict[str, Array] = {}
    for name in (name for name in table.columns if name not in roles):
        if name not in declared and holds_dates(table, name):
            reasons[name] = "holds dates"
            continue
        try:
            feature = read_feature(table, name, categorical=name in declared)
        except InputError as error:
            reasons[name] = str(error).removeprefix(f"{table.source}, ")
            continue
        if feature.column.levels is None:
            numbers[name] = feature.values
        reason = _why_uninformative(feature, declared=name in declared)
        reason = reason or revealed_outcome(feature.column, feature.values, rows.outcomes)
        if reason or names.is_endpoint(name):
            reasons[name] = (
                reason or "may give the outcome away: by its name, it is only known after follow-up"
            )
        else:
            kept[name] = feature
    reasons |= find_waiting_time_flags(stack([*kept.values()], len(table)), numbers, rows.outcomes)
    kept = {name: feature for name, feature in kept.items() if name not in reasons}
    for _ in range(_MOST_JOINT_LEAKS):
        leak = joint_leak(stack([*kept.values()], len(table)), rows.outcomes)
        if leak is None:
            break
        reasons[leak.latest] = leak.reason
        del kept[leak.latest]
    set_aside = {name: reasons[name] for name in table.columns if name in reasons}
    return Screening([*kept.values()], set_aside | table.unusable)


def _why_uninformative(feature: FeatureColumn, *, declared: bool) -> str | None:
    column, present = feature.column, feature.values[~np.isnan(feature.values)]
    if not len(present):
        return "has no values"
    if np.ptp(present) == 0:
        return "has only one value"
    if names.is_identifier(column.name) and not declared:
        return "is an identifier, by its name"
    if not (present == np.round(present)).all():
        return None
    distinct = len(np.unique(present))
    all_differ = distinct == len(present) >= ENOUGH_ROWS
    if column.levels is None:
        if all_differ and (np.ptp(present) < 1.5 * distinct or (np.diff(present) > 0).all()):
            return "is an identifier: it numbers the rows"
        if names.is_date(column.name) and 3_000 < present.min() <= present.max() < 60_000:
            return "holds dates, as a spreadsheet or a statistics program numbers them"
        return None
    if distinct > MAX_LEVELS or (distinct >= ENOUGH_ROWS and 2 * distinct > len(present)):
        if np.mean([len(level.split()) for level in column.levels[:MAX_LEVELS]]) > 3:
            return "holds free text"
        if all_differ:
            return "is an identifier: every row has its own value"
        return f"has too many different values ({distinct:,}) to be categories"
    return None
