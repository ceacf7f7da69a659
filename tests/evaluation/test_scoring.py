"""Variants and diagnostics, on networks that were really trained."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_samples import CPU, members_of

from survdescent.core.outcomes import Outcomes
from survdescent.core.recipe import Plateau
from survdescent.core.registry import METRICS, MODELS, VARIANTS
from survdescent.evaluation.details import DETAILS
from survdescent.evaluation.interpolation import bounds_hold, margins_and_norms
from survdescent.evaluation.member import TrainedMember, yardsticks_of
from survdescent.evaluation.scoring import Scoring
from survdescent.models.base import Bounds
from survdescent.training.trainer import train

EVERYTHING = Scoring(list(VARIANTS), list(METRICS), list(DETAILS))


def trained(member):
    return TrainedMember(member.recipe, train([member], CPU)[0], member.sample, yardsticks_of(member.sample))


def scored(member, plateaus=()):
    rows = pd.DataFrame(EVERYTHING.of_member(member, plateaus))
    return rows.reindex(columns=list(dict.fromkeys([*rows, "value", "reason"])))


def with_outcomes(member, outcomes):
    return replace(member, sample=replace(member.sample, outcomes=outcomes))


@pytest.mark.parametrize("model", MODELS)
def test_every_model_gets_every_metric_and_variant(model):
    (member,) = members_of([0], model, {"rows": 300}, kept_epochs=3, plateaus={"flat": Plateau(5, 9)})
    metrics = scored(trained(member), ["flat"]).query("table == 'metrics'")
    assert not metrics.duplicated(["variant", "split", "metric"]).any()
    assert metrics["value"].notna().all()
    variants = {*VARIANTS, "plateau_flat"} - ({"mismatched_baseline"} if model != "deepsurv" else set())
    for variant in variants:
        assert set(metrics[metrics["variant"] == variant].query("split == 'test'")["metric"]) >= set(METRICS)
    assert set(metrics["variant"]) == variants


@pytest.mark.parametrize("model", ["deepsurv", "nnet_survival"])
def test_test_outcomes_change_nothing_but_test_scores(model):
    (member,) = members_of([0], model, {"rows": 300}, epochs=60, learning_rate=0.01, kept_epochs=8)
    time, event = member.sample.outcomes.time.copy(), member.sample.outcomes.event.copy()
    time[240:], event[240:] = 3 * time[:239:-1], ~event[240:]
    ours, changed = trained(member), trained(with_outcomes(member, Outcomes(time, event)))
    assert 1 < ours.best_epoch == changed.best_epoch < 60
    for entry in VARIANTS.values():
        first, second = entry.load()(ours), entry.load()(changed)
        if first is not None:
            np.testing.assert_array_equal(*(p.curves["test"].survival(time[:9]) for p in (first, second)))
    before, after = (
        scored(one).query("table == 'metrics'").set_index("split")["value"] for one in (ours, changed)
    )
    pd.testing.assert_series_equal(before.drop("test"), after.drop("test"))
    assert before["test"].iloc[0] != after["test"].iloc[0]


def test_a_diverged_member_has_a_reason_in_place_of_every_value():
    (member,) = members_of([0], learning_rate=1e30, precision="float32")
    metrics = scored(trained(member)).query("table == 'metrics'")
    assert metrics["value"].isna().all()
    assert set(metrics["reason"]) == {"training diverged at epoch 1"}


def test_splits_without_events_give_reasons_and_scoring_goes_on():
    (member,) = members_of([0], kept_epochs=2)
    outcomes = member.sample.outcomes
    rows = scored(
        trained(with_outcomes(member, Outcomes(outcomes.time, outcomes.event & (np.arange(100) < 60))))
    )
    metrics = rows.query("table == 'metrics'")
    assert (metrics["value"].isna() == metrics["reason"].notna()).all()
    final = metrics.query("variant == 'final' and metric == 'harrell_c'").set_index("split")
    assert final["value"]["train"] > 0.5
    assert "too few events" in final["reason"]["test"]


@pytest.mark.parametrize("cuts", ["equal", "quantile"])
@pytest.mark.parametrize("model", [name for name in MODELS if name != "deepsurv"])
def test_awkward_times_train_and_score(model, cuts):
    """Times of 0, on a cut and past the last cut, empty intervals, and more intervals than times."""
    (member,) = members_of(
        [0], model, options={"intervals": 8, "cuts": cuts}, epochs=80, learning_rate=0.01, kept_epochs=1
    )
    time = np.array([0.0, 1, 4, 8])[(-member.sample.truth.score).argsort().argsort() // 25]
    time[-1] = 20
    rows = scored(trained(with_outcomes(member, Outcomes(time, member.sample.outcomes.event))))
    final = rows.query("table == 'metrics' and variant == 'final'").set_index(["split", "metric"])["value"]
    assert final["train", "harrell_c"] > 0.9
    assert final["train", "excess_loss"] >= 0
    assert np.isfinite(final["test"][["loss", "loss_over_null", "ibs", "harrell_c"]]).all()


@pytest.fixture(scope="module", params=["deepsurv", "pc_hazard", "nnet_survival", "n_mtlr"])
def interpolating(request):
    options = {} if request.param == "deepsurv" else {"intervals": 3}
    settings = {"width": 32, "epochs": 400, "learning_rate": 0.01, "kept_epochs": 1, "keep_weights": True}
    return trained(members_of([0], request.param, {"rows": 25}, options=options, **settings)[0])


def test_the_bounds_hold_near_interpolation_and_a_wrong_margin_fails_the_check(interpolating):
    seen = dict(margins_and_norms(interpolating, 400))
    assert seen["summed_excess"] < np.log(2)
    assert seen["bounds_hold"] == 1
    bounds = Bounds(seen["margin_bound"], seen["norm_bound"])
    assert not bounds_hold(0.99 * bounds.margin, seen["norm_product"], bounds)
    assert not bounds_hold(seen["margin"], 0.99 * bounds.norm_product, bounds)


def test_a_model_that_misreports_its_margin_is_caught(interpolating, monkeypatch):
    monkeypatch.setattr(interpolating.model, "least_margin", lambda *_: 0.0)
    assert dict(margins_and_norms(interpolating, 400))["bounds_hold"] == 0


@pytest.mark.parametrize("interpolating", ["deepsurv"], indirect=True)
def test_cox_margin_and_norm_against_every_comparable_pair(interpolating):
    weights, outcomes = interpolating.history.weights[400], interpolating.model.train
    hidden = np.maximum(
        interpolating.sample.x[:15] @ weights["weight0"][:, :-1].T + weights["weight0"][:, -1], 0
    )
    features, z = (
        np.maximum(hidden @ weights["weight1"].T + weights["bias1"].T, 0),
        interpolating.outputs(400, "train"),
    )
    first, second = np.nonzero(outcomes.event[:, None] & (outcomes.time[:, None] < outcomes.time))
    leads = (z[first] - z[second])[:, 0]
    assert interpolating.model.least_margin(z, outcomes) == pytest.approx(leads.min())
    needed = (leads / np.linalg.norm(features[first] - features[second], axis=1)).max()
    assert interpolating.history.curve[-1]["head_norm"] >= needed
