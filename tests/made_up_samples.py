"""Small seeded samples, and shortcuts for calling the models on them."""

import numpy as np
import torch

from survdescent.config.settings import load_settings
from survdescent.core.outcomes import Outcomes
from survdescent.core.recipe import Recipe
from survdescent.core.registry import MODELS, SIMULATORS
from survdescent.data.splits import make_sample, split_rows
from survdescent.models.base import as_stack
from survdescent.training.members import Member

CPU = torch.device("cpu")
DATASETS = load_settings({}).datasets


def simulated(name, seed=0, **changes):
    settings = DATASETS[name]
    return SIMULATORS[settings.simulator].load()(seed, **settings.arguments() | changes)


def sample_of(seed=0, name="scenario_a", fractions=(0.6, 0.2, 0.2), tied=False, **changes):
    cohort = simulated(name, seed, **{"rows": 100} | changes)
    if tied:
        cohort.outcomes.time[:] = np.ceil(cohort.outcomes.time * 2) / 2
    return make_sample(cohort, split_rows(cohort, fractions, seed), seed)[0]


def members_of(seeds, model="deepsurv", sample=None, **settings):
    recipe = Recipe(model, **{"width": 8, "epochs": 10, "batch_size": 16, "precision": "float64"} | settings)
    return [Member(recipe, sample_of(seed, **sample or {})) for seed in seeds]


# Keyword arguments of `random_outcomes`.
DESIGNS = [{}, {"entry": True}, {"competing": True}, {"entry": True, "competing": True}]


def random_outcomes(rows=40, seed=0, tied=False, entry=False, competing=False):
    random = np.random.default_rng(seed)
    time = random.integers(1, 7, rows) if tied else random.exponential(size=rows)
    ended, other = random.random(rows) < 0.7, competing & (random.random(rows) < 0.4)
    # Tied entries fall on other rows' times, at which the row is not yet at risk.
    late = (np.floor if tied else np.asarray)(time * random.random(rows)) * (random.random(rows) < 0.6)
    return Outcomes(time, ended & ~other, late if entry else None, ended & other if competing else None)


def model_of(name, outcomes, intervals=4, **options):
    grid = {"intervals": intervals} if "intervals" in MODELS[name].options else {}
    return MODELS[name].load()(outcomes, **grid | options)


def summed_loss(model, z, outcomes):
    order, labels = model.ordered_labels(outcomes)
    return float(model.loss(as_stack(np.asarray(z)[order]), labels))


def objective_and_gradient(model, z, outcomes):
    """With the gradient in the rows' own order."""
    order, labels = model.ordered_labels(outcomes)
    stacked = as_stack(np.asarray(z)[order])
    return float(model.objective(stacked, labels)), model.gradient(stacked, labels)[0].numpy()[
        order.argsort()
    ]
