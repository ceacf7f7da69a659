"""Whether a validation cohort holds a model's training rows, found without storing any row."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd

from survdescent.core.outcomes import Array
from survdescent.data.cohort import Cohort

if TYPE_CHECKING:
    from survdescent.estimators.base import Estimator

Overlap = Literal["identical", "partial", "none"]

_MAX_HASHED_FEATURES = 8
# Each bucket sums several rows, so the sketch cannot establish that one given row was in training.
_ROWS_PER_BUCKET = 4
_MAX_BUCKETS = 512
_MIN_STANDARD_ERRORS = 4.5


@dataclass(frozen=True)
class CohortFingerprint:
    """No field depends on the order of the rows.

    `checksum` is of the outcomes. `sketch` is a count sketch of the distinct rows: the inner product of two
    sketches estimates how many rows they share. `duplicate_fraction` is the fraction of rows that equal
    another, which estimates how often a row of an independent cohort matches by chance.
    """

    checksum: str
    sketch: tuple[int, ...]
    duplicate_fraction: float

    @classmethod
    def from_cohort(cls, cohort: Cohort, bucket_count: int | None = None) -> Self:
        outcomes = cohort.outcomes
        bucket_count = bucket_count or int(np.clip(len(outcomes) // _ROWS_PER_BUCKET, 1, _MAX_BUCKETS))
        # Levels are not hashed, since an audit renames the rare ones.
        numeric = [index for index, column in enumerate(cohort.features.columns) if column.levels is None]
        values = cohort.features.values[:, numeric[:_MAX_HASHED_FEATURES]]
        hashes, counts = np.unique(_hash_rows(outcomes.time, outcomes.event, values), return_counts=True)
        signs = np.where(hashes % 2, 1, -1)
        sketch = np.bincount((hashes // 2 % bucket_count).astype(int), signs, bucket_count)
        return cls(
            f"{_hash_rows(outcomes.time, outcomes.event).sum():016x}",
            tuple(sketch.astype(int).tolist()),
            round(float(counts[counts > 1].sum() / len(outcomes)), 3),
        )

    def find_overlap(self, cohort: Cohort) -> Overlap:
        """`cohort` has this fingerprint's features, in their order."""
        other = self.from_cohort(cohort, len(self.sketch))
        if other.checksum == self.checksum:
            return "identical"
        standard_error = np.linalg.norm(self.sketch) * np.linalg.norm(other.sketch) / len(self.sketch) ** 0.5
        # Doubled, because the fraction is itself an estimate.
        chance_matches = 2 * self.duplicate_fraction * len(cohort.outcomes)
        shared_count = np.dot(self.sketch, other.sketch) - chance_matches
        return "partial" if shared_count > _MIN_STANDARD_ERRORS * standard_error else "none"


def find_training_overlap(model: "Estimator", cohort: Cohort) -> Overlap:
    """`cohort` has the model's features. Formats 1 and 2 have no fingerprint, so counts stand in for it."""
    if model.fingerprint_ is not None:
        return model.fingerprint_.find_overlap(cohort)
    outcomes = cohort.outcomes
    event_count = model.about.get("events")
    is_identical = (
        model.about.get("training_rows") == len(outcomes)
        and (
            event_count == outcomes.events or isinstance(event_count, str)
        )  # an audit may suppress the count
        and np.isclose(model.follow_up, outcomes.time.max(), atol=0)
    )
    return "identical" if is_identical else "none"


def _hash_rows(*columns: Array) -> Array:
    """`[rows]` of uint64. Single precision makes the hash survive a round trip through a text file."""
    limit = float(np.finfo(np.float32).max)
    # NaN and zero each have several bit patterns, which would hash differently.
    values = np.nan_to_num(np.column_stack(columns).clip(-limit, limit), nan=limit).astype(np.float32) + 0
    return pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()
