import numpy as np
import pytest
import torch
from made_up_samples import DESIGNS, model_of, objective_and_gradient, random_outcomes, summed_loss

from survdescent.core.outcomes import Outcomes
from survdescent.core.registry import MODELS
from survdescent.models.base import SurvivalModel, as_stack
from survdescent.models.intervals import fit_cuts

EVERY_MODEL = [*((name, {}) for name in MODELS), *(("deepsurv", {"ties": t}) for t in ("breslow", "efron"))]
INTERVAL_MODELS = [name for name, entry in MODELS.items() if "intervals" in entry.options]


def outputs(model, rows, seed=0, scale=1.0):
    return scale * np.random.default_rng(seed).normal(size=(rows, model.outputs))


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("name", "options"), EVERY_MODEL)
def test_written_gradient_is_autograds_and_rows_may_come_in_any_order(name, options, seed, design):
    outcomes = random_outcomes(seed=seed, tied=seed % 2, **design)
    model = model_of(name, outcomes, **options)
    z = outputs(model, 40, seed, scale=[1, 3, 30, 1000][seed])
    order, labels = model.ordered_labels(outcomes)
    stacked = as_stack(z[order])
    expected = SurvivalModel.gradient(model, stacked, labels)
    torch.testing.assert_close(model.gradient(stacked, labels), expected, atol=1e-10, rtol=1e-10)
    shuffle = np.random.default_rng(seed).permutation(40)
    assert summed_loss(model, z[shuffle], outcomes.take(shuffle)) == pytest.approx(
        summed_loss(model, z, outcomes)
    )


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_cox_scores_have_no_level(ties):
    outcomes = random_outcomes(tied=True)
    model = model_of("deepsurv", outcomes, ties=ties)
    z, times = outputs(model, 40), np.linspace(0, 7, 15)
    assert summed_loss(model, z + 500, outcomes) == pytest.approx(summed_loss(model, z, outcomes), abs=1e-9)
    np.testing.assert_allclose(
        model.curves(z + 500, z + 500).survival(times), model.curves(z, z).survival(times)
    )


@pytest.mark.parametrize("batch", [Outcomes([0.5, 0.7, 0.9], [0, 0, 0]), Outcomes([0.5], [1])])
@pytest.mark.parametrize("name", MODELS)
def test_a_batch_without_comparisons_teaches_all_but_deepsurv(name, batch):
    model = model_of(name, random_outcomes())
    value, gradient = objective_and_gradient(model, outputs(model, len(batch)), batch)
    assert (abs(value) < 1e-12 and np.abs(gradient).max() < 1e-12) == (name == "deepsurv")
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize("design", [DESIGNS[0], DESIGNS[-1]], ids=str)
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(("name", "options"), EVERY_MODEL)
def test_free_outputs_reach_the_infimum(name, options, tied, design):
    outcomes = random_outcomes(12, seed=2, tied=tied, **design)
    model = model_of(name, outcomes, intervals=3, **options)
    labels = model.ordered_labels(outcomes)[1]
    z = torch.zeros(1, 12, model.outputs, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([z], max_iter=400, tolerance_change=1e-14, line_search_fn="strong_wolfe")

    def closure():
        optimiser.zero_grad()
        (loss := model.loss(z, labels).sum()).backward()
        return loss

    optimiser.step(closure)
    assert model.loss(z.detach(), labels).item() == pytest.approx(model.infimum(outcomes), abs=1e-4)


@pytest.mark.parametrize("scale", [1, 40, 1000])
@pytest.mark.parametrize("name", MODELS)
def test_curves_start_at_one_and_never_rise(name, scale):
    outcomes = random_outcomes()
    model = model_of(name, outcomes)
    z = outputs(model, 40, scale=scale)
    survival = model.curves(z, z).survival(np.linspace(0, 6, 200))
    assert (survival[:, 0] == 1).all()
    assert (survival >= 0).all()
    assert (np.diff(survival) <= 1e-15).all()


@pytest.mark.parametrize("name", ["nnet_survival", "n_mtlr", "deephit"])
def test_curves_give_the_probabilities_that_the_loss_scores(name):
    outcomes = Outcomes(random_outcomes().time, np.ones(40))
    model = model_of(name, outcomes)
    z = outputs(model, 40)
    mass = -np.diff(model.curves(z, z).survival(model.cuts))
    interval = np.searchsorted(model.cuts, outcomes.time) - 1
    assert -np.log(mass[np.arange(40), interval]).sum() == pytest.approx(summed_loss(model, z, outcomes))


def test_pc_hazard_curves_give_the_survival_that_the_loss_scores():
    model = model_of("pc_hazard", random_outcomes())
    censored, z = Outcomes(model.train.time, np.zeros(40)), outputs(model, 40)
    survival = model.curves(z, z).survival(censored.time[:, None])
    assert -np.log(survival).sum() == pytest.approx(summed_loss(model, z, censored))


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_outputs_can_be_recovered_from_curves(name, tied, design):
    model = model_of(name, random_outcomes(tied=tied, **design))
    z = outputs(model, 40)
    np.testing.assert_allclose(model.outputs_for(model.curves(z, z)), z, atol=1e-9)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("name", ["pc_hazard", "nnet_survival", "n_mtlr"])
def test_the_covariate_free_fit_is_nearly_the_best_constant(name, tied, design):
    outcomes = random_outcomes(4000, tied=tied, **design)
    model = model_of(name, outcomes)
    gradient = objective_and_gradient(model, np.tile(model.covariate_free(), (4000, 1)), outcomes)[1]
    assert np.abs(gradient.sum(0)).max() < 1e-3


def test_counting_the_censoring_interval_as_survived_biases_survival_up():
    random = np.random.default_rng(0)
    time, censored_at = random.exponential(size=200_000), random.uniform(0, 2, 200_000)
    outcomes = Outcomes(np.minimum(time, censored_at), time <= censored_at)
    errors = {}
    for rule in ("half", "survived"):
        model = model_of("nnet_survival", outcomes, intervals=10, cuts="equal", censoring_interval=rule)
        z = model.covariate_free()[None]
        errors[rule] = model.curves(z, z).survival(np.array([1.0]))[0, 0] - np.exp(-1)
    assert abs(errors["half"]) < 0.004
    assert errors["survived"] > 0.015


def test_quantile_cuts_are_merged_where_times_tie():
    assert fit_cuts(Outcomes([1, 1, 1, 1, 9], [1] * 5), 4, "quantile").tolist() == [0, 1, 9]


@pytest.mark.parametrize("name", INTERVAL_MODELS)
def test_times_at_zero_on_a_cut_and_past_the_last_cut(name):
    model = model_of(name, Outcomes([1, 4], [1, 1]), cuts="equal")
    z = outputs(model, 1)

    def loss(time, event):
        return summed_loss(model, z, Outcomes([time], [event]))

    assert loss(0, 1) == pytest.approx(loss(1e-3, 1))
    assert loss(0, 0) == pytest.approx(0)
    assert loss(2, 1) == pytest.approx(loss(2 - 1e-9, 1))
    assert loss(2, 1) != pytest.approx(loss(2 + 1e-9, 1))
    assert loss(9, 1) == loss(9, 0) == loss(4, 0)
