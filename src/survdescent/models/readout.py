"""From a network's outputs, one for each cause and interval, to curves. Needs no torch and no outcomes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from survdescent.core.competing import of_causes
from survdescent.core.curves import Curves, IntervalCurves
from survdescent.core.outcomes import Array

# Below this, softplus(z) equals exp(z) in float64.
LOG_TINY = -40.0


def log_softplus(z: Array) -> Array:
    return np.where(z < LOG_TINY, z, np.log(np.logaddexp(0.0, np.maximum(z, LOG_TINY))))


def inverse_log_softplus(log_value: Array) -> Array:
    value = np.exp(np.maximum(log_value, LOG_TINY))
    return np.where(log_value < LOG_TINY, log_value, value + np.log(-np.expm1(-value)))


class HazardLink(NamedTuple):
    """Between outputs and log cumulative hazards, both `[rows, causes, intervals]`."""

    to_hazards: Callable[[Array], Array]
    to_outputs: Callable[[Array], Array]


def _any_cause(logs: Array) -> Array:
    return np.logaddexp.reduce(logs, axis=1, keepdims=True)


def _keeping_shares(change: Callable[[Array], Array], logs: Array) -> Array:
    """Apply `change` to the log of the causes' sum, of which each cause keeps its share.

    With `log_softplus` that turns the log-odds of ending by each cause, against surviving, into hazards.
    """
    if logs.shape[1] == 1:
        return change(logs)
    return change(_any_cause(logs)) + (logs - _any_cause(logs))


def _sum_after(values: Array, axis: int) -> Array:
    """At each place along `axis`, the sum of those after it."""
    after = np.roll(values, -1, axis)
    np.moveaxis(after, axis, 0)[-1] = 0
    return np.flip(np.flip(after, axis).cumsum(axis), axis)


def _logistic_hazards(z: Array) -> Array:
    """A cause's output is its log-odds among the rows that did not end by an earlier cause."""
    return _keeping_shares(log_softplus, z + _sum_after(np.logaddexp(0, z), 1) if z.shape[1] > 1 else z)


def _logistic_outputs(log_hazards: Array) -> Array:
    log_odds = _keeping_shares(inverse_log_softplus, log_hazards)
    log_odds[:, :-1] -= np.logaddexp(0, log_odds[:, 1:])
    return log_odds


def _class_hazards(logits: Array) -> Array:
    """Each output is the logit of a class, and outliving every interval has logit 0."""
    with_tail = np.pad(_any_cause(logits), ((0, 0), (0, 0), (0, 1)))
    later = np.logaddexp.accumulate(with_tail[..., :0:-1], axis=2)[..., ::-1]
    return _keeping_shares(log_softplus, logits - later)


def _class_logits(log_hazards: Array) -> Array:
    return _keeping_shares(inverse_log_softplus, log_hazards) + _sum_after(np.exp(_any_cause(log_hazards)), 2)


LINKS = {
    "pc_hazard": HazardLink(log_softplus, inverse_log_softplus),
    "nnet_survival": HazardLink(_logistic_hazards, _logistic_outputs),
    "deephit": HazardLink(_class_hazards, _class_logits),
    "n_mtlr": HazardLink(
        lambda z: _class_hazards(z + _sum_after(z, 2)),
        lambda log_hazards: -np.diff(_class_logits(log_hazards), append=0),
    ),
}


@dataclass(frozen=True)
class IntervalReadout:
    """All that an interval model needs in order to predict. `model` names one of `LINKS`.

    `cuts` is `[intervals + 1]`. `stepped` lists the intervals whose events all happen at their end.

    >>> curves = IntervalReadout("nnet_survival", np.array([0.0, 1, 2])).curves(np.zeros((1, 2)))
    >>> curves.survival(np.array([1.0, 2.0]))
    array([[0.5 , 0.25]])
    """

    model: str
    cuts: Array
    causes: int = 1
    stepped: tuple[int, ...] = ()

    def curves(self, z: Array) -> Curves:
        """For outputs `[rows, causes * intervals]`, the event of interest's first."""
        return self.curves_through(self.log_increments(z))

    def log_increments(self, z: Array) -> Array:
        """The log cumulative hazard of each cause and interval, in the shape of the outputs."""
        return self._convert(z, LINKS[self.model].to_hazards, _logistic_hazards)

    def outputs_from(self, log_increments: Array) -> Array:
        return self._convert(log_increments, LINKS[self.model].to_outputs, _logistic_outputs)

    def curves_through(self, log_increments: Array) -> Curves:
        by_cause = self._by_cause(log_increments).swapaxes(0, 1)
        causes = [IntervalCurves(self.cuts, cause).stepped_at(self.stepped) for cause in by_cause]
        return of_causes([*causes], causes[0].cuts)

    def _by_cause(self, values: Array) -> Array:
        return np.asarray(values, dtype=np.float64).reshape(len(values), self.causes, len(self.cuts) - 1)

    def _convert(
        self, values: Array, own: Callable[[Array], Array], logistic: Callable[[Array], Array]
    ) -> Array:
        by_cause, steps = self._by_cause(values), list(self.stepped)
        converted = own(by_cause)
        if steps and self.model == "pc_hazard":  # which is Nnet-Survival in a stepped interval
            converted[..., steps] = logistic(by_cause[..., steps])
        return converted.reshape(values.shape)
