import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from made_up_samples import CPU, members_of, sample_of

from survdescent.core.recipe import Plateau
from survdescent.models.base import as_stack
from survdescent.training.early_stopping import train_to_best
from survdescent.training.trainer import train

NO_TEST_ROWS = {"fractions": (0.7, 0.3, 0)}
SETTINGS = {"epochs": 80, "learning_rate": 0.01, "dropout": 0.2, "sample": NO_TEST_ROWS}


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("model", ["deepsurv", "deephit"])
def test_each_member_keeps_the_epoch_at_which_it_alone_would_be_best(model, every):
    members = members_of(range(3), model, stop=Plateau(6, 0, "validation", every), **SETTINGS)
    members[1] = replace(members[1], sample=sample_of(1, tied=True, **NO_TEST_ROWS))
    shares = []
    found = train_to_best(members, CPU, shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    for member, best in zip(members, found, strict=True):
        assert best.last_epoch == best.epoch + 6
        recipe = replace(member.recipe, stop=None, epochs=best.last_epoch, kept_epochs=1000)
        (history,) = train([replace(member, recipe=recipe)], CPU)
        order, labels = member.model.ordered_labels(member.sample.outcomes_of("validation"))
        losses = {
            epoch: float(member.model.mean_loss(as_stack(z[70:][order]), labels))
            for epoch, z in history.outputs.items()
            if epoch % every == 0
        }
        assert best.loss <= min(losses.values()) + 1e-8
        if best.epoch:
            np.testing.assert_allclose(best.outputs, history.outputs[best.epoch][70:], atol=1e-8)


@pytest.mark.parametrize(
    "settings",
    [{}, {"model": "n_mtlr", "bypass": True, "depth": 3}, {"embedding_size": 2, "bypass": True, "depth": 1}],
)
def test_kept_weights_give_the_kept_outputs_in_numpy(settings):
    (member,) = members_of(
        [0], epochs=2, sample={"name": "scenario_f", "rows": 3000}, batch_size=256, **settings
    )
    (best,) = train_to_best([member], CPU)
    x = member.sample.x[member.sample.rows("validation")]
    assert best.epoch == 2
    np.testing.assert_allclose(member.architecture.predict(best.weights, x), best.outputs, atol=1e-10)


def test_without_a_rule_no_validation_rows_are_needed():
    (best,) = train_to_best(members_of([0], sample={"fractions": (1, 0, 0)}), CPU)
    assert (best.epoch, best.outputs.shape) == (10, (0, 1))


@pytest.mark.parametrize("model", ["deepsurv", "pc_hazard"])
def test_a_network_can_start_as_the_covariate_free_fit(model):
    (member,) = members_of([0], model, bypass=True, initialisation="covariate_free")
    z = member.architecture.predict(member.initial_weights(), member.sample.x)
    np.testing.assert_array_equal(z, np.tile(member.model.covariate_free(), (100, 1)))


def test_a_diverged_member_says_so_and_keeps_finite_weights():
    members = members_of([0], learning_rate=1e30, precision="float32", stop=Plateau(5, 0, "validation", 1))
    (best,) = train_to_best(members, CPU)
    assert best.diverged
    assert all(np.isfinite(values).all() for values in best.weights.values())


def test_prediction_loads_no_torch():
    imports = "import sys, survdescent.models.readout, survdescent.models.architecture"
    subprocess.run([sys.executable, "-c", f"{imports}; assert 'torch' not in sys.modules"], check=True)
