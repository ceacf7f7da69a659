"""Trained networks against known curves, with delayed entry, a competing event and coarse times."""

from dataclasses import replace

import numpy as np
import pytest
from made_up_samples import CPU, DESIGNS, model_of, random_outcomes, sample_of, summed_loss

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import aalen_johansen
from survdescent.core.recipe import Plateau, Recipe
from survdescent.core.registry import MODELS
from survdescent.core.sample import Sample
from survdescent.models.nnet_survival import NnetSurvival
from survdescent.training.early_stopping import train_to_best
from survdescent.training.members import Member
from survdescent.training.trainer import train

COHORT = {"rows": 5000, "continuous": 3, "predictive": 3, "fractions": (0.8, 0.2, 0)}


def fitted_curves(name, sample, **options):
    """The curves of every row, from a network that is stopped early."""
    stop = Plateau(10, 0, "validation", every=1)
    recipe = Recipe(
        name, 16, 100, learning_rate=0.003, initialisation="covariate_free", stop=stop, options=options
    )
    member = Member(recipe, sample)
    (best,) = train_to_best([member], CPU)
    z = member.architecture.predict(best.weights, sample.x)
    return member.model.curves(z, z[sample.rows("train")])


@pytest.mark.parametrize(
    ("design", "curve"),
    [({"competing": 0.4}, "incidence"), ({"delayed_entry": 0.8}, "survival")],
    ids=["competing", "entry"],
)
@pytest.mark.parametrize("name", MODELS)
def test_networks_recover_the_truth_only_if_they_allow_for_the_design(name, design, curve):
    sample = sample_of(**COHORT, **design)
    ignoring = replace(sample, outcomes=replace(sample.outcomes, entry=None, competing=None))
    times = np.quantile(sample.outcomes.time, np.linspace(0.05, 0.9, 18))
    # DeepHit's ranking loss gives up calibration on any data, so its likelihood is tested alone.
    fits = [
        fitted_curves(name, rows, **{"alpha": 1} if name == "deephit" else {}) for rows in (sample, ignoring)
    ]
    errors = [np.abs(getattr(fit, curve)(times) - getattr(sample.truth, curve)(times)).mean() for fit in fits]
    assert errors[0] < 0.03 < errors[1]


def whole_years(first_year, competing):
    """Proportional hazards, with follow-up known only to the year, and ended after five."""
    random = np.random.default_rng(0)
    x = random.standard_normal((2000, 3), dtype=np.float32)
    time = random.exponential(size=2000) / np.exp(x @ [0.7, 0.4, 0.2] - 0.4)
    censored_at = np.minimum(random.exponential(4, 2000), 5)
    ended, other = time < censored_at, competing & (random.random(2000) < 0.4)
    years = np.ceil(np.minimum(time, censored_at)) - 1 + first_year
    outcomes = Outcomes(years, ended & ~other, competing=ended & other if competing else None)
    return Sample(0, x, outcomes, (2000, 0, 0))


@pytest.mark.parametrize(("first_year", "competing"), [(1, False), (0, False), (1, True)])
@pytest.mark.parametrize("name", MODELS)
def test_with_five_distinct_times_mean_curves_are_the_product_limit(name, first_year, competing):
    sample = whole_years(first_year, competing)
    member = Member(Recipe(name, 16, epochs=200, kept_epochs=1), sample)
    z = train([member], CPU)[0].outputs[200]
    curves, times = member.model.curves(z, z), np.arange(0, 5.1, 0.25)
    expected = aalen_johansen(sample.outcomes_of("train"))
    np.testing.assert_allclose(curves.survival(times).mean(0), expected.survival(times)[0], atol=0.025)
    np.testing.assert_allclose(curves.incidence(times).mean(0), expected.incidence(times)[0], atol=0.025)


