"""Each loss against its definition, summed row by row in 60 digits, where float64 references fail."""

from itertools import pairwise, product

import mpmath as mp
import numpy as np
import pytest
import torch
from made_up_samples import CPU, DESIGNS, model_of, objective_and_gradient, random_outcomes, summed_loss

from survdescent.core.outcomes import Outcomes
from survdescent.core.risk_sets import RiskSets
from survdescent.models import cox_sums

mp.mp.dps = 60


def softplus(z):
    return mp.log1p(mp.exp(z))


def entries(outcomes):
    return np.full(len(outcomes), -1.0) if outcomes.entry is None else outcomes.entry


def cox(model, z, outcomes):
    total = 0
    for cause, own in enumerate(outcomes.by_cause()):
        for time in set(own.time[own.event]):
            dying = np.flatnonzero(own.event & (own.time == time))
            at_risk = np.flatnonzero((entries(own) < time) & (time <= own.time))
            others = sum(mp.exp(z[i][cause]) for i in at_risk if i not in dying)
            tied = sum(mp.exp(z[i][cause]) for i in dying)
            for rank, i in enumerate(dying):
                total += mp.log(others + tied * (1 - model.efron * mp.mpf(rank) / len(dying))) - z[i][cause]
    return total


def intervals_seen(model, outcomes, i):
    """For each interval: the share of it for which row i was observed, and the cause that ended it there."""
    entry, time = entries(outcomes)[i], outcomes.time[i]
    for k, (start, end) in enumerate(pairwise(model.cuts)):
        share = max(0, min(time, end) - max(entry, start)) / (end - start)
        ended = outcomes.ended[i] and start < time <= end
        cause = int(not outcomes.event[i]) if ended else None
        yield k, int(entry < end <= time) if model.stepped[k] else share, cause


def logistic(outputs, cause):
    """One interval's loss. The causes strike in turn."""
    spared = outputs if cause is None else outputs[:cause]
    return sum(map(softplus, spared)) + (0 if cause is None else softplus(-outputs[cause]))


def pc_hazard(model, z, outcomes):
    total = 0
    for i, row in enumerate(z):
        for k, share, cause in intervals_seen(model, outcomes, i):
            outputs = row[k :: model.intervals]
            if model.stepped[k]:
                total += logistic(outputs, cause) if share or cause is not None else 0
            else:
                total += share * sum(map(softplus, outputs))
                total -= 0 if cause is None else mp.log(softplus(outputs[cause]))
    return total


def nnet_survival(model, z, outcomes):
    return sum(
        logistic(row[k :: model.intervals], cause)
        for i, row in enumerate(z)
        for k, share, cause in intervals_seen(model, outcomes, i)
        if share >= 0.5 or cause is not None
    )


def classes(logits_of):
    def loss(model, z, outcomes):
        """As the product, over the intervals that count, of what happened given that it was reached."""
        total, m = 0, model.intervals
        for i, row in enumerate(z):
            weights = [
                [mp.exp(v) for v in logits_of(row[first : first + m])] for first in range(0, len(row), m)
            ]
            from_on = [1 + sum(sum(own[k:]) for own in weights) for k in range(m + 1)]
            for k, share, cause in intervals_seen(model, outcomes, i):
                if share >= 0.5 or cause is not None:
                    total -= mp.log((from_on[k + 1] if cause is None else weights[cause][k]) / from_on[k])
        return total

    return loss


