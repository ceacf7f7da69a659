"""Cox regression with each feature's effect shrunk by as much as the cohort itself suggests.

Coefficients have normal priors. Features of one family (plain effects, curvature, or features with many
levels) share a typical prior variance, which is averaged over its marginal likelihood. Each feature's own
variance then moves away from that as far as its evidence warrants.
"""

from dataclasses import dataclass

import numpy as np

from survdescent.core.cox import partial_likelihood
from survdescent.core.newton import maximise
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.risk_sets import RiskSets

PLAIN, CURVATURE, MANY_LEVELS = range(3)

# Typical prior variances of a log hazard ratio, for one SD of a number or for one level.
_VARIANCES = np.geomspace(0.003, 1.5, 19) ** 2
_USUAL_EFFECT, _USUAL_CURVATURE = 0.2, 0.03
_FIRST_VARIANCE = _USUAL_EFFECT**2
# The weight of the typical variance in a feature's own, in coefficients' worth of evidence.
_TYPICAL_WEIGHT = 8.0
_ROUNDS = 4
# Past this many columns, one variance serves them all.
MOST_COLUMNS_APART = 300


@dataclass(frozen=True)
class Prior:
    """Each field is `[columns]`. Columns of one `block` share a variance, and a `family` its typical one."""

    block: Array
    family: Array


def shrunk_fit(x: Array, outcomes: Outcomes, prior: Prior) -> tuple[Array, Array]:
    """The coefficients of centred columns `x` (`[rows, columns]`), and the ridge on each."""
    likelihood = partial_likelihood(x, RiskSets(outcomes))
    total_variance = max(1.0, _FIRST_VARIANCE * x.var(0).sum())
    variances = np.full(x.shape[1], _FIRST_VARIANCE / total_variance)
    best = maximise(likelihood, np.zeros(x.shape[1]), 1 / variances, tolerance=1.0)
    for tolerance in (1.0, 1e-6):
        # Around the current fit, the likelihood is that of a linear model, whose evidence has a closed form.
        information = best.information - np.diag(1 / variances)
        variances = _prior_variances(information, best.information @ best.coefficients, variances, prior)
        best = maximise(likelihood, best.coefficients, 1 / variances, tolerance)
    return best.coefficients, 1 / variances


def _prior_variances(information: Array, pull: Array, variances: Array, prior: Prior) -> Array:
    typical = variances.copy()
    for name in np.unique(prior.family):
        family, usual = prior.family == name, _USUAL_CURVATURE if name == CURVATURE else _USUAL_EFFECT
        typical[family] = _typical_variance(information, pull, typical, family, usual)
    if len(pull) > MOST_COLUMNS_APART:
        return typical
    variances, sizes = typical, np.bincount(prior.block)[prior.block]
    for _ in range(_ROUNDS):
        covariance = np.linalg.inv(information + np.diag(1 / variances))
        squares = np.bincount(prior.block, (covariance @ pull) ** 2 + covariance.diagonal())[prior.block]
        variances = (_TYPICAL_WEIGHT * typical + squares) / (_TYPICAL_WEIGHT + sizes)
    return variances


def _typical_variance(
    information: Array, pull: Array, variances: Array, family: Array, usual: float
) -> float:
    """The geometric mean of `_VARIANCES`, weighted by marginal likelihood, with other columns' as given."""
    crossed = information[np.ix_(~family, family)]
    adjust = np.linalg.solve(information[np.ix_(~family, ~family)] + np.diag(1 / variances[~family]), crossed)
    strengths, directions = np.linalg.eigh(information[np.ix_(family, family)] - crossed.T @ adjust)
    signals = ((pull[family] - pull[~family] @ adjust) @ directions) ** 2
    gains = 1 + _VARIANCES[:, None] * np.maximum(strengths, 0)
    evidence = (_VARIANCES[:, None] * signals / gains - np.log(gains)).sum(1) / 2
    # A half-Cauchy prior on the SD, so that weak evidence neither shrinks everything to nothing nor frees it.
    weights = np.exp(evidence - evidence.max()) * np.sqrt(_VARIANCES) / (usual**2 + _VARIANCES)
    return float(np.exp(weights @ np.log(_VARIANCES) / weights.sum()))
