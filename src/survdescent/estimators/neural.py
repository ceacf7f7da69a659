"""An ensemble of networks, trained as one stack, each stopped on a fold of its own."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from survdescent.core.curves import Curves
from survdescent.core.errors import Undefined
from survdescent.core.mixture import mixture
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.recipe import Plateau, Recipe
from survdescent.core.registry import MODELS
from survdescent.core.time_grid import on_grid, rounded_apart
from survdescent.data.cohort import Cohort, Features
from survdescent.data.encoding import ColumnCode, Encoder
from survdescent.estimators.base import Estimator, right_censored_only
from survdescent.estimators.coding import Coding, StandardInputs
from survdescent.estimators.folds import FOLDS, Folds, inner_folds
from survdescent.estimators.proportional import BASELINE_TYPES, Baselines, round_knots
from survdescent.estimators.settings import (
    BOOLEAN,
    COUNT,
    COUNT_OR_NONE,
    DEVICE,
    MAPPING_OR_NONE,
    NON_NEGATIVE,
    POSITIVE,
    SEED_OR_NONE,
    SHARE,
    Allowed,
    allow_instance,
    allow_integer,
    allow_none,
    allow_number,
    any_of,
    resolve_seed,
)
from survdescent.models.architecture import Architecture
from survdescent.models.readout import IntervalReadout
from survdescent.models.trend_readout import TrendReadout

if TYPE_CHECKING:
    from survdescent.models.base import SurvivalModel

SMOOTH_HAZARD = "smooth_hazard"
_QUIET_SECONDS = 3


@dataclass(frozen=True)
class FittedNetwork:
    architecture: Architecture
    weights: dict[str, Array]
    readout: Any  # its `curves` takes the outputs

    def curves(self, x: Array) -> Curves:
        return self.readout.curves(self.architecture.predict(self.weights, x))


@dataclass(frozen=True)
class _OwnReadout:
    """For a user's loss, which needs its training rows to read outputs."""

    loss: "SurvivalModel"
    train_outputs: Array

    def curves(self, z: Array) -> Curves:
        return self.loss.curves(z, self.train_outputs)


