"""Another file for a saved model, read as the model's own was."""

from dataclasses import replace
from pathlib import Path

from survdescent.core.errors import InputError
from survdescent.data.checks.catalogue import OUTCOME_CHECKS, passed
from survdescent.data.cohort import Cohort
from survdescent.data.cohort_file import assemble
from survdescent.data.files.formats import read_table
from survdescent.data.files.missing import blank_codes, codes_by_column, split_code
from survdescent.data.files.numbers import read_measurements
from survdescent.data.files.table import Table
from survdescent.data.outcome_columns import read_outcome_rows
from survdescent.data.reading import Reading


def read_new_rows(path: Path, reading: Reading) -> Table:
    """One row for each in the file, blank ones too, without the model's codes for no value."""
    table = read_table(path, blank_rows=True)
    reading = _for_columns_of(table, reading)
    names = [*reading.features, *([reading.entry] if reading.entry and table.has(reading.entry) else [])]
    table, _ = blank_codes(table, codes_by_column(table, reading.missing, map(table.find, names)))
    _check_units(table, reading, names)
    return table


def read_new_outcomes(path: Path, reading: Reading) -> tuple[Table, Cohort]:
    """The rows that have an outcome: as a table, and as a checked cohort that has no features yet."""
    table = read_table(path)
    if reading.entry and not table.has(reading.entry):
        raise InputError(
            f"{table.source} has no column {reading.entry!r} of entry times. Name it with --entry, "
            "or give --entry '' if every subject was observed from time 0."
        )
    reading = _for_columns_of(table, reading)
    rows = read_outcome_rows(table, reading)
    _check_units(rows.table, reading, [*reading.features, *reading.outcome_columns.values()])
    return rows.table, passed(assemble(rows, []), reading.accept, OUTCOME_CHECKS)


def _for_columns_of(table: Table, reading: Reading) -> Reading:
    """Without the codes of columns that only the model's own file had, such as its outcome."""
    columns = [split_code(code)[0] for code in reading.missing]
    missing = [
        code for code, name in zip(reading.missing, columns, strict=True) if not name or table.has(name)
    ]
    return replace(reading, missing=missing)


def _check_units(table: Table, reading: Reading, names: list[str]) -> None:
    """Bare numbers are taken to be in the model's unit."""
    for name in names:
        # A column that the model took as categories has its cells matched as they are.
        if name in reading.units and (unit := read_measurements(table, name).unit) not in (
            "",
            reading.units[name],
        ):
            fitted = repr(reading.units[name]) if reading.units[name] else "bare numbers"
            raise InputError(
                f"{table.source}, column {name!r} is in {unit!r}, but the model was fitted on {fitted}. "
                "Convert it, or leave the unit out if it is the same."
            )
