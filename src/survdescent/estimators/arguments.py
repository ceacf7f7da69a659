"""From the `X`, `y` and `groups` of a Python call to a cohort."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from survdescent.core.errors import InputError, listing
from survdescent.core.outcomes import Array, Outcomes, merge_near_ties
from survdescent.data.checks.catalogue import checked_cohort
from survdescent.data.cohort import Cohort
from survdescent.data.frames import features_from_frame
from survdescent.estimators.alignment import align_rows
from survdescent.estimators.row_screening import UNSEEN_LEVEL
from survdescent.estimators.target_leakage import reject_target_leakage

_FORMS_OF_Y = (
    "Give y as a data frame with the columns `time` and `event` (and `entry` or `competing`, if any), "
    "or as scikit-survival's structured array."
)


def cohort_from(X: Any, y: Any, groups: Any = None, accept: Collection[str] = ()) -> Cohort:
    X, y, groups = align_rows(X=X, y=y, groups=groups)
    frame = frame_from(X)
    cohort = Cohort(
        features_from_frame(frame), outcomes_from(y), None if groups is None else _group_numbers(groups)
    )
    if not {"leak", "all"} & set(accept):
        reject_target_leakage(cohort)
    return checked_cohort(cohort, [name for name in accept if name != UNSEEN_LEVEL], frame.index.to_numpy())


def frame_from(X: Any) -> pd.DataFrame:
    """`X` comes from `align_rows`. An array's columns are called x0, x1 and so on."""
    if not isinstance(X, pd.DataFrame):
        if np.ndim(X) != 2:
            raise InputError("Give X as a data frame, or as an array of rows by features.")
        X = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X).infer_objects().add_prefix("x")
    if X.empty:
        raise InputError(f"X has no {'columns' if len(X) else 'rows'}.")
    return X


def outcomes_from(y: Any) -> Outcomes:
    if isinstance(y, Outcomes):
        return y
    if isinstance(y, np.ndarray) and y.dtype.names:
        y = pd.DataFrame(y)
        # scikit-survival puts the event first, under any name.
        if y.shape[1] == 2 and set(y.columns) != {"time", "event"}:
            y = y.set_axis(["event", "time"], axis=1)
    if not isinstance(y, pd.DataFrame):
        raise InputError(_FORMS_OF_Y)
    if not {"time", "event"} <= set(y.columns) <= {"time", "event", "entry", "competing"}:
        raise InputError(f"y has the columns {listing([*map(repr, y.columns)])}. {_FORMS_OF_Y}")
    fields = {name: (_times if name in ("time", "entry") else _flags)(y[name]) for name in y.columns}
    outcomes = Outcomes(**fields)
    if outcomes.competing is not None and (both := outcomes.event & outcomes.competing).any():
        raise InputError(f"y, row {y.index[both.argmax()]}: `event` and `competing` are both 1.")
    return merge_near_ties(outcomes).simplified()


def _times(column: pd.Series, argument: str = "y") -> Array:
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        raise InputError(f"{argument}: {column.name!r} must hold durations as numbers, not {column.dtype}.")
    values = column.to_numpy(np.float64, na_value=np.nan)
    if (wrong := ~((values >= 0) & np.isfinite(values))).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{argument}, row {column.index[row]}: {column.name} = {values[row]:g} is not 0 or more."
        )
    return values


def _flags(column: pd.Series) -> Array:
    if not column.isin([0, 1]).all():
        counts = column.value_counts(dropna=False).items()
        raise InputError(
            f"y's {column.name!r} must be 0 or 1, but holds "
            f"{listing([f'{value!r} ({count:,} rows)' for value, count in counts])}. "
            "Put 1 in `event` for the event of interest, and 1 in `competing` for any that rules it out."
        )
    return column.to_numpy(bool)


def _group_numbers(groups: Any) -> Array:
    numbers = pd.factorize(_convert_to_series(groups, "groups"))[0]
    if (numbers < 0).any():
        raise InputError(f"`groups` has no value at position {numbers.argmin()}. Give every row one.")
    return numbers


def parse_landmarks(landmark: Any) -> Array:
    """`[rows]`, from a sequence that `align_rows` returned."""
    return _times(_convert_to_series(landmark, "landmark"), "landmark")


def _convert_to_series(values: Any, name: str) -> pd.Series:
    frame = pd.DataFrame(values) if np.ndim(values) > 1 else pd.Series(values).to_frame()
    if frame.shape[1] != 1:
        raise InputError(f"{name} has {frame.shape[1]} columns, but must have one.")
    return frame.iloc[:, 0].rename(name)
