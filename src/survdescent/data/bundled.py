"""Cohorts that come with scikit-survival, and so need no network."""

import numpy as np
from sksurv import datasets

from survdescent.core.outcomes import Outcomes
from survdescent.data.cohort import Cohort, Column, Features


def read_bundled(*, bundled: str) -> Cohort:
    frame, outcomes = getattr(datasets, f"load_{bundled}")()
    event, time = (outcomes[field] for field in outcomes.dtype.names)
    columns, values = [], []
    for name, column in frame.items():
        categorical = column.dtype == "category"
        columns.append(Column(name, tuple(map(str, column.cat.categories)) if categorical else None))
        values.append((column.cat.codes if categorical else column).to_numpy(np.float64))
    return Cohort(Features(tuple(columns), np.column_stack(values)), Outcomes(time, event))
