"""DeepSurv as pycox's tutorial trains it: 32 × 32, batch norm, dropout 0.1, early stopping."""

import copy
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
import torch

from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array
from survdescent.data.cohort import Cohort, Features
from survdescent.data.encoding import Encoder
from survdescent.estimators.base import Estimator, right_censored_only
from survdescent.estimators.folds import inner_folds
from survdescent.estimators.network_fitting import limit_torch_threads
from survdescent.estimators.proportional import Baselines
from survdescent.estimators.settings import SEED, Allowed

# On import, pycox makes a folder for its downloads, by default inside site-packages.
os.environ.setdefault("PYCOX_DATA_DIR", tempfile.gettempdir())

import torchtuples
from pycox.models import CoxPH
from pycox.models.loss import cox_ph_loss

_BATCH, _RATE, _EPOCHS, _PATIENCE = 256, 0.01, 512, 10
# torchtuples draws from torch's global generator, so concurrent fits must be serialized.
_GENERATOR_LOCK = threading.Lock()


class KeepBest(torchtuples.callbacks.Callback):
    """torchtuples' own early stopping keeps the best weights in a file in the working folder."""

    def on_fit_start(self) -> None:
        self.best, self.waited, self.weights = np.inf, 0, copy.deepcopy(self.model.net.state_dict())

    def on_epoch_end(self) -> bool:
        loss = self.model.val_metrics.scores["loss"]["score"][-1]
        self.waited += 1
        if loss < self.best:
            self.best, self.waited, self.weights = loss, 0, copy.deepcopy(self.model.net.state_dict())
        return self.waited >= _PATIENCE

    def on_fit_end(self) -> None:
        self.model.net.load_state_dict(self.weights)


def loss_with_empty_batches(scores: torch.Tensor, time: torch.Tensor, event: torch.Tensor) -> torch.Tensor:
    """pycox's, except that it gives NaN for a batch without events."""
    return cox_ph_loss(scores, time, event) if event.any() else 0 * scores.sum()


@contextmanager
def _isolate_torch_state() -> Iterator[None]:
    with _GENERATOR_LOCK, torch.random.fork_rng(devices=[]), limit_torch_threads():
        yield


class PycoxRecipe(Estimator):
    label = "pycox's usual DeepSurv"
    unsavable = "it is a peer for comparison, and pycox saves by pickle"
    unsuited = staticmethod(right_censored_only)
    allowed: ClassVar[dict[str, Allowed]] = {"random_state": SEED}

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def learn(self, cohort: Cohort) -> None:
        train, held = inner_folds(cohort, self.random_state)[0]
        self.learn_with_validation(cohort.take(train), cohort.take(held))

    def learn_with_validation(self, train: Cohort, validation: Cohort) -> None:
        self.encoder_ = Encoder.fit(train.features, standardise=train.truth is None)
        with _isolate_torch_state():
            torch.default_generator.manual_seed(int(self.random_state))
            self._train_network(train, validation)
        self.baselines_ = Baselines.fit(self._scores(train.features), train.outcomes, None)

    def _train_network(self, train: Cohort, validation: Cohort) -> None:
        inputs = len(self.encoder_.input_names)
        net = torchtuples.practical.MLPVanilla(inputs, [32, 32], 1, True, 0.1, output_bias=False)
        self.network_ = CoxPH(
            net, torch.optim.Adam(net.parameters(), _RATE), device="cpu", loss=loss_with_empty_batches
        )
        batch = _BATCH
        while len(train.outcomes) % batch == 1:  # batch norm refuses a last batch of one row
            batch += 1
        self.network_.fit(
            *self._tensors(train),
            batch,
            _EPOCHS,
            [KeepBest()],
            verbose=False,
            val_data=self._tensors(validation),
            val_batch_size=len(validation.outcomes),
        )

    def predict_curves(self, features: Features) -> Curves:
        return self.baselines_.curves(self._scores(features))

    def _scores(self, features: Features) -> Array:
        # Its data loader draws a seed from the global generator, even without shuffling.
        with _isolate_torch_state():
            return self.network_.predict(self.encoder_.encode(features)).astype(np.float64)

    def _tensors(self, cohort: Cohort) -> tuple[Any, Any]:
        time, event = cohort.outcomes.time.astype(np.float32), cohort.outcomes.event.astype(np.float32)
        return self.encoder_.encode(cohort.features), (time, event)
