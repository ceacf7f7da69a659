"""An estimator made of estimators: the weighted mean of their curves."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from sklearn.base import clone

from survdescent.core.curves import Curves
from survdescent.core.errors import InputError
from survdescent.core.mixture import mixture
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.cohort import Cohort, Features
from survdescent.estimators.base import Estimator
from survdescent.estimators.settings import POSITIVE, Allowed, allow_instance, allow_none, allow_sequence


class Blend(Estimator):
    """Without `weights`, the members count equally."""

    allowed: ClassVar[dict[str, Allowed]] = {
        "members": allow_sequence(
            "a list of estimators, and a blend needs members", allow_instance("", Estimator)
        ),
        "weights": allow_none(allow_sequence("a list of finite numbers above 0", POSITIVE)),
    }

    def __init__(
        self,
        members: Sequence[Estimator] = (),
        weights: Sequence[float] | None = None,
        accept: tuple[str, ...] = (),
    ) -> None:
        self.members, self.weights, self.accept = members, weights, accept

    @property
    def label(self) -> str:
        names = [member.label for member in getattr(self, "members_", self.members)]
        return f"Blend of {', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "Blend"

    def validate_parameters(self) -> None:
        super().validate_parameters()
        if self.weights is not None and len(self.weights) != len(self.members):
            raise InputError(
                f"Blend: weights has {len(self.weights)} values for {len(self.members)} members."
            )

    def learn(self, cohort: Cohort) -> None:
        weights = np.ones(len(self.members)) if self.weights is None else np.array(self.weights, dtype=float)
        self.of_fitted([self.fit_part(clone(member), cohort) for member in self.members], weights)

    def of_fitted(self, members: list[Estimator], weights: Array) -> Self:
        self.members_, self.weights_, self.fitted_ = members, weights / weights.sum(), True
        self.notes_ += [note for member in members for note in member.notes_]
        return self

    def unsuited(self, outcomes: Outcomes) -> str | None:
        return next(filter(None, (member.unsuited(outcomes) for member in self.members)), None)

    def predict_curves(self, features: Features) -> Curves:
        parts = [member.predict_curves(features) for member in self.members_]
        return mixture(self.weights_.tolist(), parts, self.follow_up)
