"""Mean test IBS on the built-in cohorts, over a study's splits. All but the test rows train.

python -m benchmarks.built_in_cohorts [DOWNLOADS] > docs/results/built_in_cohorts.csv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from survdescent.config.settings import load_settings
from survdescent.core.registry import READERS, SIMULATORS
from survdescent.data.splits import split_rows
from survdescent.estimators import make_estimator
from survdescent.evaluation.brier import ibs
from survdescent.evaluation.yardstick import Yardstick

SPLITS = {"metabric": 20, "support": 10, "gbsg2": 20, "whas500": 20, "scenario_a": 20, "scenario_e": 20}
MODELS = ("kaplan_meier", "cox_ph", "random_survival_forest", "auto")


def cohort_of(dataset, seed):
    if hasattr(dataset, "simulator"):
        return SIMULATORS[dataset.simulator].load()(seed, **dataset.arguments())
    if hasattr(dataset, "url"):
        return READERS["download"].load()(Path(*sys.argv[1:] or ["downloads"]), **dataset.arguments())
    return READERS["bundled"].load()(**dataset.arguments())


def scores(dataset, seed):
    cohort = cohort_of(dataset, seed)
    train, validation, test = split_rows(cohort, dataset.fractions, seed)
    fitted_on, tested = cohort.take(np.concatenate([train, validation])), cohort.take(test)
    yardstick = Yardstick.build(tested.outcomes, cohort.outcomes.take(train), grid_from=tested.outcomes)
    curves = {name: make_estimator(name).fit_cohort(fitted_on).curves(tested.features) for name in MODELS}
    return {name: ibs(one, yardstick) for name, one in curves.items()}


if __name__ == "__main__":
    datasets = load_settings({}).datasets
    with threadpool_limits(1):
        means = {
            name: pd.DataFrame([scores(datasets[name], seed) for seed in range(splits)]).mean()
            for name, splits in SPLITS.items()
        }
    pd.DataFrame(means).T.rename_axis("cohort").to_csv(sys.stdout, float_format="%.4f")
