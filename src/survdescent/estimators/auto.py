"""The model to use on a cohort: a blend of three kinds, or shrunken Cox alone where that loses nothing."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from survdescent.core.curves import Curves
from survdescent.core.errors import InputError, Undefined
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.cohort import Cohort, Features
from survdescent.estimators.base import Estimator
from survdescent.estimators.blend import Blend
from survdescent.estimators.boosted import BoostedSurvival
from survdescent.estimators.cox import CoxPH
from survdescent.estimators.folds import FOLDS, Folds, inner_folds
from survdescent.estimators.held_out import held_out_chances, log_likelihoods
from survdescent.estimators.neural import NeuralSurvival, bagged_networks
from survdescent.estimators.settings import (
    BOOLEAN,
    DEVICE,
    MAPPING_OR_NONE,
    SEED_OR_NONE,
    Allowed,
    allow_instance,
    allow_none,
    resolve_seed,
)

# With fewer events, held-out rows cannot tell when to stop.
LEAST_EVENTS_TO_BLEND = 20

_WEIGHT_STEPS = 12
# A stopping point that is chosen on held-out rows flatters their log-likelihood by about a half.
_OPTIMISM: dict[type, float] = {CoxPH: 0.0, BoostedSurvival: 0.5, NeuralSurvival: 0.5 * FOLDS}
# In standard errors: what the blend must gain over Cox's model, which is far easier to describe.
_GAIN_THAT_MATTERS = 0.5
# Past this many rows, a second set of networks adds only time.
_MOST_ROWS_FOR_TEN_NETWORKS = 10_000


class AutoSurvival(Estimator):
    """Shrunken Cox with curved effects, boosted trees and bagged networks, weighted by held-out likelihood.

    Every row trains. `chosen_` is what it settled on: a `Blend`, or the `CoxPH` alone where blending gains
    nothing that held-out rows can show. With `always_blend` it is the blend either way. `networks` replaces
    the blend's networks, and `reference` is as for `CoxPH`.

    >>> from sksurv.datasets import load_gbsg2
    >>> X, y = load_gbsg2()
    >>> AutoSurvival().fit(X, y).predict_survival(X, [365, 1825]).columns.tolist()
    ['survival_365', 'survival_1825']
    """

    allowed: ClassVar[dict[str, Allowed]] = {
        "always_blend": BOOLEAN,
        "networks": allow_none(allow_instance("a NeuralSurvival instance", NeuralSurvival)),
        "reference": MAPPING_OR_NONE,
        "random_state": SEED_OR_NONE,
        "device": DEVICE,
        "progress": BOOLEAN,
    }

    def __init__(
        self,
        always_blend: bool = False,
        networks: NeuralSurvival | None = None,
        reference: Mapping[str, str] | None = None,
        random_state: int | None = 0,
        device: str = "cpu",
        progress: bool = True,
        accept: tuple[str, ...] = (),
    ) -> None:
        self.always_blend, self.random_state = always_blend, random_state
        self.networks, self.reference = networks, reference
        self.device, self.progress, self.accept = device, progress, accept

    @property
    def label(self) -> str:
        return self.chosen_.label if hasattr(self, "chosen_") else "AutoSurvival"

    def unsuited(self, outcomes: Outcomes) -> str | None:
        return None if self.networks is None else self.networks.unsuited(outcomes)

    def learn(self, cohort: Cohort) -> None:
        if cohort.outcomes.events < LEAST_EVENTS_TO_BLEND:
            self.notes_.append(f"With under {LEAST_EVENTS_TO_BLEND} events, only Cox's model is fitted.")
            self.members_, self.weights_ = [self.fit_part(self._members(cohort)[0], cohort)], np.ones(1)
            self._choose(self.members_[0])
            return
        members, chances = self._fit_members(cohort, inner_folds(cohort, resolve_seed(self.random_state)))
        optimism = np.array([_get_optimism(member) for member in members])
        self.members_, self.weights_ = members, blend_weights(chances, optimism)
        has_cox = isinstance(members[0], CoxPH) and not self.always_blend
        if len(members) == 1 or (has_cox and not _beats_first(chances, self.weights_, optimism)):
            self._choose(members[0])
        else:
            self._choose(self.share_description(Blend()).of_fitted(members, self.weights_))

    def _fit_members(self, cohort: Cohort, folds: Folds) -> tuple[list[Estimator], Array]:
        """Those that can be fitted, and their `held_out_chances`."""
        members, chances = [], []
        for member in map(self.share_description, self._members(cohort)):
            try:
                chances.append(
                    held_out_chances(member.learn_with_folds(cohort, folds), cohort.outcomes, folds)
                )
            except (Undefined, np.linalg.LinAlgError) as reason:
                self.notes_.append(
                    f"{member.label} could not be fitted, and the blend is without it: {reason}."
                )
            else:
                member.fitted_ = True
                members.append(member)
        if not members:
            raise InputError(" ".join(self.notes_))
        return members, np.array(chances)[..., ~np.isnan(chances).any((0, 1))]

    def predict_curves(self, features: Features) -> Curves:
        return self.chosen_.predict_curves(features)

    def stored_attributes(self) -> dict[str, Any]:
        """The members are in the blend, or else not needed."""
        return {name: value for name, value in self.fitted_attributes().items() if name != "members_"}

    def _members(self, cohort: Cohort) -> list[Any]:
        seed, networks = self.random_state, self.networks
        if networks is None:
            ensemble = 2 * FOLDS if len(cohort.outcomes) <= _MOST_ROWS_FOR_TEN_NETWORKS else FOLDS
            networks = bagged_networks(ensemble=ensemble, device=self.device)
        # A subclass's constructor need not take these parameters, so `set_params` could reject them.
        networks = clone(networks)
        networks.random_state = seed
        networks.progress = self.progress
        return [
            CoxPH(shrink=True, splines=True, reference=self.reference),
            BoostedSurvival(random_state=seed),
            networks,
        ]

    def _choose(self, chosen: Estimator) -> None:
        self.chosen_ = chosen
        self.notes_ += chosen.notes_
        self.about_["label"] = chosen.label


def _get_optimism(member: Estimator) -> float:
    return next(optimism for base, optimism in _OPTIMISM.items() if isinstance(member, base))


def blend_weights(chances: Array, optimism: Array) -> Array:
    """`[models]`: the posterior mean of the weights, from a flat prior and their held-out likelihood."""
    steps = [s for s in product(range(_WEIGHT_STEPS + 1), repeat=len(chances)) if sum(s) == _WEIGHT_STEPS]
    weights = (np.array(steps) + 1 / len(chances)) / (_WEIGHT_STEPS + 1)
    log_posterior = np.array([log_likelihoods(chances, one).sum() for one in weights]) - weights @ optimism
    posterior = np.exp(log_posterior - log_posterior.max())
    return posterior @ weights / posterior.sum()


def _beats_first(chances: Array, weights: Array, optimism: Array) -> bool:
    gains = log_likelihoods(chances, weights) - log_likelihoods(chances, np.eye(len(weights))[0])
    return bool(gains.sum() - weights @ optimism > _GAIN_THAT_MATTERS * gains.std() * np.sqrt(len(gains)))


quiet_auto: Any = partial(AutoSurvival, progress=False)
quiet_blend: Any = partial(AutoSurvival, always_blend=True, progress=False)
