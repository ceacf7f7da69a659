"""The flawed recipe behind the published IBS plateau of 0.52. It explains that number and nothing else."""

from dataclasses import replace

import numpy as np

from survdescent.core.curves import StepCurves
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import cox_curves


def mismatched_baseline(train_outcomes: Outcomes, test_scores: Array) -> StepCurves:
    """A baseline fitted as if all training scores were 0, under `test_scores` (`[rows]`) less their maximum.

    Only the riskiest row then has the cohort's hazard, and nearly every other curve stays at 1.
    """
    scores = np.asarray(test_scores, dtype=np.float64)
    return replace(
        cox_curves(np.zeros(len(train_outcomes)), train_outcomes, "breslow"), score=scores - scores.max()
    )
