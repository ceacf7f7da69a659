"""A Cox model's columns, recast so that one kind of prior suits them all, and their shrunken fit."""

import numpy as np

from survdescent.core.cox import partial_likelihood
from survdescent.core.curves import Curves
from survdescent.core.newton import maximise
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.risk_sets import RiskSets
from survdescent.estimators.coding import Coding
from survdescent.estimators.cox_tables import columns_by_feature
from survdescent.estimators.proportional import Baselines
from survdescent.estimators.shrinkage import (
    CURVATURE,
    MANY_LEVELS,
    MOST_COLUMNS_APART,
    PLAIN,
    Prior,
    shrunk_fit,
)

_MOST_PLAIN_LEVELS = 8


class ShrunkCox:
    """The fit of `x` (`[rows, columns]`, as `codings` give them) to each cause."""

    def __init__(self, codings: tuple[Coding, ...], x: Array, outcomes: Outcomes) -> None:
        blocks = [x[:, columns] for columns in columns_by_feature(codings)]
        self._bases, kinds = zip(*map(_prior_basis, codings, blocks), strict=True)
        self._x = np.hstack(list(map(np.matmul, blocks, self._bases)))
        self._x -= self._x.mean(0)
        self._outcomes, self._directions, prior = outcomes, None, _prior(list(kinds))
        if self._x.shape[1] > max(len(x), MOST_COLUMNS_APART):
            # Under one variance the solution lies in the span of the rows, so more columns cost no more.
            left, lengths, self._directions = np.linalg.svd(self._x, full_matrices=False)
            self._x, prior = left * lengths, Prior(np.zeros(len(x), dtype=int), np.full(len(x), PLAIN))
        self._fits = [shrunk_fit(self._x, cause, prior) for cause in outcomes.by_cause()]

    def coefficients(self) -> list[Array]:
        """`[columns]` for each cause."""
        ends, by_cause = np.cumsum([basis.shape[1] for basis in self._bases])[:-1], []
        for effects, _ in self._fits:
            parts = np.split(effects if self._directions is None else effects @ self._directions, ends)
            by_cause.append(np.concatenate(list(map(np.matmul, self._bases, parts))))
        return by_cause

    def held_out_curves(self, train: Array, held: Array) -> Curves:
        """For the `held` rows, from a fit to the `train` rows with the same ridge."""
        outcomes, effects = self._outcomes.take(train), []
        for cause, (start, ridge) in zip(outcomes.by_cause(), self._fits, strict=True):
            likelihood = partial_likelihood(self._x[train], RiskSets(cause))
            effects.append(maximise(likelihood, start, ridge, tolerance=0.1).coefficients)
        scores = self._x @ np.column_stack(effects)
        return Baselines.fit(scores[train], outcomes, None).curves(scores[held])


def _prior(kinds_by_feature: list[list[str]]) -> Prior:
    blocks, families = [], []
    for feature, kinds in enumerate(kinds_by_feature):
        for kind in kinds:
            blocks.append(f"{feature} {kind}")
            is_centre_like = kind == "level" and kinds.count("level") > _MOST_PLAIN_LEVELS
            families.append(MANY_LEVELS if is_centre_like else CURVATURE if kind == "curve" else PLAIN)
    return Prior(np.unique(blocks, return_inverse=True)[1], np.array(families))


def _prior_basis(coding: Coding, columns: Array) -> tuple[Array, list[str]]:
    """The map from effects that the prior treats alike to coefficients of `columns`, and their kinds."""
    kinds, basis = coding.kinds, np.eye(columns.shape[1])
    if coding.levels is not None and len(coding.levels) > 2:
        # The reference has an effect of its own, so that which level it is changes no prediction.
        return np.column_stack([basis, -np.ones(len(basis))]), [*kinds, "level"]
    if coding.levels is None:
        basis[0, 0] = coding.inverse_scale
    if coding.knots:
        # Orthonormal terms, line first, so that the prior on curvature leaves the line alone.
        terms = len(coding.knots) - 1
        centred = (columns[:, :terms] - columns[:, :terms].mean(0)) / coding.scale
        whitening = np.linalg.pinv(np.linalg.qr(centred, mode="r") / np.sqrt(len(columns)))
        basis[:terms, 1:terms] = whitening[:, 1:] / coding.scale
    return basis, kinds
