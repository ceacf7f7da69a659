"""`survdescent inspect`: how a cohort file is read, and the command that audits it."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from survdescent.cli import options
from survdescent.cli.inspect_text import show
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array

if TYPE_CHECKING:
    from survdescent.data.cohort import Column
    from survdescent.data.files.table import Table
    from survdescent.data.outcome_columns import OutcomeRows


@options.with_reading_options()
def inspect(file: options.CohortFile, reading: dict[str, Any], as_json: options.AsJson = False) -> None:
    """Check how a cohort file is read, and suggest features. It fails wherever `audit` would refuse."""
    from survdescent.data.files.formats import read_table

    table = read_table(file)
    summary = {"file": table.source, "read_as": table.notes, "columns": list(table.columns), "refusal": None}
    try:
        _examine(file, table, reading, summary)
    except InputError as error:
        summary["refusal"] = str(error)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        show(summary)
    if summary["refusal"]:
        raise InputError(summary["refusal"])


def _examine(file: Path, table: "Table", given: dict[str, Any], summary: dict[str, Any]) -> None:
    """Take the steps that `audit` takes. `summary` gains what each finds, so a refusal loses none of it."""
    from survdescent.audit.limits import check_auditable
    from survdescent.data.checks.catalogue import passed
    from survdescent.data.cohort_file import assemble, named_features
    from survdescent.data.outcome_columns import read_outcome_rows
    from survdescent.data.reading import Reading
    from survdescent.data.screening import Screening, screen_columns

    reading = Reading(**given)
    group = table.find(reading.group) if reading.group else None
    rows = read_outcome_rows(table, reading)
    summary |= _outcome(rows)
    screening = Screening(named_features(rows), {}) if reading.features else screen_columns(rows)
    case = assemble(rows, screening.suggested)
    cohort, features = case.cohort, case.cohort.features
    summary |= {
        "groups": None if cohort.groups is None else len(np.unique(cohort.groups)),
        "suggested": not reading.features,
        "features": list(map(_describe, features.columns, features.values.T)),
        "set_aside": screening.set_aside,
        "notes": cohort.record.notes,
        "warnings": {},
        "command": None,
    }
    summary["warnings"] = passed(case, reading.accept).record.accepted
    if not features.columns:
        raise InputError(f"{table.source}: no column looks like a feature. Name some with --features.")
    check_auditable(cohort, table.source)
    names = [column.name for column in features.columns]
    categorical = [name for name in map(table.find, reading.categorical) if name in names]
    found = rows.reading.outcome_columns | {"features": names, "categorical": categorical, "group": group}
    summary["command"] = _audit_command(file, given | found)


def _outcome(rows: "OutcomeRows") -> dict[str, Any]:
    outcomes, statuses, reading = rows.outcomes, rows.statuses, rows.reading
    counts = np.bincount(statuses.levels.codes[rows.kept], minlength=len(statuses.roles)).tolist()
    values = [
        {"value": label, "rows": count, "is_event": role == "event", "role": role}
        for label, role, count in zip(statuses.labels, statuses.roles, counts, strict=True)
        if count
    ]
    return {
        "rows": len(outcomes),
        "events": outcomes.events,
        "competing": outcomes.competing_events,
        "censored": int((~outcomes.ended).sum()),
        "dropped": sum(rows.excluded.values()),
        "excluded": rows.excluded,
        "time": {"column": reading.time, **_spread(outcomes.time)},
        "entry": None if outcomes.entry is None else {"column": reading.entry, **_spread(outcomes.entry)},
        "event": {"column": reading.event, "values": values},
    }


def _spread(values: Array) -> dict[str, float]:
    return dict(zip(("min", "median", "max"), np.nanquantile(values, [0, 0.5, 1]).tolist(), strict=True))


def _describe(column: "Column", values: Array) -> dict[str, Any]:
    described = {"name": column.name, "missing": int(np.isnan(values).sum())}
    if column.levels is None:
        return {**described, "kind": "numeric", **_spread(values)}
    return {**described, "kind": "categorical", "levels": column.levels}


def _audit_command(file: Path, reading: dict[str, Any]) -> str:
    words = ["survdescent", "audit", f"./{file}" if str(file).startswith("-") else str(file)]
    for key, (flag, _, _) in options.READING_OPTIONS.items():
        value = reading.get(key) or []
        if value and key in options.NAME_LISTS:
            value = options.join_names(value)
        for each in [value] if isinstance(value, str) else value:
            words += [flag, each]
    return " ".join(map(_shell_word, [*words, "--out", "audit"]))


def _shell_word(word: str) -> str:
    """Quote for the shell. Control characters are spelled out, so that the terminal doesn't act on them."""
    if word.isprintable():
        return shlex.quote(word)
    spelled = (
        character
        if character.isprintable() and character not in "\\'"
        else "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))
        for character in word
    )
    return f"$'{''.join(spelled)}'"
