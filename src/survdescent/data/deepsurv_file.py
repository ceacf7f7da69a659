"""Cohorts in the HDF5 layout published with DeepSurv: groups `train` and `test`, each with x, t and e."""

from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from survdescent.core.outcomes import Outcomes
from survdescent.data.cohort import Cohort, Column, Features
from survdescent.data.download import fetch


def read_deepsurv_file(
    folder: Path, *, url: str, sha256: str, features: Sequence[str], categorical: Sequence[str]
) -> Cohort:
    with h5py.File(fetch(url, sha256, folder)) as file:
        x, time, event = (np.concatenate([file["train"][key], file["test"][key]]) for key in "xte")
    values = x.astype(np.float64)
    columns = [Column(name) for name in features]
    for index in map(features.index, categorical):
        codes, values[:, index] = np.unique(x[:, index], return_inverse=True)
        columns[index] = Column(features[index], tuple(f"{code:g}" for code in codes))
    return Cohort(Features(tuple(columns), values), Outcomes(time, event))
