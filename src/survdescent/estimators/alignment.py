"""The arguments of a Python call that have rows, as pandas objects whose rows correspond."""

from itertools import combinations
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd

from survdescent.core.errors import InputError


def convert_to_pandas(value: Any) -> Any:
    """A data frame or series of any library that narwhals supports, as pandas. Other values are unchanged."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return value
    wrapped = nw.from_native(value, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    return wrapped.to_pandas() if isinstance(wrapped, nw.DataFrame | nw.Series) else value


def is_data_frame(value: Any) -> bool:
    return isinstance(nw.from_native(value, pass_through=True), nw.DataFrame | nw.LazyFrame)


def align_rows(**arguments: Any) -> list[Any]:
    """The values of `arguments` after `convert_to_pandas`, once their rows are known to correspond.

    Rows correspond by position. Raise `InputError` where lengths differ, or where two pandas indices
    contradict that. An argument that is None is passed through.
    """
    converted = {name: convert_to_pandas(value) for name, value in arguments.items()}
    counts = {name: _count_rows(name, value) for name, value in converted.items() if value is not None}
    for (name, count), (other_name, other_count) in combinations(counts.items(), 2):
        if count != other_count:
            raise InputError(f"{name} has {count:,} rows, but {other_name} has {other_count:,}.")
    # Only an index that the caller passed labels rows. One that the conversion added does not.
    indices = {
        name: value.index for name, value in arguments.items() if isinstance(value, pd.DataFrame | pd.Series)
    }
    for (name, index), (other_name, other_index) in combinations(indices.items(), 2):
        if _is_misordered(index, other_index):
            raise InputError(
                f"{name} and {other_name} have the same rows in different orders. "
                f"Pass {other_name}.loc[{name}.index], or reset both indices if the positions are right."
            )
    return list(converted.values())


def _count_rows(name: str, value: Any) -> int:
    if shape := getattr(value, "shape", None):  # a sparse matrix has no `len`
        return int(shape[0])
    if isinstance(value, str | dict | set) or not hasattr(value, "__len__") or shape == ():
        raise InputError(f"{name} must be a data frame, a series or an array, not {type(value).__name__}.")
    return len(value)


def _is_misordered(index: pd.Index, other_index: pd.Index) -> bool:
    if index.equals(other_index) or index.nlevels != other_index.nlevels:
        return False
    is_shared = index.isin(other_index)
    if is_shared.all() and other_index.isin(index).all():
        return True
    # After `reset_index` on one of them, labels that they share are a coincidence.
    default_index = pd.RangeIndex(len(index))
    if index.equals(default_index) or other_index.equals(default_index):
        return False
    return not index[is_shared].equals(other_index[is_shared])
