from dataclasses import replace

import numpy as np
import pytest
from made_up_samples import CPU, members_of, sample_of, summed_loss

from survdescent.core.recipe import Plateau
from survdescent.models.architecture import Architecture
from survdescent.training.members import Member, form_stacks
from survdescent.training.trainer import Trainer, log_spaced, train

QUICK = {"epochs": 300, "learning_rate": 0.01, "kept_epochs": 1}
LOOSE, STRICT = Plateau(5, 0.2), Plateau(20, 0.02)


def test_parameters_are_counted_as_in_the_paper():
    assert Architecture(20, 16, 2, 1).parameters == 625
    assert Architecture(50, 4, 1, 1, ((0, 50),), embedding_size=3).parameters == 150 + 16 + 5


def test_kept_epochs_are_dense_at_the_start_and_end_with_the_last():
    assert log_spaced(500, 1) == {500}
    assert {1, 2, 3, 10_000} <= log_spaced(10_000, 30)
    assert 25 <= len(log_spaced(10_000, 30)) <= 30


def test_the_curve_describes_the_kept_outputs_and_weights():
    (member,) = members_of([0], keep_weights=True, depth=1)
    (history,) = train([member], CPU)
    point, weights, outcomes = history.curve[-1], history.weights[10], member.sample.outcomes_of("train")
    features = np.maximum(member.sample.x @ weights["weight0"][:, :-1].T + weights["weight0"][:, -1], 0)
    np.testing.assert_allclose(history.outputs[10], features @ weights["weight1"].T + weights["bias1"].T)
    loss = summed_loss(member.model, history.outputs[10][:60], outcomes) / outcomes.events
    assert point["train_loss"] == pytest.approx(loss)
    assert point["feature_norm"] == pytest.approx(np.linalg.norm(features[:60], axis=1).max())
    assert point["head_norm"] == pytest.approx(np.linalg.norm(weights["weight1"]))
    assert point["weight_norm"] == pytest.approx(np.sqrt(sum((w**2).sum() for w in weights.values())))


def test_members_stop_by_themselves_and_leave_the_stack():
    trainer = Trainer(members_of(range(4), stop=STRICT, **QUICK), CPU)
    sizes = set()
    while not trainer.done:
        sizes.add(len(trainer.stack.members))
        trainer.advance()
    assert len(sizes) > 1
    for seed, history in enumerate(trainer.histories.values()):
        assert list(history.outputs) == [history.last_epoch]
        assert history.last_epoch < 300
        (alone,) = train(members_of([seed], **QUICK | {"epochs": history.last_epoch}), CPU)
        assert history.curve[-1]["train_loss"] == pytest.approx(alone.curve[-1]["train_loss"], abs=1e-6)


def test_one_long_run_holds_what_each_stopping_rule_would_give():
    rules = {"loose": LOOSE, "strict": STRICT, "validation": Plateau(10, 0, "validation")}
    (long,) = train(members_of([0], plateaus=rules, **QUICK), CPU)
    assert long.plateau_epochs["loose"] < long.plateau_epochs["strict"] < long.last_epoch == 300
    for name, rule in rules.items():
        (stopped,) = train(members_of([0], stop=rule, **QUICK), CPU)
        assert stopped.last_epoch == long.plateau_epochs[name]
        np.testing.assert_array_equal(stopped.outputs[stopped.last_epoch], long.outputs[stopped.last_epoch])


@pytest.mark.parametrize("model", ["deepsurv", "nnet_survival", "n_mtlr"])
def test_a_diverged_member_is_recorded_with_its_epoch_and_harms_no_other(model):
    settings = {"model": model, "epochs": 60, "kept_epochs": 3}
    trainer = Trainer(members_of([0, 1, 2], **settings), CPU)
    while not trainer.done:
        if trainer.epoch == 42:
            trainer.stack.network.weights["weight0"].numpy()[1] = np.inf
        trainer.advance()
    first, diverged, last = trainer.histories.values()
    assert (first.failed_epoch, diverged.failed_epoch, last.failed_epoch) == (None, 43, None)
    for ours, undisturbed in zip((first, last), train(members_of([0, 2], **settings), CPU), strict=True):
        np.testing.assert_allclose(ours.outputs[60], undisturbed.outputs[60], atol=1e-8)


def test_test_rows_do_not_touch_training():
    (member,) = members_of([0], "pc_hazard", stop=Plateau(5, 0, "validation"), epochs=50)
    other = sample_of(0)
    other.x[80:] *= -3
    other.outcomes.time[80:] *= 50
    (ours,), (theirs,) = train([member], CPU), train([replace(member, sample=other)], CPU)
    assert ours.curve == theirs.curve


def test_an_empty_test_split_trains():
    (history,) = train(members_of([0], sample={"fractions": (0.8, 0.2, 0)}), CPU)
    assert history.outputs[10].shape == (100, 1)


def test_ensemble_members_share_rows_but_not_weights():
    (first,) = members_of([0])
    one, two = train([first, replace(first, index=1)], CPU)
    assert np.abs(one.outputs[1] - two.outputs[1]).max() > 0.1


def test_only_members_of_one_shape_share_a_stack():
    recipe = members_of([0])[0].recipe
    samples = [sample_of(0), sample_of(1, rows=90), sample_of(2), sample_of(3, tied=True)]
    stacks = form_stacks([Member(recipe, sample) for sample in samples], CPU)
    assert [[member.sample.seed for member in stack] for stack in stacks] == [[0, 2, 3], [1]]
