"""Select the rows that `where` names."""

from collections.abc import Sequence

import numpy as np

from survdescent.core.errors import InputError, listing
from survdescent.core.outcomes import Array
from survdescent.data.files.levels import MAX_LEVELS, level_key, read_categories, read_spellings
from survdescent.data.files.table import Table


def filter_rows(table: Table, conditions: Sequence[str]) -> Table:
    """The rows that match `COLUMN=VALUE` conditions: any of one column's values, in every column named."""
    matches: dict[str, Array] = {}
    for condition in conditions:
        name, value = _parse_condition(table, condition)
        matches[name] = matches.get(name, False) | _match_value(table, name, value)
    if not matches:
        return table
    selected = np.flatnonzero(np.all([*matches.values()], axis=0))
    if not len(selected):
        raise InputError(
            f"{table.source}: no row matches all of --where {listing([*map(repr, conditions)])}."
        )
    return table.take(selected)


def _parse_condition(table: Table, condition: str) -> tuple[str, str]:
    """A name and a value may both contain `=`, so split after the longest name that is a column."""
    names = [condition[:index] for index, character in enumerate(condition) if character == "="]
    if not names:
        raise InputError(f"--where {condition!r}: expected COLUMN=VALUE, such as PARAMCD=OS.")
    name = max(filter(table.has, names), key=len, default=names[0])
    return table.find(name), condition[len(name) + 1 :].strip()


def _match_value(table: Table, name: str, value: str) -> Array:
    """`[rows]` of booleans. `value` matches a cell or its value label, in any spelling of the level."""
    cells = read_spellings(table, name)
    value_labels = table.value_labels.get(name, {})
    labels = [value_labels.get(cell, cell) for cell in cells.labels]
    keys = [{level_key(cell), level_key(label)} for cell, label in zip(cells.labels, labels, strict=True)]
    is_match = np.array([level_key(value) in cell_keys for cell_keys in keys])[cells.codes]
    if not is_match.any():
        raise InputError(
            f"{table.source}, column {name!r}: the --where value {value!r} never occurs. "
            f"The column contains {listing([*map(repr, labels)])}."
        )
    # Case or a trailing zero can distinguish levels, as in the genotypes `Aa` and `AA`.
    levels = read_categories(table, name)
    if value in levels.labels and len(levels.labels) <= MAX_LEVELS:
        return levels.codes == levels.labels.index(value)
    return is_match
