"""The table that `survdescent predict` prints."""

import numpy as np
import pandas as pd

from survdescent.core.curves import compute_probabilities
from survdescent.core.outcomes import Array
from survdescent.data.cohort import Features
from survdescent.estimators.base import Estimator, time_columns
from survdescent.estimators.row_screening import append_notes


def get_result_names(model: Estimator, times: Array) -> list[str]:
    incidence_names = time_columns("incidence", times) if model.has_competing else []
    return [*time_columns("survival", times), "risk", *incidence_names]


def build_prediction_table(
    model: Estimator, features: Features, times: Array, entries: Array | None, accept_unseen_levels: bool
) -> pd.DataFrame:
    """The columns of `get_result_names`, and a `note` that explains each NaN. `entries` is `[rows]`."""
    names = get_result_names(model, times)
    is_usable, notes = model.screen(features, accept_unseen_levels)
    values = np.full((len(features), len(names)), np.nan)
    if is_usable.any():
        curves = model.curves(features.take(is_usable))
        landmarks = None if entries is None else entries[is_usable]
        columns = [compute_probabilities(curves, "survival", times, landmarks), curves.risk()]
        if model.has_competing:
            columns.append(compute_probabilities(curves, "incidence", times, landmarks))
        values[is_usable] = np.column_stack(columns)
    if entries is not None:
        for mask, note in (
            (np.isnan(entries), "entry is missing, so there is no probability"),
            (entries > times.min(), "there is no probability for a time before entry"),
            (
                entries < model.origin,
                f"entry is before the model's origin, so risk counts from {model.origin:g}",
            ),
        ):
            append_notes(notes, np.flatnonzero(mask), note)
    return pd.DataFrame(values, columns=names).assign(note=notes)
