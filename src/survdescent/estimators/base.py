"""The contract of every estimator. A subclass writes `learn` and `predict_curves`; the rest follows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from survdescent.core.curves import Curves, compute_probabilities
from survdescent.core.errors import InputError, Undefined
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.time_grid import checked_times, last_horizon, time_grid
from survdescent.data.cohort import Cohort, Features
from survdescent.data.entry_times import read_frame_entries
from survdescent.data.feature_columns import read_features
from survdescent.data.files.table import Table
from survdescent.data.frames import stored_features
from survdescent.data.reading import Reading
from survdescent.estimators.alignment import align_rows, is_data_frame
from survdescent.estimators.arguments import cohort_from, frame_from, outcomes_from, parse_landmarks
from survdescent.estimators.known_features import as_known, known_features
from survdescent.estimators.row_screening import (
    UNSEEN_LEVEL,
    check_prediction_rows,
    screen_rows,
    warn_of_missing_values,
)
from survdescent.estimators.row_screening import ExtrapolationWarning as ExtrapolationWarning
from survdescent.estimators.row_screening import MissingValueWarning as MissingValueWarning
from survdescent.estimators.row_screening import UnseenLevelWarning as UnseenLevelWarning
from survdescent.estimators.settings import CHECK_NAMES, Allowed
from survdescent.estimators.training_overlap import CohortFingerprint
from survdescent.evaluation.concordance import harrell_c
from survdescent.evaluation.yardstick import Yardstick

_STEP_FUNCTION_TIMES = 500


class NotFitted(InputError, NotFittedError):
    pass


class Estimator(BaseEstimator, ABC):
    """A scikit-learn estimator. What it learns is in attributes that end in `_`, and those are saved."""

    label: Any = ""
    # The dataclasses that its fitted attributes hold. Loading builds no other.
    stored_types: ClassVar[tuple[type, ...]] = ()
    # The constraint on each constructor parameter, by name. That of `accept` is implied.
    allowed: ClassVar[dict[str, Allowed]] = {}
    # Why it cannot be saved, if it cannot.
    unsavable: Any = ""

    @abstractmethod
    def learn(self, cohort: Cohort) -> None:
        """Set the fitted attributes. Every level of the cohort's features occurs in its rows."""

    @abstractmethod
    def predict_curves(self, features: Features) -> Curves:
        """For features with the training columns and levels."""

    def learn_with_validation(self, train: Cohort, validation: Cohort) -> None:
        """A study sets rows aside for stopping. An estimator that has no use for them leaves them out."""
        self.learn(train)

    def unsuited(self, outcomes: Outcomes) -> str | None:
        """Why this estimator cannot take such outcomes, if it cannot."""
        return None

    @property
    def keeps_event_times(self) -> bool:
        """Whether its baseline steps at each event, as R's does, unless it is fitted for given horizons."""
        return False

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`X` is a data frame of any library, which may hold strings and missing values, or an array.

        `y` is a data frame with `time` and `event` (0/1), and perhaps `entry` and `competing` (0/1), or
        scikit-survival's structured array. `groups` labels the rows that share a patient or a site.
        """
        self.validate_parameters()
        cohort = cohort_from(X, y, groups, self._get_accepted_checks())
        warn_of_missing_values(cohort.features)
        self.fit_cohort(cohort)
        self.named_columns_ = is_data_frame(X)
        self.notes_ += [
            f"Left out: {count:,} rows had {reason}." for reason, count in cohort.record.excluded.items()
        ]
        return self

    def fit_cohort(
        self, cohort: Cohort, horizons: Sequence[float] | None = None, validation: Cohort | None = None
    ) -> Self:
        """With `horizons`, curves are exact at those times, and no patient's own time is kept."""
        self.validate_parameters()
        if reason := self.unsuited(cohort.outcomes):
            raise InputError(f"{self.label} {reason}.")
        if not cohort.outcomes.events or not cohort.outcomes.time.any():
            raise InputError(f"{self.label} needs at least one event, and follow-up past time 0.")
        for name in self.fitted_attributes():
            delattr(self, name)
        self.describe_training(cohort, horizons)
        try:
            if validation is None:
                self.learn(self._as_known(cohort))
            else:
                self.learn_with_validation(self._as_known(cohort), self._as_known(validation))
        except (Undefined, np.linalg.LinAlgError) as error:
            raise InputError(f"{self.label} could not be fitted: {error}.") from error
        self.fitted_ = True
        return self

    def validate_parameters(self) -> None:
        """Raise `InputError` for a parameter that violates `allowed`, here or in a nested estimator."""
        for name, constraint in ({"accept": CHECK_NAMES} | self.allowed).items():
            if hasattr(self, name) and not constraint.holds_for(value := getattr(self, name)):
                raise InputError(
                    f"{type(self).__name__}: {name} = {value!r}: must be {constraint.described}."
                )
        for value in self.get_params(deep=False).values():
            for nested in value if isinstance(value, list | tuple) else [value]:
                if isinstance(nested, Estimator):
                    nested.validate_parameters()

    def describe_training(self, cohort: Cohort, horizons: Sequence[float] | None) -> None:
        """Set the attributes that every estimator has."""
        outcomes, self.known_ = cohort.outcomes, known_features(cohort.features)
        self.named_columns_ = True
        self.grid_ = time_grid(outcomes, horizons or ())
        self.exact_ = self.keeps_event_times and horizons is None
        self.origin_ = outcomes.origin
        self.last_horizon_ = float(self.grid_[self.grid_ <= last_horizon(outcomes)][-1])
        self.has_competing_ = outcomes.competing is not None
        self.has_entry_ = outcomes.entry is not None
        self.fingerprint_: CohortFingerprint | None = CohortFingerprint.from_cohort(cohort)
        self.notes_: list[str] = []
        self.about_: dict[str, Any] = {"training_rows": len(outcomes), "events": outcomes.events}
        self.about_["label"] = self.label

    def fit_part[Part: Estimator](self, part: Part, cohort: Cohort) -> Part:
        """Fit an estimator that is to be a part of this one."""
        part.validate_parameters()
        self.share_description(part).learn(cohort)
        part.fitted_ = True
        return part

    def share_description[Part: Estimator](self, part: Part) -> Part:
        for name in (
            "known_",
            "named_columns_",
            "grid_",
            "origin_",
            "last_horizon_",
            "has_competing_",
            "has_entry_",
        ):
            setattr(part, name, getattr(self, name))
        part.fingerprint_ = None  # stored once, by the outermost estimator
        part.exact_, part.notes_, part.about_ = False, [], self.about_ | {"label": part.label}
        return part

    def curves(self, features: Features) -> Curves:
        """For features with the training columns, in their order.

        No row is screened, and an unseen level is treated as missing: cross-validation must score every row.
        """
        return self.predict_curves(as_known(features, self._fitted().known_))

    def features_of(self, table: Table) -> Features:
        """The training columns of a table, found by name."""
        return read_features(table, [known.column for known in self._fitted().known_])

    def screen(self, features: Features, accept_unseen_levels: bool = False) -> tuple[Array, Array]:
        """Whether each row can be predicted, and a note on it. Both `[rows]`."""
        return screen_rows(features, self._fitted().known_, accept_unseen_levels)

    @property
    def features(self) -> list[str]:
        return [known.name for known in self._fitted().known_]

    @property
    def follow_up(self) -> float:
        """The latest time that can be predicted."""
        return float(self._fitted().grid_[-1])

    @property
    def last_horizon(self) -> float:
        """The latest time to which enough subjects were followed for a prediction to mean something."""
        return self._fitted().last_horizon_

    @property
    def origin(self) -> float:
        """Predictions are for subjects who are free of events at this time. It is 0 without delayed entry."""
        return self._fitted().origin_

    @property
    def has_competing(self) -> bool:
        return self._fitted().has_competing_

    @property
    def entry_reading(self) -> Reading:
        """Where a new row's entry time is read from. Its `entry` is None without delayed entry."""
        return Reading(**self.about.get("outcome") or {"entry": "entry" if self.has_entry_ else None})

    @property
    def about(self) -> dict[str, Any]:
        """What was fitted, and on how many rows. Anything added that JSON can hold is saved with it."""
        return self._fitted().about_

    def predict_survival(self, X: Any, times: Sequence[float] | Array, landmark: Any = None) -> pd.DataFrame:
        """The probability of no event of any kind by each time, in columns such as `survival_12`.

        It is conditional on no event by `landmark`, which is one time or one for each row, and is NaN at
        earlier times. For a model with delayed entry, the default is the entry column of `X`, if it has one.
        """
        return self._predict_table("survival", X, times, landmark)

    def predict_incidence(self, X: Any, times: Sequence[float] | Array, landmark: Any = None) -> pd.DataFrame:
        """The probability of the event of interest by each time, in columns such as `incidence_12`.

        `landmark` is as for `predict_survival`.
        """
        return self._predict_table("incidence", X, times, landmark)

    def predict_risk(self, X: Any) -> pd.Series:
        """A score that ranks rows: higher means an earlier event of interest. It is not a probability."""
        (X,) = align_rows(X=X)
        return pd.Series(self._curves_for(X).risk(), frame_from(X).index, name="risk")

    def predict(self, X: Any) -> Array:
        """`predict_risk` as an array."""
        return self.predict_risk(X).to_numpy(copy=True)

    def predict_survival_function(self, X: Any, return_array: bool = False, landmark: Any = None) -> Array:
        """As in scikit-survival: a step function for each row, or their values at `unique_times_`.

        `landmark` is as for `predict_survival`.
        """
        from sksurv.functions import StepFunction

        times = self.unique_times_
        survival = self.predict_survival(X, times, landmark).to_numpy(copy=True)
        return survival if return_array else np.array([StepFunction(times, row) for row in survival])

    @property
    def unique_times_(self) -> Array:
        return np.union1d(
            self._fitted().grid_, np.linspace(self.origin, self.follow_up, _STEP_FUNCTION_TIMES)
        )

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C."""
        X, y = align_rows(X=X, y=y)
        outcomes = outcomes_from(y)
        curves = self._curves_for(X, outcomes)
        return harrell_c(curves, Yardstick.build(outcomes, outcomes, grid_from=outcomes))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `model.json` and `arrays.safetensors`, which `survdescent.load(folder)` opens."""
        from survdescent.estimators.storage import save_model

        save_model(self._fitted(), Path(folder).expanduser())

    def fitted_attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def stored_attributes(self) -> dict[str, Any]:
        return self.fitted_attributes()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _as_known(self, cohort: Cohort) -> Cohort:
        return replace(cohort, features=as_known(cohort.features, self.known_))

    def _fitted(self) -> Self:
        if not self.__sklearn_is_fitted__():
            raise NotFitted(f"This {type(self).__name__} is not fitted yet. Call fit(X, y) first.")
        return self

    def _get_accepted_checks(self) -> list[str]:
        accept = getattr(self, "accept", ())
        return [accept] if isinstance(accept, str) else list(accept)

    def _predict_table(
        self, quantity: str, X: Any, times: Sequence[float] | Array, landmark: Any
    ) -> pd.DataFrame:
        horizons = checked_times(times, self.follow_up)
        X, row_landmarks = align_rows(X=X, landmark=None if np.isscalar(landmark) else landmark)
        curves = self._curves_for(X)
        frame = frame_from(X)
        if landmark is None:
            landmarks = read_frame_entries(frame, self.entry_reading)
        else:
            landmarks = parse_landmarks([landmark] * len(frame) if row_landmarks is None else row_landmarks)
        values = compute_probabilities(curves, quantity, horizons, landmarks)
        return pd.DataFrame(values, frame.index, time_columns(quantity, horizons))

    def _curves_for(self, X: Any, y: Outcomes | None = None) -> Curves:
        """`X` comes from `align_rows`. `y` is given when the curves are to be scored."""
        frame = frame_from(X)
        names = self.features
        row_labels = frame.index.to_numpy()
        if indices := [name for name in frame.index.names if name in names and name not in frame.columns]:
            frame = frame.reset_index(indices)
        if not isinstance(X, pd.DataFrame) and self.named_columns_:
            raise InputError(
                f"Give a pandas DataFrame or another data frame, with named columns, not {type(X).__name__}."
            )
        if not self.named_columns_ and set(frame.columns) != set(names):
            if frame.shape[1] != len(names):
                raise InputError(f"X has {frame.shape[1]} columns, but the model was fitted on {len(names)}.")
            frame = frame.set_axis(names, axis=1)
        features = stored_features(frame, [known.column for known in self.known_])
        check_prediction_rows(
            features, self.known_, row_labels, y, UNSEEN_LEVEL in self._get_accepted_checks()
        )
        return self.curves(features)


def right_censored_only(outcomes: Outcomes) -> str | None:
    if outcomes.competing is not None:
        return "cannot take competing events"
    return None if outcomes.entry is None else "cannot take delayed entry"


def time_columns(quantity: str, times: Array) -> list[str]:
    """Names such as `survival_12`."""
    return [f"{quantity}_{np.format_float_positional(time, trim='-')}" for time in times]
