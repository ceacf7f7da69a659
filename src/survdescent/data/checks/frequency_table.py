"""Detect a frequency table, whose rows each stand for several subjects."""

import numpy as np
import pandas as pd

from survdescent.core.outcomes import Array
from survdescent.data.checks import names
from survdescent.data.checks.case import Case
from survdescent.data.files.levels import read_spellings

_MAX_COLUMNS = 20
_SHUFFLE_COUNT = 5
# Individual rows are all distinct with a probability of about exp(-expected).
_MIN_EXPECTED_DUPLICATES = 10
_MIN_EXPECTED_DUPLICATES_IF_NAMED = 1


def find_frequency_table(case: Case) -> str | None:
    """A column of counts, beside columns whose combinations are distinct though chance would repeat some."""
    table = case.file.table.opening
    reading = case.file.reading
    has_subjects = reading.subject or any(map(names.is_subject, table.columns))
    if has_subjects or len(table.columns) > _MAX_COLUMNS:
        return None
    codes = pd.DataFrame({name: read_spellings(table, name).codes for name in table.columns})
    # Row numbers would make every combination distinct.
    codes = codes.loc[:, codes.nunique() < len(table)]
    for name, counts in sorted(case.other_numbers.items(), key=lambda item: not names.is_count(item[0])):
        if not _is_count_column(counts):
            continue
        combinations = codes.drop(columns=name, errors="ignore")
        if combinations.empty or combinations.duplicated().any():
            continue
        expected = _estimate_duplicate_count(combinations)
        if names.is_count(name):
            # With finely measured times, most combinations occur once anyway.
            is_frequency = (
                expected >= _MIN_EXPECTED_DUPLICATES_IF_NAMED or counts.min() == np.median(counts) == 1
            )
        else:
            is_frequency = expected >= _MIN_EXPECTED_DUPLICATES and not reading.group
        if is_frequency:
            return (
                f"this is a frequency table: {len(table):,} rows are distinct combinations of the other "
                f"columns, and {name!r} counts {counts.sum():,.0f} subjects in them. Weights are not "
                f"supported. Repeat each row {name!r} times, and remove that column."
            )
    return None


def _is_count_column(values: Array) -> bool:
    return bool((values == np.round(values)).all() and values.min() >= 0 and values.max() > 1)


def _estimate_duplicate_count(combinations: pd.DataFrame) -> float:
    """The duplicate rows that independent columns would give."""
    random = np.random.default_rng(0)
    shuffles = (random.permuted(combinations.to_numpy(), axis=0) for _ in range(_SHUFFLE_COUNT))
    return float(np.mean([pd.DataFrame(shuffle).duplicated().sum() for shuffle in shuffles]))
