"""The risk sets and the Cox fit against direct sums, at any range of scores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from survdescent.core.competing import CompetingCurves
from survdescent.core.cox import fit_cox
from survdescent.core.curves import WeibullCurves
from survdescent.core.outcomes import Outcomes
from survdescent.core.risk_sets import RiskSets


def drawn(seed, rows=40):
    random = np.random.default_rng(seed)
    time = random.integers(1, 8, rows) + (0 if seed & 1 else random.random(rows))
    entry = np.floor(time * random.random(rows) * 0.99) if seed & 2 else None
    return Outcomes(time, random.random(rows) < 0.6, entry), random


def log_weights(outcomes, scores, ties):
    """`[events, rows]`, earliest event first: the log weight that each row has when that event happens."""
    table = []
    for time in np.unique(outcomes.time[outcomes.event]):
        at_risk = (outcomes.time >= time) & (True if outcomes.entry is None else outcomes.entry < time)
        tied = outcomes.event & (outcomes.time == time)
        for gone in np.arange(tied.sum()) / tied.sum() * (ties == "efron"):
            table.append(np.where(at_risk, scores + np.log(1 - gone * tied), -np.inf))
    return np.array(table)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("spread", [1, 30, 1000])
@pytest.mark.parametrize("seed", range(8))
def test_weighted_sums_are_the_direct_ones(seed, spread, ties):
    outcomes, random = drawn(seed)
    scores, x = spread * random.normal(size=40) + 500, random.normal(size=(40, 2))
    direct = log_weights(outcomes, scores, ties)
    shares = np.exp(direct - logsumexp(direct, axis=1, keepdims=True))
    weighted = RiskSets(outcomes).weighted(scores, ties)
    assert_allclose(weighted.log_totals, logsumexp(direct, axis=1), rtol=0, atol=1e-9)
    assert_allclose(weighted.expected_events, shares.sum(0), atol=1e-9)
    assert_allclose(weighted.means(x), shares @ x, atol=1e-9)
    assert weighted.sets.at_risk.tolist() == outcomes.at_risk(weighted.sets.times).tolist()


@pytest.mark.parametrize("rank", [0, 1, 2, 30, 59])
@pytest.mark.parametrize("seed", range(8))
def test_a_level_of_one_patient_never_stops_the_fit(seed, rank):
    outcomes, random = drawn(seed, 60)
    alone = np.arange(60) == outcomes.time.argsort()[rank]
    fit = fit_cox(np.column_stack([random.normal(size=(60, 3)), alone]), outcomes)
    assert fit.estimable[:3].all()
    assert np.isfinite(fit.covariance()[:3, :3]).all()
    assert np.isfinite(fit.proportional_hazards([np.arange(4)])).all()
    if not outcomes.event[alone][0]:
        assert not fit.estimable[3]


def test_constant_hazards_give_their_exact_incidence_between_any_knots():
    hazards = np.array([[0.1, 0.3], [2.0, 0.05]])
    causes = (WeibullCurves(np.log(hazard), rate=1.0, shape=1.0) for hazard in hazards.T)
    curves, times = CompetingCurves(*causes, np.array([0.0, 1.0, 6.0])), np.array([0, 0.4, 1, 3.3, 6])
    total = hazards.sum(1, keepdims=True)
    assert_allclose(curves.incidence(times), hazards[:, :1] / total * -np.expm1(-total * times), atol=1e-12)
    assert_allclose(curves.incidence(times[[1, 3], None]).ravel(), curves.incidence(times)[[0, 1], [1, 3]])
