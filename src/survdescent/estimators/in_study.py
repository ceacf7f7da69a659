"""An estimator as a study's baseline: fitted on a sample's training rows, it predicts all of them."""

import numpy as np

from survdescent.core.sample import Sample
from survdescent.data.cohort import Cohort, Column, Features
from survdescent.estimators import make_estimator
from survdescent.estimators.stored_curves import BaselineCurves


def fit_baseline(name: str, sample: Sample) -> BaselineCurves:
    if name == "true_model":
        return BaselineCurves(sample.truth)
    estimator = make_estimator(name)
    if reason := estimator.unsuited(sample.outcomes):
        return BaselineCurves(None, f"{estimator.label} {reason}")
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=sample.seed)
    cohort = Cohort(_features_of(sample), sample.outcomes, truth=sample.truth)
    estimator.fit_cohort(cohort.take(sample.rows("train")), validation=cohort.take(sample.rows("validation")))
    return BaselineCurves(estimator.curves(cohort.features), " ".join(estimator.notes_))


def _features_of(sample: Sample) -> Features:
    """The sample's inputs, with each one-hot block as one categorical feature again."""
    columns: list[Column] = []
    levels, values, first = dict(sample.categories), [], 0
    while first < sample.x.shape[1]:
        block = sample.x[:, first : first + levels.get(first, 1)]
        labels = tuple(f"level {level + 1}" for level in range(block.shape[1])) if first in levels else None
        columns.append(Column(f"feature {len(columns) + 1}", labels))
        values.append(block.argmax(1) if labels else block[:, 0])
        first += block.shape[1]
    return Features(tuple(columns), np.array(values, np.float64).reshape(-1, len(sample.x)).T)
