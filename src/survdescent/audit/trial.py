"""A cohort's splits, and the one yardstick by which every model in them is scored."""

from functools import cached_property

import numpy as np

from survdescent.audit.design import Design, horizons_of, prepared
from survdescent.audit.folds import rows_by_split
from survdescent.audit.likelihood import score_likelihood
from survdescent.audit.names import Name
from survdescent.audit.tested import SplitRecord
from survdescent.core.curves import Curves
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array
from survdescent.data.cohort import Cohort, Features
from survdescent.evaluation.brier import brier_by_row
from survdescent.evaluation.concordance import harrell_c
from survdescent.evaluation.yardstick import Yardstick

SCORES = ("ibs", "harrell_c")
_ROWS_AT_ONCE = 5000


class Trial:
    def __init__(self, cohort: Cohort, design: Design) -> None:
        self.cohort, self.design = prepared(cohort), design
        self.horizons = horizons_of(cohort.outcomes, design.times)
        self.tested = rows_by_split(cohort, design.splits)

    def training_rows(self, split: int) -> Array:
        return np.delete(np.arange(len(self.cohort.outcomes)), self.tested[split])

    @cached_property
    def origin(self) -> float:
        """With delayed entry, the first time from which every split's model can predict."""
        outcomes = self.cohort.outcomes
        splits = (outcomes.take(self.training_rows(split)) for split in range(len(self.tested)))
        return max(outcomes.origin, *(train.origin for train in splits))

    @cached_property
    def yardstick(self) -> Yardstick:
        """Of all rows. Its censoring weights serve the scores alone, and no fit sees them."""
        return Yardstick.of_cohort(self.cohort.outcomes, self.censoring_features, origin=self.origin)

    @property
    def censoring_features(self) -> Features | None:
        """The features on which the censoring weights may depend."""
        return None if self.design.kaplan_meier_weights else self.cohort.features

    def errors(self, curves: Curves, rows: Array) -> Array:
        """`[rows]`: each row's part in the integrated Brier score."""
        errors = np.empty(len(rows))
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            part = self.yardstick.take(rows[some])
            errors[some] = brier_by_row(part.incidence(curves.take(some)), part)
        return errors

    def score(self, name: Name, split: int, curves: Curves) -> SplitRecord:
        """`curves` are for the rows that `split` tests."""
        rows, record = self.tested[split], SplitRecord(name, split)
        try:
            record.arrays["errors"] = self.errors(curves, rows)
            record.scores["ibs"] = float(record.arrays["errors"].mean())
            record.arrays.update(score_likelihood(curves, self.cohort.outcomes, rows))
            record.scores["harrell_c"] = harrell_c(curves, self.yardstick.take(rows))
        except Undefined as reason:
            record.reasons.update({metric: str(reason) for metric in SCORES if metric not in record.scores})
        return record


def unscored(name: Name, split: int, reason: object) -> SplitRecord:
    return SplitRecord(name, split, reasons=dict.fromkeys(SCORES, str(reason).removesuffix(".")))
