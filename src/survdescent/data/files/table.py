"""A user's table before any meaning is given to its cells."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survdescent.core.errors import InputError, listing, nearest_hint
from survdescent.core.outcomes import Array

MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_BYTES = 10**9
SAMPLED_ROWS = 2_000  # enough to tell how a column is written


def fold(text: str) -> str:
    """`text` without what people do not see as a difference: case, spacing, composed accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def check_size(source: str, *, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{source} holds more than {MAX_BYTES / 1e9:g} GB, which is the limit. Keep only the columns you "
            "need."
        )
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more than {MAX_ROWS:,} rows, which is the limit. Use a sample.")
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Keep only those you need."
        )


@dataclass(frozen=True)
class Table:
    """Named columns of trimmed text, or of numbers where the source stored them as such."""

    source: str  # how messages name the table
    columns: dict[str, pa.Array]
    row_labels: Array  # [rows]: lines of a text file, rows of a sheet, or a frame's index
    separator: str | None = None  # of a text file
    notes: tuple[str, ...] = ()  # how the file was understood, for the user to check
    # Of columns that the source declares to be categories: each cell's label, in the order of the levels.
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    taken: Array | None = None  # [rows]: where these rows are among the source's, once some are left out
    # Columns that are an error only if they are used, each with a cause that reads after its name.
    unusable: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_labels)

    @cached_property
    def _names_by_fold(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in (*self.columns, *self.unusable):
            names.setdefault(fold(name), []).append(name)
        return names

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those that the opening rows' text uses beyond doubt."""
        texts = [cells[:SAMPLED_ROWS] for name, cells in self.columns.items() if self.is_text(name)]
        return {mark for mark in ".," if texts and shows_decimal_mark(pa.concat_arrays(texts), mark)}

    @cached_property
    def opening(self) -> "Table":
        """The first rows, which are enough to show how the table is laid out."""
        return self.take(np.arange(min(len(self), SAMPLED_ROWS)))

    @property
    def positions(self) -> Array:
        """`[rows]`: each row's place among the source's rows of data, from 0."""
        return np.arange(len(self)) if self.taken is None else self.taken

    def without_blank_rows(self) -> "Table":
        filled = np.zeros(len(self), dtype=bool)
        for name in self.columns:
            filled |= pc.not_equal(self.cells(name), "").to_numpy(zero_copy_only=False)
            if filled.all():
                return self
        return self.take(np.flatnonzero(filled))

    def disable_columns(self, causes: dict[str, str]) -> "Table":
        """Move the columns that `causes` names to `unusable`."""
        columns = {name: cells for name, cells in self.columns.items() if name not in causes}
        table = replace(self, columns=columns, unusable=self.unusable | causes)
        if causes and not columns:
            table.find(next(iter(causes)))  # raises the cause
        return table

    def is_text(self, name: str) -> bool:
        return bool(pa.types.is_string(self.columns[self.find(name)].type))

    def has(self, name: str) -> bool:
        return fold(name) in self._names_by_fold

    def find(self, name: str) -> str:
        """The table's spelling of `name`, whatever its case or padding."""
        if name.strip() in self.columns:
            return name.strip()
        matches = self._names_by_fold.get(fold(name), [])
        if unusable := next((match for match in matches if match in self.unusable), None):
            raise InputError(f"{self.source}, column {unusable!r} {self.unusable[unusable]}")
        if len(matches) > 1:
            raise InputError(
                f"{self.source}: {name!r} could be any of the columns {listing([*map(repr, matches)])}. "
                "Spell it exactly."
            )
        if not matches:
            hint = nearest_hint(name, self.columns)
            known = listing([*map(repr, self.columns)])
            raise InputError(f"{self.source} has no column {name!r}.{hint or f' Its columns are {known}.'}")
        return matches[0]

    def cells(self, name: str) -> pa.Array:
        """A column as Arrow strings, empty where it has no value."""
        return pc.fill_null(self.columns[self.find(name)].cast(pa.string()), "")

    def text(self, name: str) -> list[str]:
        """A column as it was written, less padding: an identifier such as 007 is unchanged."""
        return self.cells(name).to_pylist()

    def take(self, rows: Array) -> "Table":
        """The rows at these positions."""
        if np.array_equal(rows, np.arange(len(self))):
            return self
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, row_labels=self.row_labels[rows], taken=self.positions[rows])

    def describe_cell(self, name: str, row: int) -> str:
        """The start of a message about one cell: file, row, column and value."""
        value = self.cells(name)[int(row)].as_py()
        shown = value if len(value) <= 60 else f"{value[:57]}..."
        return f"{self.source}, row {self.row_labels[row]}, column {self.find(name)!r}: {shown!r}"


