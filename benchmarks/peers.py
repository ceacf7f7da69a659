"""Other libraries' models, each tuned by three-fold cross-validation of the IBS within the training rows.

A peer yields, for each of its settings, a function from new rows and times to survival and a risk score.
"""

import os
import tempfile
import warnings
from itertools import product

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from benchmarks.cohorts import Brier
from survdescent.core.curves import StepCurves
from survdescent.core.product_limit import cox_curves

os.environ.setdefault("PYCOX_DATA_DIR", tempfile.gettempdir())


def _from_scores(score, x, outcomes):
    baseline = cox_curves(score(x), outcomes)

    def predict(new, times):
        risk = score(new).astype(float)
        return StepCurves(risk, baseline.steps, baseline.log_levels).survival(times), risk

    return predict


def coxnet(x, outcomes, only=None):
    alphas = np.geomspace(1, 0.001, 13)
    for l1_ratio in (0.01, 0.5) if only is None else only[:1]:
        path = alphas / l1_ratio**0.5
        path = path if only is None else path[: only[1] + 1]
        with warnings.catch_warnings(action="ignore"):  # it warns of every path that ends early
            model = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, alphas=path, max_iter=5000, tol=1e-5)
            model.fit(x, Surv.from_arrays(outcomes.event, outcomes.time))
        for place in range(len(path)) if only is None else only[1:]:
            coefficients = model.coef_[:, min(place, model.coef_.shape[1] - 1)]
            yield (l1_ratio, place), _from_scores(lambda rows, c=coefficients: rows @ c, x, outcomes)


def forest(x, outcomes, only=None):
    # Every node holds a curve over all distinct times, so these are merged to at most 100.
    cuts = np.unique(np.quantile(outcomes.time, np.linspace(0.01, 1, 100), method="higher"))
    y = Surv.from_arrays(outcomes.event, cuts[np.searchsorted(cuts, outcomes.time)])
    for leaf in (5, 15, 40) if only is None else only:
        trees = 30 if only is None else 100
        model = RandomSurvivalForest(trees, min_samples_leaf=leaf, random_state=0).fit(x, y)

        def predict(new, times, model=model):
            survival = model.predict_survival_function(new, return_array=True)
            at_times = [np.interp(times, model.unique_times_, row) for row in survival]
            return np.array(at_times), -survival.sum(1)

        yield (leaf,), predict


def gradient_boosting(x, outcomes, only=None):
    y = Surv.from_arrays(outcomes.event, outcomes.time)
    for depth in (1, 3) if only is None else only[:1]:
        most = 150 if only is None else only[1]
        model = GradientBoostingSurvivalAnalysis(
            n_estimators=most, max_depth=depth, min_samples_leaf=10, max_features="sqrt", random_state=0,
            learning_rate=0.3 if depth == 1 else 0.1,
        ).fit(x, y)  # fmt: skip
        for trees in (10, 25, 50, 100, 150) if only is None else only[1:]:

            def score(rows, model=model, trees=trees):
                return model.learning_rate * sum(tree.predict(rows) for (tree,) in model.estimators_[:trees])

            yield (depth, trees), _from_scores(score, x, outcomes)


def deepsurv(x, outcomes, only=None):
    import torch
    import torchtuples
    from pycox.models import CoxPH

    from survdescent.estimators.pycox_recipe import KeepBest, loss_with_empty_batches

    train, held = next(StratifiedKFold(5, shuffle=True, random_state=0).split(x, outcomes.event))
    labels = np.float32(outcomes.time), np.float32(outcomes.event)
    for width, dropout in product((16, 64), (0.1, 0.5)) if only is None else [only]:
        torch.manual_seed(0)
        net = torchtuples.practical.MLPVanilla(x.shape[1], [width] * 2, 1, True, dropout, output_bias=False)
        model = CoxPH(
            net, torch.optim.Adam(net.parameters(), 0.01), device="cpu", loss=loss_with_empty_batches
        )
        fitted, validation = ((x[rows], tuple(label[rows] for label in labels)) for rows in (train, held))
        batch = 256 + (len(train) % 256 == 1)  # Batch norm refuses a last batch of one row.
        model.fit(
            *fitted, batch, 512, [KeepBest()], verbose=False, val_data=validation, val_batch_size=len(held)
        )
        yield (width, dropout), _from_scores(lambda rows, m=model: m.predict(rows)[:, 0], x, outcomes)


PEERS = {"Coxnet": coxnet, "Forest": forest, "Gradient boosting": gradient_boosting, "DeepSurv": deepsurv}


def tuned(peer, x, outcomes):
    errors = {}
    for train, held in StratifiedKFold(3, shuffle=True, random_state=0).split(x, outcomes.event):
        brier = Brier(outcomes.take(train), outcomes.take(held))
        for setting, predict in peer(x[train], outcomes.take(train)):
            errors[setting] = errors.get(setting, 0) + brier(predict(x[held], brier.times)[0])
    return next(peer(x, outcomes, only=min(errors, key=errors.get)))[1]
