"""Riley's criteria for the size of a cohort on which a survival model is developed."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from survdescent.core.outcomes import Outcomes

_SHRINKAGE, _OPTIMISM, _RISK_MARGIN = 0.9, 0.05, 0.05
# What Riley and others advise where nothing is known of a model's strength.
_ASSUMED_SHARE = 0.15


class SampleSize(NamedTuple):
    table: pd.DataFrame  # a row a criterion
    r_squared: float  # Cox and Snell's
    assumed: bool

    @property
    def needed(self) -> int:
        return int(self.table["rows_needed"].max())


def sample_size(outcomes: Outcomes, parameters: int, chi_squared: float | None, horizon: float) -> SampleSize:
    """`chi_squared` is the likelihood ratio statistic of a plain Cox fit with `parameters`, if any."""
    rows, share = len(outcomes), outcomes.events / len(outcomes)
    highest = highest_r_squared(share)
    assumed = chi_squared is None or chi_squared <= parameters
    r_squared = _ASSUMED_SHARE * highest
    if chi_squared is not None and not assumed:
        # The apparent R² less its optimism, by van Houwelingen's heuristic shrinkage.
        r_squared = min((1 - parameters / chi_squared) * -math.expm1(-chi_squared / rows), 0.89 * highest)
    followed = float(np.mean(outcomes.time if outcomes.entry is None else outcomes.time - outcomes.entry))
    needed = {
        "Effects need shrinking by at most 10%": rows_for_shrinkage(parameters, r_squared, _SHRINKAGE),
        "The apparent R² is at most 0.05 too high (Nagelkerke's scale)": rows_for_shrinkage(
            parameters, r_squared, r_squared / (r_squared + _OPTIMISM * highest)
        ),
        "The overall risk is known to within 0.05": rows_for_overall_risk(
            share / followed, followed, horizon - outcomes.origin
        ),
    }
    lines = [(criterion, least, "yes" if rows >= least else "no") for criterion, least in needed.items()]
    return SampleSize(pd.DataFrame(lines, columns=["criterion", "rows_needed", "met"]), r_squared, assumed)


def highest_r_squared(events_a_row: float) -> float:
    """What a perfect model would reach, under a constant hazard."""
    return -math.expm1(2 * events_a_row * (math.log(events_a_row) - 1))


def rows_for_shrinkage(parameters: int, r_squared: float, shrinkage: float) -> int:
    return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage)))


def rows_for_overall_risk(rate: float, mean_follow_up: float, horizon: float) -> int:
    """So that both limits of the risk by `horizon` lie within the margin, under a constant hazard."""
    survival = math.exp(-rate * horizon)
    limits = [limit for limit in (survival - _RISK_MARGIN, survival + _RISK_MARGIN) if 0 < limit < 1]
    allowed = min(abs(-math.log(limit) / horizon - rate) for limit in limits)
    return math.ceil(1.96**2 * rate / (allowed**2 * mean_follow_up))
