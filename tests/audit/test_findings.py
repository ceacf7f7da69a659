from dataclasses import replace

import numpy as np
import pytest
from made_up_cohorts import cohort_of, patients
from scipy import stats

from survdescent.audit.answer import calibration_reading
from survdescent.audit.cross_validation import cross_validate
from survdescent.audit.design import Design
from survdescent.audit.findings import Findings, row_mean
from survdescent.audit.names import AUDITED, COX, KAPLAN_MEIER, SHRUNKEN_COX, Name
from survdescent.audit.tested import SplitRecord
from survdescent.audit.trial import Trial
from survdescent.evaluation.uncertainty import Measured


def findings_of(rows, own, cox, shrunken, margin):
    """Kaplan-Meier's IBS is 0.2, and the audited model's differences from it have about this margin."""
    trial = Trial(cohort_of(patients(rows)), Design())
    noise = np.where(np.arange(rows) % 2, 1, -1) * margin * rows**0.5 / 1.97
    errors = {AUDITED: own + noise, KAPLAN_MEIER: 0.2, COX: cox, SHRUNKEN_COX: shrunken}
    # No model differs in likelihood, so the IBS decides.
    zeros = {"log_likelihoods": np.zeros(rows), "log_rank_terms": np.zeros(rows)}
    records = [
        SplitRecord(
            name,
            split,
            {"ibs": 0.0},
            arrays={
                key: array[tested]
                for key, array in (zeros | {"errors": np.broadcast_to(values, rows)}).items()
            },
        )
        for name, values in errors.items()
        for split, tested in enumerate(trial.tested)
    ]
    return Findings(trial, records)


@pytest.mark.parametrize(
    ("rows", "own", "cox", "shrunken", "margin", "verdict"),
    [
        (400, 0.170, 0.180, 0.180, 0.004, "better"),
        (60, 0.170, 0.180, 0.180, 0.004, "better"),
        (60, 0.178, 0.180, 0.180, 0.004, "too_few_events"),
        (60, 0.190, 0.220, 0.200, 0.020, "too_few_events"),
        (60, 0.201, 0.220, 0.200, 0.020, "kaplan_meier_unbeaten"),
        (400, 0.200, 0.230, 0.200, 0.001, "kaplan_meier_unbeaten"),
        (400, 0.177, 0.180, 0.180, 0.004, "probably_better"),
        (400, 0.180, 0.195, 0.180, 0.004, "shrinkage_helps"),
        (400, 0.185, 0.180, 0.180, 0.002, "cox_better"),
        (400, 0.180, 0.180, 0.180, 0.002, "cox_as_good"),
        (400, 0.1795, 0.180, 0.180, 0.0001, "cox_as_good"),
        # The gain over Kaplan-Meier is small, but the interval excludes any difference that matters.
        (400, 0.1984, 0.1988, 0.1988, 0.0002, "cox_as_good"),
        # No difference is seen, but the interval could hide half of the gain over Kaplan-Meier.
        (400, 0.180, 0.180, 0.180, 0.010, "inconclusive"),
    ],
)
def test_verdicts(rows, own, cox, shrunken, margin, verdict):
    assert findings_of(rows, own, cox, shrunken, margin).verdict == verdict


def test_an_interval_is_students_and_copies_of_a_row_do_not_narrow_it():
    values = np.random.default_rng(0).normal(size=50)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert row_mean(values, None)[1:] == pytest.approx(expected)
    assert row_mean(values.repeat(4), np.arange(200) // 4)[1:] == pytest.approx(expected)


def test_a_test_rows_outcome_and_features_reach_no_fit():
    cohort, design = cohort_of(patients(120)), Design(times=[12])
    trial, changed = Trial(cohort, design), Trial(cohort, design)
    watched, *others = trial.tested[0]
    values, time = cohort.features.values.copy(), cohort.outcomes.time.copy()
    values[others, 0] += 30
    time[trial.tested[0]] *= 0.5
    features, outcomes = replace(cohort.features, values=values), replace(cohort.outcomes, time=time)
    changed.cohort = replace(cohort, features=features, outcomes=outcomes)
    first, second = (next(cross_validate(one, 0, False)).arrays["incidence"] for one in (trial, changed))
    assert first[0] == second[0]
    assert (first[1:] != second[1:]).all()
    assert watched not in trial.training_rows(0)


def test_a_rival_that_cannot_take_the_outcomes_is_left_out_with_its_reason():
    cohort = cohort_of(patients(120))
    competing = ~cohort.outcomes.event & (np.arange(120) % 2 == 0)
    cohort = replace(cohort, outcomes=replace(cohort.outcomes, competing=competing))
    trial = Trial(cohort, Design("splines", 2, rivals=["random_survival_forest"]))
    findings = Findings(trial, [record for split in (0, 1) for record in cross_validate(trial, split)])
    assert findings.names == [AUDITED, KAPLAN_MEIER, COX, SHRUNKEN_COX]
    forest = next(record for record in findings.records if record.name == Name("random_survival_forest"))
    assert "competing" in forest.reasons["ibs"]


@pytest.mark.parametrize(
    ("ratio", "slope", "words"),
    [
        ((1.0, 0.9, 1.1), (1.0, 0.85, 1.15), "agree well"),
        ((1.0, 0.9, 1.1), (1.0, 0.5, 1.5), "cannot be ruled out"),
        ((1.0, 0.9, 1.1), (0.6, 0.4, 0.8), "too extreme"),
        ((1.0, 0.9, 1.1), (1.5, 1.2, 1.8), "too timid"),
        ((1.5, 1.3, 1.7), (1.0, 0.9, 1.1), "too low overall"),
        ((0.6, 0.5, 0.7), (1.0, 0.9, 1.1), "too high overall"),
    ],
)
def test_calibration_in_words(ratio, slope, words):
    scores = {"observed_expected": Measured(*ratio), "calibration_slope": Measured(*slope)}
    assert words in calibration_reading(scores)
