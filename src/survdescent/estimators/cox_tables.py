"""What a Cox model says of its features: hazard ratios, tests and its equation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from survdescent.core.cox import fit_cox
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.risk_sets import RiskSets
from survdescent.estimators.coding import SOFT_LIMIT, Coding

Codings = tuple[Coding, ...]

_LEAST_EVENTS, _LEAST_EXPECTED_EVENTS = 5, 2


@dataclass(frozen=True)
class CauseFit:
    """One cause's coefficients, in their features' own units. Arrays are `[columns]` unless said."""

    coefficients: Array
    redundant: Array
    infinite: Array
    sparse: Array  # it marks so few rows that Wald's interval would not cover as it claims
    covariance: Array | None = None  # [columns, columns]
    hazard_tests: Array | None = None  # [features + 1, 2]: χ² and degrees of freedom
    caveat: str = ""  # why there is no covariance

    @classmethod
    def of(cls, x: Array, outcomes: Outcomes, terms: list[Array], groups: Array | None, caveat: str) -> Self:
        fit = fit_cox(x, outcomes)
        tests = np.array(fit.proportional_hazards([*terms, np.arange(len(fit.coefficients))]))
        covariance = None if caveat else fit.covariance(groups)
        return cls(
            fit.coefficients,
            fit.redundant,
            fit.infinite,
            _is_sparse(x, fit.weighted.sets),
            covariance,
            tests,
            caveat,
        )

    @classmethod
    def shrunk(cls, coefficients: Array) -> Self:
        flags = np.zeros(len(coefficients), dtype=bool)
        return cls(coefficients, flags, flags, flags, caveat="no interval: the estimate is shrunk")

    @classmethod
    def none(cls, columns: int) -> Self:
        """For a cause that never happens in these rows."""
        return replace(cls.shrunk(np.zeros(columns)), redundant=np.ones(columns, dtype=bool))


def _is_sparse(x: Array, sets: RiskSets) -> Array:
    """`[columns]`: whether it has two values, one of them with few events, both observed and expected."""
    expected, is_high = sets.weighted(np.zeros(len(x))).expected_events, x == x.max(0)
    sparse = np.zeros(x.shape[1], dtype=bool)
    for column in np.flatnonzero((is_high | (x == x.min(0))).all(0)):
        sparse[column] = any(
            sets.outcomes.event[rows].sum() < _LEAST_EVENTS and expected[rows].sum() < _LEAST_EXPECTED_EVENTS
            for rows in (is_high[:, column], ~is_high[:, column])
        )
    return sparse


class _Term(NamedTuple):
    term: str
    feature: str
    kind: str
    comparison: str  # what its hazard ratio compares, if it has one
    formula: str


def columns_by_feature(codings: Codings) -> list[Array]:
    sizes = [len(coding.kinds) for coding in codings]
    return np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])


def term_names(codings: Codings) -> list[str]:
    return [term.term for coding in codings for term in _terms(coding)]


def summary(codings: Codings, fit: CauseFit) -> pd.DataFrame:
    table = _term_table(codings).drop(columns="formula")
    coefficients = np.where(fit.redundant | fit.infinite, np.nan, fit.coefficients)
    errors = np.full(len(table), np.nan) if fit.covariance is None else np.sqrt(fit.covariance.diagonal())
    is_ratio = (table["comparison"] != "").to_numpy()
    usable_errors = np.where(fit.sparse, np.nan, errors)
    log_ratio, margin = np.where(is_ratio, coefficients, np.nan), ndtri(0.975) * usable_errors
    with np.errstate(over="ignore"):  # a ratio for one whole unit of a tiny feature
        ratios = np.exp([log_ratio, log_ratio - margin, log_ratio + margin])
    note = np.select(
        [fit.redundant, fit.infinite, fit.sparse, ~is_ratio],
        [
            "not estimable: constant, or redundant with other terms",
            "not estimable: it separates the events, as a level without any does",
            "no interval: too few events",
            "part of a curve, so not a hazard ratio",
        ],
        fit.caveat,
    )
    return table.assign(
        coef=coefficients,
        se=errors,
        hazard_ratio=ratios[0],
        hazard_ratio_low=ratios[1],
        hazard_ratio_high=ratios[2],
        p=chdtrc(1, (coefficients / usable_errors) ** 2),
        note=note,
    )


def equation(codings: Codings, fit: CauseFit) -> pd.DataFrame:
    return _term_table(codings).drop(columns="comparison").assign(coef=fit.coefficients)


def feature_tests(codings: Codings, fit: CauseFit) -> pd.DataFrame:
    if fit.covariance is None:
        return test_table(codings, None)
    tests, errors = [], np.sqrt(fit.covariance.diagonal())
    for columns in [*columns_by_feature(codings), np.arange(len(errors))]:
        kept = columns[(errors[columns] > 0) & ~fit.sparse[columns]]
        z = fit.coefficients[kept] / errors[kept]
        correlation = fit.covariance[np.ix_(kept, kept)] / np.outer(errors[kept], errors[kept])
        tests.append((z @ np.linalg.pinv(correlation, hermitian=True) @ z, len(kept)))
    return test_table(codings, np.array(tests))


def test_table(codings: Codings, tests: Array | None) -> pd.DataFrame:
    """A feature with nothing to test has 0 degrees of freedom, and no χ²."""
    chisq, df = np.zeros((2, len(codings) + 1)) if tests is None else tests.T
    chisq = np.where(df > 0, chisq, np.nan)
    names = [*(coding.name for coding in codings), "GLOBAL"]
    return pd.DataFrame({"chisq": chisq, "df": df.astype(int), "p": chdtrc(df, chisq)}, names)


def _term_table(codings: Codings) -> pd.DataFrame:
    terms = [term for coding in codings for term in _terms(coding)]
    return pd.DataFrame(terms, columns=_Term._fields).set_index("term")


def _terms(coding: Coding) -> Iterator[_Term]:
    """In the order of `Coding.columns`."""
    name, levels, against = coding.name, coding.levels, f"{coding.fill:g}"
    if levels is None:
        distance = f"({name} - {coding.centre:.12g})".replace("- -", "+ ")
        if coding.softened:
            distance = f"{distance} / sqrt(1 + ({distance} / {SOFT_LIMIT * coding.scale:.12g})^2)"
        comparison = f"per 1, near {coding.centre:g}" if coding.softened else "per 1"
        yield _Term(name, name, "line", "" if coding.knots else comparison, distance)
        for place in range(len(coding.knots) - 2):
            formula = _spline_formula(distance, [knot - coding.centre for knot in coding.knots], place)
            yield _Term(f"{name}: curve {place + 1}", name, "curve", "", formula)
    elif levels:
        against = levels[coding.reference or 0]
        for level in (levels[code] for code in coding.shown):
            yield _Term(
                f"{name}: {level}", name, "level", f"{level} against {against}", f"[{name} is {level}]"
            )
    if coding.flags_missing:
        yield _Term(f"{name} missing", name, "missing", f"missing against {against}", f"[{name} is missing]")


def _spline_formula(distance: str, knots: list[float], place: int) -> str:
    def cube(knot: float) -> str:
        return f"max({distance} - {knot:.12g}, 0)^3".replace("- -", "+ ")

    def slope(knot: float) -> str:
        return f"({cube(knot)} - {cube(knots[-1])}) / {knots[-1] - knot:.12g}"

    return f"{slope(knots[place])} - {slope(knots[-2])}"