@pytest.mark.parametrize("scale", [1, 30, 1000])
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_incidences_and_survival_sum_to_one(name, tied, scale):
    model = model_of(name, random_outcomes(seed=scale, tied=tied, entry=True, competing=True))
    z, times = scale * np.random.default_rng(0).normal(size=(40, model.outputs)), np.linspace(0, 7, 57)
    curves = model.curves(z, z)
    other = replace(curves, event=curves.competing, competing=curves.event)
    total = curves.incidence(times) + other.incidence(times) + curves.survival(times)
    np.testing.assert_allclose(total, 1, atol=1e-9)


@pytest.mark.parametrize("name", ["nnet_survival", "n_mtlr", "deephit"])
def test_joint_curves_give_the_probabilities_that_the_loss_scores(name):
    time = random_outcomes().time
    outcomes = Outcomes(time, np.arange(40) < 25, competing=np.arange(40) >= 25)
    model, z = model_of(name, outcomes), np.random.default_rng(0).normal(size=(40, 8))
    curves, interval = model.curves(z, z), np.searchsorted(model.cuts, time) - 1
    own, either = np.diff(curves.incidence(model.cuts)), -np.diff(curves.survival(model.cuts))
    mass = np.where(outcomes.event[:, None], own, either - own)[np.arange(40), interval]
    assert -np.log(mass).sum() == pytest.approx(summed_loss(model, z, outcomes))


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_entry_at_zero_changes_nothing(name, tied):
    plain = random_outcomes(tied=tied)
    at_zero, times = replace(plain, entry=np.zeros(40)), np.linspace(0, 7, 15)
    models = model_of(name, plain), model_of(name, at_zero)
    z = np.random.default_rng(0).normal(size=(40, models[0].outputs))
    assert summed_loss(models[1], z, at_zero) == pytest.approx(summed_loss(models[0], z, plain), rel=1e-13)
    np.testing.assert_allclose(*(model.curves(z, z).survival(times) for model in models), atol=1e-13)


@pytest.mark.parametrize("name", MODELS)
def test_curves_start_where_enough_rows_are_first_at_risk(name):
    later = random_outcomes(200, entry=True)
    # The first row dies while it alone is at risk.
    outcomes = Outcomes([2, *later.time + 50], [1, *later.event], [1, *later.entry + 50])
    model = model_of(name, outcomes)
    z = np.tile(model.covariate_free(), (201, 1))
    times = np.array([10, 50, 50.5, 51])
    expected = aalen_johansen(later).survival(times - 50)[0]
    np.testing.assert_allclose(model.curves(z, z).survival(times)[0], expected, atol=0.04)


def test_members_of_one_stack_follow_their_own_rule_for_ties():
    cohorts = [random_outcomes(400, tied=True), random_outcomes(400)]
    cohorts[1].time[:] = cohorts[1].time.round(2)
    x = np.random.default_rng(0).standard_normal((400, 3), dtype=np.float32)
    recipe = Recipe("deepsurv", 4, epochs=3, precision="float64")
    members = [
        Member(recipe, Sample(seed, x, outcomes, (400, 0, 0))) for seed, outcomes in enumerate(cohorts)
    ]
    for member, history, ties in zip(members, train(members, CPU), ["efron", "breslow"], strict=True):
        (alone,) = train([replace(member, recipe=replace(recipe, options={"ties": ties}))], CPU)
        np.testing.assert_allclose(history.outputs[3], alone.outputs[3], atol=1e-8)


class Reweighted(NnetSurvival):
    def labels(self, outcomes):
        return super().labels(outcomes)


class Renamed(NnetSurvival):
    pass


@pytest.mark.parametrize("design", DESIGNS[1:], ids=str)
def test_a_loss_that_does_not_declare_the_design_is_refused(design):
    sample = Sample(0, np.zeros((40, 1), np.float32), random_outcomes(**design), (40, 0, 0))
    with pytest.raises(InputError, match=f"Reweighted does not allow for.*takes_{next(iter(design))} = True"):
        train_to_best([Member(Recipe(f"{__name__}:Reweighted", 2, 1), sample)], CPU)
    assert Renamed.unsuited(sample.outcomes) is None
    assert Reweighted.unsuited(random_outcomes()) is None
