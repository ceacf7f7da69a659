"""Gradient-boosted trees on Cox's partial likelihood, grown by LightGBM."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.risk_sets import RiskSets
from survdescent.core.time_grid import rounded
from survdescent.data.cohort import Cohort, Column, Features
from survdescent.estimators.base import Estimator
from survdescent.estimators.coding import Coding
from survdescent.estimators.folds import Folds, inner_folds
from survdescent.estimators.proportional import BASELINE_TYPES, Baselines
from survdescent.estimators.settings import COUNT, SEED_OR_NONE, Allowed, allow_number, resolve_seed
from survdescent.estimators.stored_trees import estimate_median_bin, iterate_splits
from survdescent.estimators.threads import limit_openmp_threads

LEAST_ROWS_A_LEAF = 10

_BINS = 32
_MAX_LEAF_COUNT_LOG2 = 17  # LightGBM's limit on `num_leaves`
_ROUNDS_A_LOOK, _LOOKS_WITHOUT_GAIN = 10, 4
# Past this many rows, longer steps lose nothing, and keep the number of trees from growing with the cohort.
_ROWS_FOR_LONGER_STEPS = 2000
_MAX_SCALED_LEARNING_RATE = 0.5


class BoostedSurvival(Estimator):
    """Shallow trees, as many as five-fold cross-validation supports, and then grown again on all rows.

    No leaf stands for fewer than 10 patients. `learning_rate` is for cohorts of up to 2,000 rows, and grows
    with the square root of the rows beyond that. A missing value is imputed with the training median or mode,
    unless 10 or more training rows lack that feature: then the trees learn where it belongs.
    """

    label = "Boosted trees"
    stored_types = BASELINE_TYPES
    allowed: ClassVar[dict[str, Allowed]] = {
        "depth": COUNT,
        "learning_rate": allow_number("a number above 0 and at most 1", lambda value: 0 < value <= 1),
        "most_trees": COUNT,
        "random_state": SEED_OR_NONE,
    }

    def __init__(
        self,
        depth: int = 2,
        learning_rate: float = 0.04,
        most_trees: int = 1000,
        random_state: int | None = 0,
        accept: tuple[str, ...] = (),
    ) -> None:
        self.depth, self.learning_rate = depth, learning_rate
        self.most_trees, self.random_state, self.accept = most_trees, random_state, accept

    def learn(self, cohort: Cohort) -> None:
        self.learn_with_folds(cohort, inner_folds(cohort, resolve_seed(self.random_state)))

    def learn_with_folds(self, cohort: Cohort, folds: Folds) -> Iterator[Curves]:
        """Also gives each fold's curves from the trees that were grown without it."""
        features, outcomes = cohort.features, cohort.outcomes
        self.edges_ = tuple(map(_bin_edges, features.columns, features.values.T))
        self.fill_values_ = np.array(
            list(map(_compute_fill_value, features.columns, features.values.T, self.edges_))
        )
        x = self._binned(features)
        self.trees_, by_cause = [], []
        for cause in outcomes.by_cause():
            rounds, fold_scores = self._cross_validate(x, cause, folds)
            by_cause.append(fold_scores)
            self.trees_.append(
                _Forest(x, cause, self._settings(len(x))).grow(rounds).text() if rounds else ""
            )
        self.baselines_ = Baselines.fit(self._scores(x), outcomes, self.grid_)
        scores = np.stack(by_cause, axis=2)
        return (
            Baselines.fit(score[train], outcomes.take(train), None).curves(score[held])
            for score, (train, held) in zip(scores, folds, strict=True)
        )

    def predict_curves(self, features: Features) -> Curves:
        return self.baselines_.curves(self._scores(self._binned(features)))

    @cached_property
    def fill_values_(self) -> Array:
        """`[features]`: the bin or level that replaces a missing value, or NaN where the trees handle it.

        `fit` sets it. This body runs only for a saved model of format 2, which does not store it.
        """
        splits = [
            split
            for text in filter(None, self.trees_)
            for tree in _load_booster(text).dump_model()["tree_info"]
            for split in iterate_splits(tree["tree_structure"])
        ]
        fill_values = np.full(len(self.known_), np.nan)
        input_index = 0
        for index, (feature, edges) in enumerate(zip(self.known_, self.edges_, strict=True)):
            if feature.levels is None:
                feature_splits = [split for split in splits if split.input_index == input_index]
                fill_values[index] = estimate_median_bin(feature_splits, len(edges) + 1)
            input_index += 1 if feature.levels is None else len(feature.levels)
        return fill_values

    def _cross_validate(self, x: Array, outcomes: Outcomes, folds: Folds) -> tuple[int, Array]:
        """The best number of trees, and each fold's scores for all rows with that many: `[folds, rows]`."""
        scores = np.zeros((len(folds), len(x)))
        if not _can_split(x, folds):
            return 0, scores
        forests = [_Forest(x[train], outcomes.take(train), self._settings(len(x))) for train, _ in folds]
        everyone = RiskSets(outcomes)

        def held_out_likelihood() -> float:
            # Verweij and van Houwelingen's form, which needs no risk sets within a small fold.
            return sum(
                everyone.weighted(score).log_likelihood - forest.sets.weighted(score[train]).log_likelihood
                for score, forest, (train, _) in zip(scores, forests, folds, strict=True)
            )

        best, best_rounds, best_scores = held_out_likelihood(), 0, scores.copy()
        for previous_rounds in range(0, self.most_trees, _ROUNDS_A_LOOK):
            rounds = min(previous_rounds + _ROUNDS_A_LOOK, self.most_trees)
            for score, forest in zip(scores, forests, strict=True):
                score += forest.grow(rounds - previous_rounds).latest_scores(x)
            if (likelihood := held_out_likelihood()) > best:
                best, best_rounds, best_scores = likelihood, rounds, scores.copy()
            elif rounds - best_rounds >= _LOOKS_WITHOUT_GAIN * _ROUNDS_A_LOOK:
                break
        return best_rounds, best_scores

    def _settings(self, rows: int) -> dict[str, Any]:
        # LightGBM allocates for `num_leaves`, so it is bounded by the leaves that `rows` can fill.
        leaf_count = min(2 ** min(int(self.depth), _MAX_LEAF_COUNT_LOG2), max(2, rows // LEAST_ROWS_A_LEAF))
        scaled_rate = self.learning_rate * (rows / _ROWS_FOR_LONGER_STEPS) ** 0.5
        return {
            "objective": "none",
            "max_depth": min(int(self.depth), rows),
            "num_leaves": leaf_count,
            "learning_rate": max(self.learning_rate, min(scaled_rate, _MAX_SCALED_LEARNING_RATE)),
            "min_data_in_leaf": LEAST_ROWS_A_LEAF,
            "lambda_l2": 5.0,
            "bagging_fraction": 0.7,
            "bagging_freq": 1,
            "feature_fraction": 0.5,
            "min_data_in_bin": 1,
            "feature_pre_filter": False,
            "seed": resolve_seed(self.random_state),
            "num_threads": 1,
            "force_row_wise": True,
            "deterministic": True,
            "verbosity": -1,
        }

    def _binned(self, features: Features) -> Array:
        """Trees see only bin numbers, so they hold no patient's value."""
        columns = []
        parts = zip(features.columns, self.edges_, self.fill_values_, features.values.T, strict=True)
        for column, edges, fill_value, values in parts:
            if column.levels is None:
                columns.append(np.where(np.isnan(values), fill_value, np.searchsorted(edges, values)))
            else:
                codes = np.where(np.isnan(values), fill_value, values)
                columns += [codes == code for code in range(len(column.levels))]
        return np.ascontiguousarray(np.array(columns, np.float32).reshape(-1, len(features)).T)

    def _scores(self, x: Array) -> Array:
        return np.column_stack(
            [
                _load_booster(text).predict(x, num_threads=1) if text else np.zeros(len(x))
                for text in self.trees_
            ]
        )


def _load_booster(text: str) -> Any:
    import lightgbm  # here, so that a model without trees loads none of it

    with limit_openmp_threads():  # parsing is parallel, and takes no `num_threads`
        return lightgbm.Booster(model_str=text)


class _Forest:
    """Trees being grown on some rows."""

    def __init__(self, x: Array, outcomes: Outcomes, settings: dict[str, Any]) -> None:
        import lightgbm

        self.sets = RiskSets(outcomes)
        self._booster = lightgbm.Booster(settings, lightgbm.Dataset(x, outcomes.event, params=settings))
        self._objective, self._before = _cox_objective(self.sets), 0

    def grow(self, rounds: int) -> "_Forest":
        self._before = self._booster.current_iteration()
        for _ in range(rounds):
            self._booster.update(fobj=self._objective)
        return self

    def latest_scores(self, x: Array) -> Array:
        """From the trees of the last `grow`."""
        if self._booster.current_iteration() == self._before:
            return np.zeros(len(x))
        return np.asarray(self._booster.predict(x, start_iteration=self._before, num_threads=1))

    def text(self) -> str:
        return str(self._booster.model_to_string())


def _cox_objective(sets: RiskSets) -> Callable[[Array, Any], tuple[Array, Array]]:
    event = sets.outcomes.event
    # LightGBM counts a leaf's rows from their second derivatives, so only equal ones make its limit true.
    curvature = np.full(len(event), max(event.mean(), 1 / len(event)), np.float32)
    return lambda scores, _: (sets.weighted(scores).expected_events - event, curvature)


def _bin_edges(column: Column, values: Array) -> Array:
    present = values[~np.isnan(values)]
    if column.levels is not None or len(distinct := np.unique(present)) < 2:
        return np.empty(0)
    below = distinct[:-1]
    if len(distinct) > _BINS:
        below = np.intersect1d(below, np.quantile(present, np.linspace(0, 1, _BINS + 1), method="lower"))
    above = distinct[np.searchsorted(distinct, below) + 1]
    digits = 3 + max(0, int(np.log10(np.abs(below).max() / np.ptp(distinct) + 1)))
    return np.unique(rounded((below + above) / 2, digits))


def _compute_fill_value(column: Column, values: Array, edges: Array) -> float:
    """The median's bin or the commonest level. NaN if the missing values are enough to fill a leaf.

    LightGBM reads NaN as 0, the lowest bin, in a column that had none in training, and picks an arbitrary
    side of each split in one that had only a few.
    """
    if np.isnan(values).sum() >= LEAST_ROWS_A_LEAF:
        return np.nan
    fill_value = Coding.fit(column, values).fill
    return float(np.searchsorted(edges, fill_value) if column.levels is None else fill_value)


def _can_split(x: Array, folds: Folds) -> bool:
    """LightGBM refuses rows in which nothing varies."""
    return all(np.ptp(np.nan_to_num(x[train], nan=-1), axis=0).any() for train, _ in folds)
