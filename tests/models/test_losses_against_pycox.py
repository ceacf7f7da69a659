import numpy as np
import pytest
import torch
from made_up_samples import model_of, objective_and_gradient, random_outcomes
from pycox.models import loss as pycox
from pycox.models.data import pair_rank_mat

OUTCOMES = random_outcomes(60)
EVENT = torch.tensor(OUTCOMES.event, dtype=torch.float64)


def on_grid(model):
    interval = np.searchsorted(model.cuts, OUTCOMES.time) - 1
    share = (OUTCOMES.time - model.cuts[interval]) / np.diff(model.cuts)[interval]
    return torch.tensor(interval), torch.tensor(share)


def cox(model, z):
    return pycox.cox_ph_loss(z, torch.tensor(OUTCOMES.time), EVENT, eps=0)


def pc_hazard(model, z):
    interval, share = on_grid(model)
    return pycox.nll_pc_hazard_loss(z, interval, EVENT, share)


def nnet_survival(model, z):
    return pycox.nll_logistic_hazard(z, on_grid(model)[0], EVENT)


def n_mtlr(model, z):
    return pycox.nll_mtlr(z, on_grid(model)[0], EVENT, epsilon=0)


@pytest.fixture(autouse=True)
def pycox_in_float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def deephit(model, z):
    interval = on_grid(model)[0]
    pairs = torch.tensor(pair_rank_mat(interval.numpy(), EVENT.numpy()), dtype=torch.float64)
    ranking = pycox.rank_loss_deephit_single(z, interval, EVENT, pairs, sigma=0.1)
    return 0.2 * pycox.nll_pmf(z, interval, EVENT, epsilon=0) + 0.8 * ranking


SURVIVED = {"censoring_interval": "survived"}


@pytest.mark.parametrize(
    ("name", "options", "reference"),
    [
        ("deepsurv", {}, cox),
        ("deepsurv", {"ties": "efron"}, cox),
        ("pc_hazard", {}, pc_hazard),
        ("pc_hazard", {"cuts": "equal"}, pc_hazard),
        ("nnet_survival", SURVIVED, nnet_survival),
        ("n_mtlr", SURVIVED, n_mtlr),
        ("deephit", SURVIVED, deephit),
    ],
)
def test_loss_and_gradient_match_pycox(name, options, reference):
    model = model_of(name, OUTCOMES, **options)
    z = torch.tensor(np.random.default_rng(1).normal(size=(60, model.outputs)), requires_grad=True)
    expected = reference(model, z)
    expected.backward()
    value, gradient = objective_and_gradient(model, z.detach(), OUTCOMES)
    assert value == pytest.approx(expected.item(), abs=1e-8)
    np.testing.assert_allclose(gradient, z.grad, atol=1e-8, rtol=0)
