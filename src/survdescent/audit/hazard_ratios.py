"""An unpenalised Cox model's hazard ratios and tests, as a report shows them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from survdescent.audit.small_counts import LEAST_SHOWN, is_rare_level
from survdescent.core.outcomes import Array
from survdescent.core.risk_sets import RiskSets
from survdescent.core.time_grid import rounded
from survdescent.data.cohort import Cohort
from survdescent.estimators.cox import CoxPH
from survdescent.estimators.cox_tables import columns_by_feature

_MISSING = "missing against the median"
_COLUMNS = ["feature", "comparison", "hazard_ratio", "hazard_ratio_low", "hazard_ratio_high", "p", "note"]


def ratio_table(model: CoxPH, cohort: Cohort) -> pd.DataFrame:
    """A row a level or number. A curve has no one ratio, so it compares its feature's quartiles."""
    summary, lines = model.summary(), []
    for place, columns in enumerate(columns_by_feature(model.codings_)):
        terms, values = summary.iloc[columns], cohort.features.values[:, place]
        distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
        if model.codings_[place].knots:
            lines.append(_between_quartiles(model, place, values))
        elif len(distinct) == 2 and sizes.min() < LEAST_SHOWN:
            continue  # Its ratio would tell how those few patients fared.
        elif len(distinct) == 2 and np.ptp(distinct) == 1:
            terms = terms.replace({"comparison": {"per 1": f"{distinct[1]:g} against {distinct[0]:g}"}})
        if model.codings_[place].levels is None and len(distinct) > 2:
            terms = terms.assign(comparison=terms["comparison"].mask(terms["kind"] == "missing", _MISSING))
        lines += terms.loc[terms["comparison"] != "", _COLUMNS].to_numpy().tolist()
    table = pd.DataFrame([line for line in lines if not is_rare_level(line[1])], columns=_COLUMNS)
    return table.astype(dict.fromkeys(_COLUMNS[2:-1], float))


def _between_quartiles(model: CoxPH, place: int, values: Array) -> list[Any]:
    coding, fit, columns = model.codings_[place], model.fits_[0], columns_by_feature(model.codings_)[place]
    low, high = quartiles = rounded(np.nanquantile(values, [0.25, 0.75]), 4)
    contrast = np.diff(coding.columns(quartiles), axis=0)[0]
    line: list[Any] = [coding.name, f"{high:g} against {low:g} (its quartiles)"]
    if low == high or fit.infinite[columns].any():
        return [*line, *[np.nan] * 4, "not estimable: see its curve"]
    log_ratio, error = contrast @ fit.coefficients[columns], np.nan
    if fit.covariance is not None:
        error = np.sqrt(contrast @ np.nan_to_num(fit.covariance[np.ix_(columns, columns)]) @ contrast)
    ratios = np.exp(log_ratio + ndtri(0.975) * error * np.array([0, -1, 1]))
    return [*line, np.exp(log_ratio), *ratios[1:], chdtrc(1, (log_ratio / error) ** 2), fit.caveat]


def feature_test_table(model: CoxPH) -> pd.DataFrame:
    """Of any effect, and of proportional hazards. The last row is for all features together."""
    effect = model.feature_tests().add_prefix("effect_")
    changing = model.proportional_hazards().add_prefix("proportional_hazards_")
    table = pd.concat([effect.reset_index(names="feature"), changing.reset_index(drop=True)], axis=1)
    return table.drop(columns="effect_df").rename(columns={"proportional_hazards_df": "df"})


def likelihood_ratio(model: CoxPH, cohort: Cohort) -> float:
    """The χ² of the model against no features, for the event of interest."""
    curves, sets = model.curves(cohort.features), RiskSets(cohort.outcomes)
    scores = getattr(curves, "event", curves).risk()
    return 2 * (sets.weighted(scores).log_likelihood - sets.weighted(0 * scores).log_likelihood)
