"""Models saved in format 1: a weighted mean of Cox scores and networks, each perhaps recalibrated."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from survdescent.core.curves import Curves, GridCurves
from survdescent.core.errors import InputError
from survdescent.core.mixture import mixture
from survdescent.core.outcomes import Array
from survdescent.core.splines import spline_terms
from survdescent.data.cohort import Cohort, Features
from survdescent.data.encoding import ColumnCode, Encoder
from survdescent.estimators.base import Estimator
from survdescent.estimators.known_features import KnownFeature
from survdescent.models.architecture import Architecture
from survdescent.models.readout import IntervalReadout

# The format kept no range, so a value counts as far outside the training data at this many SDs.
_FAR = 20


@dataclass(frozen=True)
class _Component:
    described: dict[str, Any]
    arrays: dict[str, Array]

    def curves(self, x: Array, grid: Array) -> Curves:
        outputs, repair = self._outputs(x), self.described.get("repair")
        score = outputs[:, 0]
        if "cuts" in self.arrays:
            own = IntervalReadout(self.described["network"]["model"], self.arrays["cuts"]).curves(outputs)
            if repair is None:
                return own
            score = own.log_cumulative_hazard(np.array([repair["horizon"]]))[:, 0]
        if repair is not None:
            score = repair["slope"] * np.nan_to_num(score, neginf=repair["low"], posinf=repair["high"])
        return GridCurves(score, grid, self.arrays["log_levels"])

    def _outputs(self, x: Array) -> Array:
        fitted = _under("scorer/", self.arrays)
        if "network" in self.described:
            shape = {name: value for name, value in self.described["network"].items() if name != "model"}
            return Architecture(**shape).predict(fitted, x)
        score = x @ fitted["coefficients"]
        for column, knots, bends in zip(fitted["curved"], fitted["knots"], fitted["bends"], strict=True):
            score += spline_terms(x[:, column], knots) @ bends
        return score[:, None]


class Format1Model(Estimator):
    stored_types = (Encoder, ColumnCode, _Component)

    @classmethod
    def read(cls, description: dict[str, Any], arrays: dict[str, Array]) -> Self:
        model = cls()
        model.encoder_ = Encoder.from_json(description["encoder"])
        model.components_ = [
            _Component(described, _under(f"{index}/", arrays))
            for index, described in enumerate(description["components"])
        ]
        model.known_ = tuple(map(_known, model.encoder_.codes))
        model.grid_, model.about_ = arrays["grid"], description["about"]
        model.origin_, model.last_horizon_ = 0.0, float(model.grid_[-1])
        model.named_columns_, model.exact_, model.has_competing_, model.fitted_ = True, False, False, True
        model.notes_ = []
        return model

    @property
    def label(self) -> str:
        return self.about["label"]

    def fit_cohort(self, *arguments: Any, **options: Any) -> Self:
        raise InputError("A model of format 1 predicts, but cannot be fitted again. Fit a new estimator.")

    def learn(self, cohort: Cohort) -> None:
        self.fit_cohort(cohort)

    def predict_curves(self, features: Features) -> Curves:
        x = self.encoder_.encode(features)
        weights = [component.described["weight"] for component in self.components_]
        return mixture(weights, [one.curves(x, self.grid_) for one in self.components_], self.follow_up)


def _known(code: ColumnCode) -> KnownFeature:
    # A simulated cohort's features were left unscaled, which the format shows only as these two values.
    if code.levels is not None or not code.scale or (code.centre, code.scale) == (0, 1):
        return KnownFeature(code.name, code.levels)
    return KnownFeature(code.name, None, code.centre - _FAR * code.scale, code.centre + _FAR * code.scale)


def _under(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}
