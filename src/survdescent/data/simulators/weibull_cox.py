"""The double-descent paper's simulator: Gaussian-copula covariates and Weibull-Cox times."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr

from survdescent.core.curves import Curves, WeibullCurves, capped_exp
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.truth import CompetingWeibullCurves
from survdescent.data.cohort import Cohort, Column, Features

_NONLINEAR_TERMS = 5


def simulate(
    seed: int,
    *,
    rows: int,
    continuous: int,
    predictive: int,
    marginal: str,
    categorical: int,
    levels: int,
    predictive_levels: int,
    correlation: float,
    nonlinear: bool,
    censoring: float,
    rate: float,
    shape: float,
    competing: float = 0.0,
    delayed_entry: float = 0.0,
) -> Cohort:
    """The first `predictive` continuous columns and `predictive_levels` one-hot columns carry the risk.

    A share `competing` of all events is of a second cause, with coefficients of its own. A share
    `delayed_entry` of the rows enters late. The shares of events and censoring hold before that selection.
    """
    # Coefficients have a stream of their own, so a seed keeps them at any sample size.
    coefficients = np.random.default_rng([seed, *b"coefficients"])
    # Half of those who would enter late have left by then, so more are drawn than are kept.
    drawn = 3 * rows + 100 if delayed_entry else rows
    random = np.random.default_rng([seed, *b"rows"])
    latent = np.sqrt(1 - correlation) * random.standard_normal((drawn, continuous + categorical))
    latent += np.sqrt(correlation) * random.standard_normal((drawn, 1))
    x = np.exp(latent[:, :continuous]) if marginal == "lognormal" else latent[:, :continuous]
    codes = np.minimum((ndtr(latent[:, continuous:]) * levels).astype(int), levels - 1)

    def draw_score() -> Array:
        slopes = coefficients.uniform(-1, 1, predictive)
        level_effects = np.zeros(categorical * levels)
        level_effects[:predictive_levels] = coefficients.uniform(-1, 1, predictive_levels)
        score = x[:, :predictive] @ slopes + level_effects[codes + levels * np.arange(categorical)].sum(1)
        return score + _interactions_and_squares(x, slopes) if nonlinear else score

    score = any_cause = draw_score()
    truth: Curves = WeibullCurves(score, rate, shape)
    if competing:
        other = draw_score()
        other += _shift_for_share(other - score, competing)
        truth, any_cause = CompetingWeibullCurves(score, other, rate, shape), np.logaddexp(score, other)
    log_time = (np.log(random.standard_exponential(drawn)) - any_cause) / shape - np.log(rate)
    log_censored_at = np.log(random.standard_exponential(drawn)) - _log_censoring_rate(log_time, censoring)
    outcomes = Outcomes(np.exp(np.minimum(log_time, log_censored_at)), log_time <= log_censored_at)
    if competing:
        is_other = random.random(drawn) >= np.exp(score - any_cause)
        outcomes = replace(outcomes, event=outcomes.event & ~is_other, competing=outcomes.event & is_other)

    names = tuple(str(level + 1) for level in range(levels))
    columns = [Column(f"x{i + 1}") for i in range(continuous)]
    columns += [Column(f"c{i + 1}", names) for i in range(categorical)]
    cohort = Cohort(Features(tuple(columns), np.hstack([x, codes])), outcomes, truth=truth)
    return _truncated(cohort, rows, delayed_entry, random) if delayed_entry else cohort


def _truncated(drawn: Cohort, rows: int, share: float, random: np.random.Generator) -> Cohort:
    """A late row's entry is the time of another row, and it is seen only if it lasts until then."""
    late, time = round(share * rows), drawn.outcomes.time
    early = rows - late
    entry = np.append(np.zeros(early), random.permutation(time)[early:])
    seen = np.append(np.arange(early), early + np.flatnonzero((entry < time)[early:])[:late])
    return replace(drawn, outcomes=replace(drawn.outcomes, entry=entry)).take(random.permutation(seen))


def _shift_for_share(log_odds: Array, share: float) -> float:
    """What to add to `log_odds` so that the probabilities average `share`."""
    reach = np.abs(log_odds).max() + 50
    return float(brentq(lambda shift: expit(log_odds + shift).mean() - share, -reach, reach))


def _interactions_and_squares(x: Array, slopes: Array) -> Array:
    size, x = np.abs(slopes[: _NONLINEAR_TERMS + 1]), x[:, : min(len(slopes), _NONLINEAR_TERMS + 1)]
    interactions = (x[:, :-1] * x[:, 1:]) @ np.sqrt(size[:-1] * size[1:])
    return 0.5 * interactions + 0.3 * (x[:, :_NONLINEAR_TERMS] ** 2 - 1) @ size[:_NONLINEAR_TERMS]


def _log_censoring_rate(log_time: Array, share: float) -> float:
    """The exponential rate at which these event times are censored in `share` of cases, on average."""
    if share == 0:
        return -np.inf

    def surplus(log_rate: float) -> float:
        return float(-np.expm1(-capped_exp(log_rate + log_time)).mean() - share)

    return float(brentq(surplus, -log_time.max() - 50, -log_time.min() + 50))
