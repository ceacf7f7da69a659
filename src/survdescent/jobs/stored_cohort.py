"""A cohort from the store, by its path."""

from pathlib import Path

from survdescent.core.files import Archive
from survdescent.data.cohort import Cohort
from survdescent.data.storage import read_stored_cohort


def cohort_in(path: str, seed: int = 0) -> Cohort:
    with Archive(Path(path)) as archive:
        return read_stored_cohort(archive, seed)
