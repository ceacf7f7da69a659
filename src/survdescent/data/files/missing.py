"""What stands for no value: the words that programs write, and the codes that a user declares."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from string import ascii_lowercase

import pyarrow as pa
import pyarrow.compute as pc

from survdescent.data.files.table import Table, fold

MISSING = frozenset(
    {"", ".", "?", "na", "n/a", "n.a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "#null!"}
    | {"\\n", "--", "'--", "blank(s)", "[not available]", "[not applicable]", "[not evaluated]"}
)
# Among a feature's words these can be real levels, but they are never a status or a measurement.
NOT_KNOWN = MISSING | {
    *("missing", "unknown", "unk", "[unknown]", "[discrepancy]", "[pending]", "refused", "don't know"),
    *("not reported", "not recorded", "not available", "not applicable", "not known", "not stated"),
}
# The last are Stata's and SAS's special missing values.
MISSING_AMONG_NUMBERS = NOT_KNOWN | {"none", "not done", "-", "–", "—", *(f".{c}" for c in ascii_lowercase)}

_NUMBER = re.compile(r"(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?")


def codes_by_column(table: Table, declared: Sequence[str], columns: Iterable[str]) -> dict[str, list[str]]:
    """The codes of each column. `V` is a code in all `columns`, and `C=V` in the column that it names."""
    codes: dict[str, list[str]] = {}
    columns = list(columns)
    for written in map(str, declared):
        column, code = split_code(written)
        for name in [table.find(column)] if column else columns:
            codes.setdefault(name, []).append(code)
    return codes


def split_code(written: str) -> tuple[str, str]:
    """The column, if one is named, and the code. A code may itself be a bound, such as `>=999`."""
    named = re.fullmatch(r"(.*[^<>=])=(.*)", written, re.DOTALL)
    return (named[1], named[2].strip()) if named else ("", written.strip())


def blank_codes(table: Table, codes: dict[str, list[str]]) -> tuple[Table, dict[str, int]]:
    """The table with these codes taken out, and how many cells of each column held one."""
    columns, counts = dict(table.columns), {}
    for name, own in codes.items():
        labels = table.value_labels.get(name, {})
        labelled = [cell for cell, label in labels.items() if fold(label) in map(fold, own)]
        pattern = "|".join(map(_spellings, [*own, *labelled]))
        is_code = pc.match_substring_regex(table.cells(name), f"^(?:{pattern})$", ignore_case=True)
        if is_code.true_count:
            counts[name] = is_code.true_count
            columns[name] = pc.if_else(is_code, pa.scalar(None, columns[name].type), columns[name])
    return replace(table, columns=columns), counts


def _spellings(code: str) -> str:
    """A pattern for `code`. That for 999 also takes `999.0`, `0999` and `999 mm`."""
    number = _NUMBER.fullmatch(code)
    if not number:
        return "".join(
            character if character.isalnum() else f"\\x{{{ord(character):x}}}" for character in code
        )
    sign, whole, decimals = number.groups()
    ending = f"[.,]{decimals}0*" if decimals else "(?:[.,]0*)?"
    return rf"{'[-−]' if sign else '[+]?'}0*{whole}{ending}(?: \pL+)?"