def shows_decimal_mark(cells: pa.Array, mark: str) -> bool:
    """Whether some number has `mark` where it cannot separate thousands."""
    decimal = rf"^[-+]?(0[{mark}][0-9]+|[0-9]+[{mark}]([0-9]{{1,2}}|[0-9]{{4,}}))$"
    return bool(pc.match_substring_regex(cells, decimal).true_count)


def name_columns(
    header: Sequence[str], columns: Sequence[pa.Array]
) -> tuple[dict[str, pa.Array], dict[str, str]]:
    """Pair names with columns. One without a name is called by its position, or left out if empty.

    Also returns the names that different columns share, as causes for `Table.disable_columns`.
    """
    named: dict[str, pa.Array] = {}
    duplicates: dict[str, str] = {}
    for position, (written, cells) in enumerate(zip(header, columns, strict=True), 1):
        if not written.strip() and is_blank(cells):
            continue
        name = written.strip() or f"column {position}"
        if name in named and not named[name].equals(cells):
            cause = f"is ambiguous: there are two columns named {name!r} (the second is column {position})."
            duplicates.setdefault(name, f"{cause} Rename one.")
        named.setdefault(name, cells)
    return named, duplicates


def is_blank(cells: pa.Array) -> bool:
    return not pc.any(pc.not_equal(cells.cast(pa.string()), "")).as_py()


def table_from_frame(frame: pd.DataFrame, source: str = "The data frame") -> Table:
    """A table from a frame of any dtypes. Named index levels become columns."""
    check_size(source, rows=len(frame), columns=frame.shape[1])
    indices = [name for name in frame.index.names if name is not None and name not in frame.columns]
    named = [*((name, frame.index.get_level_values(name).to_series()) for name in indices), *frame.items()]
    columns, duplicates = name_columns(
        [str(name) for name, _ in named], [_cells(cells) for _, cells in named]
    )
    notes = tuple(f"{name!r} is in days" for name, values in named if values.dtype.kind == "m")
    value_labels = {
        str(name).strip(): {str(level).strip(): str(level).strip() for level in values.cat.categories}
        for name, values in named
        if isinstance(values.dtype, pd.CategoricalDtype)
    }
    table = Table(source, columns, frame.index.to_numpy(), notes=notes, value_labels=value_labels)
    return table.disable_columns(duplicates)


def _cells(values: pd.Series) -> pa.Array:
    if values.dtype.kind == "m" or pd.api.types.infer_dtype(values) == "timedelta":
        values = pd.to_timedelta(values) / pd.Timedelta(days=1)
    if pd.api.types.is_float_dtype(values):
        return pa.array(values.to_numpy(np.float64, na_value=np.nan), from_pandas=True)
    missing = values.isna().to_numpy()
    if pd.api.types.is_integer_dtype(values):
        return pa.array(values.fillna(0).to_numpy(), mask=missing)
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = pa.array([str(level).strip() for level in values.cat.categories], pa.string())
        return levels.take(pa.array(values.cat.codes.to_numpy(), mask=missing))
    return pa.array([str(value).strip() for value in values.tolist()], pa.string(), mask=missing)


def number_cells(values: Array) -> pa.Array:
    """`[rows]` of floats as a column. Whole ones become integers, so an identifier keeps its digits."""
    missing = np.isnan(values)
    filled = np.where(missing, 0, values)
    is_whole = (filled == np.round(filled)).all() and np.abs(filled).max(initial=0) < 2**53
    return pa.array(filled.astype(np.int64) if is_whole else values, mask=missing)