class NeuralSurvival(Estimator):
    """The mean curve of `ensemble` networks. Each is held out from a fifth of the rows, and stopped on them.

    `model` is `deepsurv`, `pc_hazard`, `nnet_survival`, `n_mtlr`, `deephit`, `smooth_hazard`, or a subclass
    of `SurvivalModel`, which is built with `model_options`. The settings from `ties` to `sigma` go to the
    losses that take them. DeepHit's ranking loss has less weight than in the studies, where it distorts
    probabilities. With `early_stopping=False`, every network trains on all rows for all `epochs`.

    >>> from sksurv.datasets import load_gbsg2
    >>> X, y = load_gbsg2()
    >>> NeuralSurvival(model="nnet_survival", width=32).fit(X, y).predict_survival(X, [365, 1825]).shape
    (686, 2)
    """

    stored_types = (
        *(FittedNetwork, Architecture, StandardInputs, Coding, Encoder, ColumnCode),
        *(IntervalReadout, TrendReadout, *BASELINE_TYPES),
    )
    allowed: ClassVar[dict[str, Allowed]] = {
        **dict.fromkeys(("width", "ensemble", "depth", "epochs", "intervals"), COUNT),
        # In a batch of one row, the gradient of Cox's partial likelihood is 0.
        "batch_size": allow_none(allow_integer(2)),
        "patience": COUNT_OR_NONE,
        **dict.fromkeys(("learning_rate", "sigma"), POSITIVE),
        **dict.fromkeys(("bypass", "early_stopping", "progress"), BOOLEAN),
        "model": allow_instance("the name of a loss, or a subclass of SurvivalModel", str, type),
        "model_options": MAPPING_OR_NONE,
        "device": DEVICE,
        "random_state": SEED_OR_NONE,
        "weight_decay": NON_NEGATIVE,
        "alpha": allow_number("a number above 0 and at most 1", lambda value: 0 < value <= 1),
        "dropout": SHARE,
        "precision": any_of("float32", "bfloat16", "float64"),
        "ties": any_of("efron", "breslow", "auto"),
        "cuts": any_of("quantile", "equal"),
        "censoring_interval": any_of("half", "survived"),
    }

    def __init__(
        self,
        model: str | type = "deepsurv",
        width: int = 64,
        ensemble: int = 5,
        device: str = "cpu",
        *,
        depth: int = 2,
        dropout: float = 0.3,
        bypass: bool = True,
        learning_rate: float = 0.003,
        weight_decay: float = 0.0,
        batch_size: int | None = None,
        epochs: int = 300,
        early_stopping: bool = True,
        patience: int | None = None,
        precision: str = "float32",
        ties: str = "efron",
        intervals: int = 20,
        cuts: str = "quantile",
        censoring_interval: str = "half",
        alpha: float = 0.5,
        sigma: float = 1.0,
        model_options: dict[str, Any] | None = None,
        random_state: int | None = 0,
        progress: bool = True,
        accept: tuple[str, ...] = (),
    ) -> None:
        self.model, self.width, self.ensemble, self.device = model, width, ensemble, device
        self.depth, self.dropout, self.bypass = depth, dropout, bypass
        self.learning_rate, self.weight_decay, self.batch_size = learning_rate, weight_decay, batch_size
        self.epochs, self.early_stopping, self.patience = epochs, early_stopping, patience
        self.precision, self.ties, self.intervals, self.cuts = precision, ties, intervals, cuts
        self.censoring_interval, self.alpha, self.sigma = censoring_interval, alpha, sigma
        self.model_options, self.random_state = model_options, random_state
        self.progress, self.accept = progress, accept

    @property
    def label(self) -> str:
        if isinstance(self.model, type):
            return self.model.__name__
        return MODELS[self.model].label if self.model in MODELS else "Neural networks"

    @property
    def unsavable(self) -> str:
        own = any(isinstance(network.readout, _OwnReadout) for network in self.networks_)
        return "reading its outputs takes your own code, and opening a saved model runs none" if own else ""

    def learn(self, cohort: Cohort) -> None:
        folds = inner_folds(cohort, resolve_seed(self.random_state)) if self.early_stopping else []
        self.learn_with_folds(cohort, folds)

    def learn_with_folds(self, cohort: Cohort, folds: Folds) -> Iterator[Curves]:
        """Also gives each fold's curves from the network that was stopped on it."""
        from survdescent.estimators import network_fitting  # torch loads here

        self.inputs_: StandardInputs | Encoder = StandardInputs.fit(cohort.features)
        x, loss = self.inputs_.encode(cohort.features), network_fitting.loss_class(self.model)
        recipe = self._recipe(len(x))
        seed = resolve_seed(self.random_state)
        # Each further five networks get folds of their own, which evens out the luck of when they stop.
        further = range(1, math.ceil(self.ensemble / FOLDS)) if folds else ()
        all_folds = folds + [fold for k in further for fold in inner_folds(cohort, seed + k)]
        members = network_fitting.members_of(recipe, loss, x, cohort.outcomes, all_folds, seed)
        with _progress_bar(self.label, self.progress) as on_progress:
            best = network_fitting.train_on_device(members, self.device, on_progress)
        if all(one.diverged and not one.epoch for one in best):
            raise Undefined("every network diverged. Lower the learning rate")
        self.best_epochs_ = [one.epoch for one in best]
        self.networks_ = []
        for member, best_epoch in zip(members, best, strict=True):
            fitted_loss, weights = network_fitting.fold_basis_into_weights(member, best_epoch.weights)
            train_x = member.sample.x[member.sample.rows("train")]
            self.networks_.append(self._kept(fitted_loss, member.architecture, weights, train_x))
        pairs = zip(self.networks_, folds, strict=False)
        return (network.curves(x[held]) for network, (_, held) in pairs)

    @classmethod
    def from_study(
        cls, recipe: Recipe, train: Cohort, encoder: Encoder, loss: "SurvivalModel", networks: list[Any]
    ) -> Self:
        """From the `(architecture, weights)` of networks that a study trained on the rows of `train`."""
        shared = {
            name: getattr(recipe, name) for name in ("depth", "dropout", "bypass", "epochs", "precision")
        }
        shared |= {name: getattr(recipe, name) for name in ("learning_rate", "weight_decay", "batch_size")}
        model = cls(
            recipe.model, recipe.width, len(networks), early_stopping=False, **shared, **recipe.options
        )
        model.describe_training(train, None)
        model.inputs_, x = encoder, encoder.encode(train.features)
        model.networks_ = [model._kept(loss, architecture, weights, x) for architecture, weights in networks]
        model.fitted_ = True
        return model

    def predict_curves(self, features: Features) -> Curves:
        x, count = self.inputs_.encode(features), len(self.networks_)
        return mixture([1 / count] * count, [network.curves(x) for network in self.networks_], self.follow_up)

    def _recipe(self, rows: int) -> Recipe:
        own = MODELS[self.model].options if self.model in MODELS else ()
        batch_size = self.batch_size or int(np.clip(rows // 8, 32, 512))
        # An epoch of a large cohort is many steps, so fewer of them show that the loss has stopped falling.
        patience = self.patience or int(np.clip(100 * batch_size // rows, 3, 12))
        return Recipe(
            self.label,
            self.width,
            self.epochs,
            self.depth,
            batch_size,
            self.learning_rate,
            weight_decay=self.weight_decay,
            dropout=self.dropout,
            initialisation="covariate_free",
            precision=self.precision,
            ensemble=self.ensemble,
            bypass=self.bypass,
            stop=Plateau(patience, 0.0, "validation", every=1) if self.early_stopping else None,
            options={name: getattr(self, name) for name in own} | dict(self.model_options or {}),
        )

    def _kept(
        self, loss: "SurvivalModel", architecture: Architecture, weights: dict[str, Array], x: Array
    ) -> FittedNetwork:
        """With a readout that holds no patient's time. `x` is the inputs of the rows that it trained on."""
        readout, train = getattr(loss, "readout", None), loss.train
        if isinstance(readout, IntervalReadout) and not getattr(loss, "overrides_readout", False):
            readout = _with_round_cuts(readout)
        elif isinstance(readout, TrendReadout):
            clocks = tuple(on_grid(clock, self.grid_) for clock in readout.clocks)
            readout = replace(readout, clocks=clocks, knots=round_knots(train, self.grid_))
        elif self.model == "deepsurv":
            readout = Baselines.fit(architecture.predict(weights, x), train, self.grid_)
        else:
            readout = _OwnReadout(loss, architecture.predict(weights, x))
        return FittedNetwork(architecture, weights, readout)

    def unsuited(self, outcomes: Outcomes) -> str | None:
        from survdescent.estimators.network_fitting import loss_class

        if loss_class(self.model).unsuited(outcomes) is None:
            return None
        return f"{right_censored_only(outcomes)}, unless its class sets `takes_entry` and `takes_competing`"


def _with_round_cuts(readout: IntervalReadout) -> IntervalReadout:
    """A cut at which many events tie stays where it is."""
    cuts, tied = rounded_apart(readout.cuts), np.array(readout.stepped, dtype=int) + 1
    cuts[tied] = readout.cuts[tied]
    return replace(readout, cuts=cuts) if (np.diff(cuts) > 0).all() else readout


@contextmanager
def _progress_bar(label: str, shown: bool) -> Iterator[Callable[[float], object]]:
    if not shown:
        yield lambda share: None
        return
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}% of the most epochs |{bar}| {elapsed}"
    with tqdm(desc=label, total=1.0, delay=_QUIET_SECONDS, leave=False, bar_format=layout) as bar:
        yield lambda share: bar.update(min(share, 1.0) - bar.n)


bagged_networks: Any = partial(NeuralSurvival, SMOOTH_HAZARD, depth=1, ensemble=2 * FOLDS, progress=False)
