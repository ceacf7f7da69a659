"""Give each value of the event column a role. None is guessed."""

from dataclasses import dataclass, replace

import numpy as np

from survdescent.core.errors import InputError, counted, listing
from survdescent.core.outcomes import Array
from survdescent.data.checks.names import means_death
from survdescent.data.files.levels import Levels, level_key, read_levels
from survdescent.data.files.missing import MISSING_AMONG_NUMBERS, NOT_KNOWN
from survdescent.data.files.numbers import CODE, holds_numbers, read_numbers
from survdescent.data.files.table import Table
from survdescent.data.reading import ROLES, Reading

_ROLE_OPTIONS = (
    "--event-value for the event, --competing-value for one that rules the event out, --censored-value for "
    "one that only ends follow-up, or --missing for one that says nothing"
)


@dataclass(frozen=True)
class Statuses:
    """The event column's `levels`, each with one of `ROLES`, and with its label if the file gives one."""

    levels: Levels
    roles: tuple[str, ...]
    labels: tuple[str, ...]

    def rows_with(self, role: str) -> Array:
        """`[rows]` of booleans."""
        return np.isin(self.levels.codes, [code for code, own in enumerate(self.roles) if own == role])

    def written_in(self, reading: Reading) -> Reading:
        """`reading`, with every status under its role."""
        pairs = [
            *zip(self.levels.labels, self.roles, strict=True),
            *zip(self.labels, self.roles, strict=True),
        ]
        values = {key: [*dict.fromkeys(v for v, own in pairs if own == role)] for role, key in ROLES.items()}
        known = [value for own in values.values() for value in own]
        return replace(reading, known_statuses=known, **values)  # type: ignore[arg-type]

    def tally(self, codes: list[int] | None = None) -> str:
        counts = self.levels.counts
        return listing(
            [
                f"{self.labels[code]!r} ({counted(counts[code], 'row')})"
                for code in (range(len(counts)) if codes is None else codes)
            ]
        )


def read_statuses(table: Table, reading: Reading) -> Statuses:
    where = f"{table.source}, column {reading.event!r}"
    role_of = _named_roles(where, reading)
    levels, labels = _levels(table, reading.event, set(role_of))
    spellings = [
        {level_key(level), level_key(label)} for level, label in zip(levels.labels, labels, strict=True)
    ]
    present = {key for own in spellings for key in own}
    known = set(map(level_key, reading.known_statuses))
    if known and known.isdisjoint(present):  # the new file has a coding of its own
        role_of, known = {key: role for key, role in role_of.items() if key not in known}, set()
    unassigned = Statuses(levels, (), labels)
    for role, key in ROLES.items():
        for value in map(str, getattr(reading, key)):
            if level_key(value) in role_of.keys() - present - known:
                raise InputError(
                    f"{where}: the {role} value {value!r} never occurs. It holds {unassigned.tally()}."
                )
    if "event" not in role_of.values():
        if "1" in role_of or not set(map(level_key, levels.labels)) <= {"0", "1", *role_of}:
            fault = "has no status named as the event" if role_of else "is not plain 0/1 or true/false"
            raise InputError(
                f"{where} {fault}: it holds {unassigned.tally()}. Say which means the event with "
                "--event-value."
            )
        role_of = {"1": "event", "0": "censored"} | role_of
    roles = [{role_of[key] for key in own if key in role_of} for own in spellings]
    for label, own in zip(labels, roles, strict=True):
        if len(own) > 1:
            raise InputError(f"{where}: {label!r} has two roles, by its code and by its label. Give it one.")
    left = [code for code, own in enumerate(roles) if not own]
    if left and known:
        raise InputError(
            f"{where} holds {unassigned.tally(left)}, which the model's own cohort did not. "
            f"Give each a role: {_ROLE_OPTIONS}."
        )
    if left and reading.censored_values and "censored" in role_of.values():
        raise InputError(
            f"{where} holds {unassigned.tally(left)} without a role. Once --censored-value names censoring, "
            f"every status needs one: {_ROLE_OPTIONS}."
        )
    if len(left) == 1 and means_death(labels[left[0]]):
        raise InputError(
            f"{where} holds {unassigned.tally(left)} without a role, and a death is not assumed to be "
            f"censoring. Give it one: {_ROLE_OPTIONS}."
        )
    if len(left) > 1:
        raise InputError(
            f"{where} holds {len(left)} statuses without a role: {unassigned.tally(left)}. "
            f"One may be left over, as censoring. Give the others theirs: {_ROLE_OPTIONS}."
        )
    return Statuses(levels, tuple(min(own, default="censored") for own in roles), labels)


def _named_roles(where: str, reading: Reading) -> dict[str, str]:
    role_of: dict[str, str] = {}
    for role, key in ROLES.items():
        for value in map(str, getattr(reading, key)):
            if (other := role_of.setdefault(level_key(value), role)) != role:
                raise InputError(f"{where}: {value!r} is given two roles, {other} and {role}. Give it one.")
    return role_of


def _levels(table: Table, name: str, named: set[str]) -> tuple[Levels, tuple[str, ...]]:
    """A word such as `Unknown` is no status, unless it is given a role. `None` may mean no event."""
    missing = NOT_KNOWN | {"-", "–", "—"}
    if holds_numbers(table, name):
        missing = MISSING_AMONG_NUMBERS
        if all(CODE.fullmatch(key) for key in named):
            read_numbers(table, name)  # a stray word among codes could otherwise be left over as censoring
    declared = table.value_labels.get(name, {})
    missing |= {level_key(cell) for cell, label in declared.items() if level_key(label) in NOT_KNOWN - named}
    levels = read_levels(table, name, missing - named)
    return levels, tuple(declared.get(level, level) for level in levels.labels)