CASES = [
    ("deepsurv", {"ties": "breslow"}, cox),
    ("deepsurv", {"ties": "efron"}, cox),
    ("pc_hazard", {}, pc_hazard),
    ("nnet_survival", {}, nnet_survival),
    ("n_mtlr", {}, classes(lambda row: [sum(row[k:]) for k in range(len(row))])),
    ("deephit", {}, classes(list)),
]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("scale", [1, 100, 600, 1000])
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(("name", "options", "definition"), CASES)
def test_loss_and_gradient_are_exact_at_any_range(name, options, definition, tied, scale, design):
    outcomes = random_outcomes(10, seed=3, tied=tied, **design)
    model = model_of(name, outcomes, intervals=3, **options)
    random = np.random.default_rng(scale)
    z = scale * random.choice([-1, 0, 1], (10, model.outputs)) + random.normal(size=(10, model.outputs))
    z[outcomes.risk_order()[0]] = -scale  # the row in every risk set has the lowest score: the hard case

    def exact(step=0, direction=z):
        moved = [
            [mp.mpf(v) + step * d for v, d in zip(*pair, strict=True)]
            for pair in zip(z, direction, strict=True)
        ]
        return definition(model, moved, outcomes)

    assert summed_loss(model, z, outcomes) == pytest.approx(float(exact()), rel=1e-12, abs=1e-10)
    gradient = objective_and_gradient(model, z, outcomes)[1]
    assert np.isfinite(gradient).all()
    if name != "deephit":  # its objective adds the ranking loss
        direction, step = random.normal(size=z.shape), mp.mpf("1e-20")
        slope = (exact(step, direction) - exact(-step, direction)) / (2 * step)
        terms = outcomes.ended.sum() if name == "deepsurv" else len(outcomes)
        assert (gradient * direction).sum() * terms == pytest.approx(float(slope), abs=1e-9)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_the_stacked_cox_loss_is_that_of_the_risk_sets_in_any_batch(ties, design):
    cohorts = [random_outcomes(150, seed, tied=seed % 2, **design) for seed in range(4)]
    cohorts = [outcomes.take(outcomes.risk_order()) for outcomes in cohorts]
    model, random = model_of("deepsurv", cohorts[0], ties=ties), np.random.default_rng(0)
    for size, scale, members in product([1, 2, 33, 64, 150], [1, 8, 30, 1000], [cohorts, cohorts[::2]]):
        rows = np.sort(random.choice(150, size, replace=False))
        labels = model.stacked([model.labels(outcomes) for outcomes in members], torch.float64, CPU)
        labels = {name: label[:, rows] for name, label in labels.items()}
        z = torch.tensor(scale * random.normal(size=(len(members), size, model.outputs)))
        losses, slopes = model.loss(z, labels), model.gradient(z, labels) * model.terms(labels)[:, None, None]
        for outcomes, scores, loss, slope in zip(members, z.numpy(), losses, slopes, strict=True):
            causes = outcomes.take(rows).by_cause()
            sets = [RiskSets(cause).weighted(scores[:, c], ties) for c, cause in enumerate(causes)]
            assert float(loss) == pytest.approx(-sum(s.log_likelihood for s in sets), rel=1e-10, abs=1e-8)
            residuals = [cause.event - s.expected_events for cause, s in zip(causes, sets, strict=True)]
            np.testing.assert_allclose(-slope.T, residuals, atol=1e-8)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_a_late_entrant_who_outweighs_a_risk_set_needs_no_slow_route(ties, monkeypatch):
    outcomes = Outcomes([9, 6, 3, 2, 2, 1], [0, 1, 0, 1, 1, 1], entry=[0, 5, 0, 0, 1.5, 0])
    model, z = model_of("deepsurv", outcomes, ties=ties), np.array([[0.0], [80], [1], [2], [-1], [3]])
    monkeypatch.delattr(cox_sums, "_tile_spans")
    reference = RiskSets(outcomes).weighted(z[:, 0], ties)
    value, gradient = objective_and_gradient(model, z, outcomes)
    assert 4 * value == pytest.approx(-reference.log_likelihood, abs=1e-10)
    np.testing.assert_allclose(4 * gradient[:, 0], reference.expected_events - outcomes.event, atol=1e-12)


def test_float32_scores_with_entry_get_a_gradient_exact_to_their_own_rounding():
    outcomes = random_outcomes(300, entry=True)
    outcomes = outcomes.take(outcomes.risk_order())
    model = model_of("deepsurv", outcomes)
    z = torch.tensor(
        np.random.default_rng(0).normal(size=(30, 300, 1)) * np.arange(30)[:, None, None]
    ).float()
    single, double = (
        model.gradient(z.to(dtype), model.stacked([model.labels(outcomes)] * 30, dtype, CPU))
        for dtype in (torch.float32, torch.float64)
    )
    torch.testing.assert_close(single.double(), double, atol=1e-5 / outcomes.events, rtol=1e-6)


@pytest.mark.parametrize(("ties", "expected"), [("breslow", 2 * np.log(3)), ("efron", np.log(6))])
@pytest.mark.parametrize("time", [(1, 1, 2), (2, 1, 1), (1, 2, 1)])
def test_tied_events_in_any_row_order(time, ties, expected):
    outcomes = Outcomes(time, [1, 1, 1])
    model = model_of("deepsurv", outcomes, ties=ties)
    assert summed_loss(model, np.zeros((3, 1)), outcomes) == pytest.approx(expected)
