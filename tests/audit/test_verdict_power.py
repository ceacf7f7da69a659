"""The verdict on simulated cohorts in which the Brier score alone has too little power."""

import numpy as np
import pytest

from survdescent.audit.answer import recommend_use
from survdescent.audit.comparison import describe_comparison
from survdescent.audit.design import Design
from survdescent.audit.findings import Findings
from survdescent.audit.likelihood import score_likelihood
from survdescent.audit.names import AUDITED, COX, KAPLAN_MEIER
from survdescent.audit.trial import Trial
from survdescent.core.outcomes import Outcomes
from survdescent.core.truth import CompetingWeibullCurves
from survdescent.data.cohort import Cohort, Column, Features
from survdescent.estimators import make_estimator
from survdescent.evaluation.uncertainty import Measured

ROW_COUNT = 3000


def simulate_rare_events(seed, log_hazard_function):
    """About 130 events."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(ROW_COUNT, 3))
    event_time = rng.exponential(180 / np.exp(log_hazard_function(x[:, 0])))
    censoring_time = rng.uniform(5, 10, ROW_COUNT)
    outcomes = Outcomes(np.minimum(event_time, censoring_time), event_time <= censoring_time)
    return Cohort(Features(tuple(map(Column, "abc")), x), outcomes)


def compute_findings(cohort, audited="cox_ph"):
    trial = Trial(cohort, Design())
    records = []
    for split, test_rows in enumerate(trial.tested):
        train = cohort.take(trial.training_rows(split))
        for name, estimator in ((AUDITED, audited), (COX, "cox_ph"), (KAPLAN_MEIER, "kaplan_meier")):
            model = make_estimator(estimator).fit_cohort(train, trial.horizons)
            records.append(trial.score(name, split, model.curves(cohort.features.take(test_rows))))
    return Findings(trial, records)


def test_effect_on_rare_event_is_detected():
    results = [compute_findings(simulate_rare_events(seed, lambda x: 0.45 * x)) for seed in range(6)]
    assert {findings.verdict for findings in results} == {"cox_as_good"}
    missed_by_ibs = [findings for findings in results if not findings.beats_by_ibs(AUDITED, KAPLAN_MEIER)]
    assert missed_by_ibs
    for findings in missed_by_ibs:
        assert "log-likelihood" in describe_comparison(findings, AUDITED, KAPLAN_MEIER)


def test_noise_does_not_beat_kaplan_meier_on_rare_event():
    verdicts = {compute_findings(simulate_rare_events(seed, np.zeros_like)).verdict for seed in range(6)}
    assert verdicts <= {"kaplan_meier_unbeaten", "too_few_events"}


@pytest.mark.parametrize("seed", range(3))
def test_nonlinear_effect_on_rare_event_beats_cox(seed):
    cohort = simulate_rare_events(seed, lambda x: 1.5 * np.minimum(np.abs(x), 1.5) - 1.3)
    assert compute_findings(cohort, "cox_splines").verdict == "better"


def test_likelihood_ignores_competing_hazard():
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    event_time = rng.exponential(10, 500)
    competing_time = rng.exponential(10 / np.exp(x))
    time = np.minimum(event_time, competing_time)
    outcomes = Outcomes(time, time == event_time, competing=time == competing_time)
    informed, uninformed = (
        score_likelihood(CompetingWeibullCurves(0 * x, score, 0.1, 1.0), outcomes, np.arange(500))
        for score in (x, 0 * x)
    )
    np.testing.assert_allclose(informed["log_likelihoods"], uninformed["log_likelihoods"], atol=1e-6)


@pytest.mark.parametrize(
    ("concordance", "slope", "expected"),
    [
        ((0.70, 0.66, 0.74), (1.0, 0.9, 1.1), "Use the saved model."),
        ((0.70, 0.66, 0.74), (1.8, 1.2, 2.4), "Use the saved model to rank"),
        ((0.55, 0.53, 0.56), (1.8, 1.2, 2.4), "The saved model is of limited use"),
        ((0.55, 0.53, 0.56), (1.0, 0.9, 1.1), "The saved model is of limited use"),
        ((0.62, 0.48, 0.74), (1.0, 0.5, 1.5), "The saved model is of limited use"),
        ((None, None, None), (1.0, 0.5, 1.5), "The saved model is of limited use"),
    ],
)
def test_advice_to_rank_requires_discrimination(concordance, slope, expected):
    scores = {
        "uno_c": Measured(*concordance),
        "calibration_slope": Measured(*slope),
        "observed_expected": Measured(1.0, 0.9, 1.1),
    }
    assert recommend_use(scores).startswith(expected)
