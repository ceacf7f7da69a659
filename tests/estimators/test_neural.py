import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from simulated_risks import LOSSES, measure_calibration, simulate_cohort

import survdescent as sd
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Outcomes
from survdescent.core.plugins import model_class
from survdescent.models.architecture import Architecture
from survdescent.models.base import SurvivalModel
from survdescent.models.interval_basis import BasisLoss
from survdescent.models.nnet_survival import NnetSurvival

INTERVAL_LOSSES = ("n_mtlr", "nnet_survival", "pc_hazard", "deephit")
X, Y, _ = simulate_cohort("linear", 300, 0)


@pytest.mark.parametrize("scenario", ["linear", "competing"])
@pytest.mark.parametrize("loss", LOSSES)
def test_defaults_are_calibrated_on_400_rows(loss, scenario):
    error, spread = np.mean([measure_calibration(loss, scenario, 400, seed) for seed in range(3)], axis=0)
    assert error < 0.06
    assert 0.75 < spread < 1.25


@pytest.mark.parametrize("loss", ["nnet_survival", "deephit"])
def test_basis_still_fits_crossing_hazards(loss):
    error = measure_calibration(loss, "crossing", 2000, 0).error
    assert error < 0.6 * measure_calibration("deepsurv", "crossing", 2000, 0).error


@pytest.mark.parametrize("loss", INTERVAL_LOSSES)
def test_basis_loss_matches_inner_loss(loss):
    y = simulate_cohort("competing", 200, 0)[1]
    outcomes = Outcomes(y["time"], y["event"], competing=y["competing"])
    inner = model_class(loss)(outcomes, intervals=6)
    basis_loss = BasisLoss(inner)
    assert_allclose(basis_loss.covariate_free() @ basis_loss.basis.values, inner.covariate_free())
    labels = basis_loss.ordered_labels(outcomes)[1]
    z = torch.tensor(np.random.default_rng(0).normal(size=(1, 200, inner.outputs)))
    assert_allclose(basis_loss.gradient(z, labels), SurvivalModel.gradient(basis_loss, z, labels), atol=1e-12)


def test_transform_outputs_multiplies_predictions():
    rng = np.random.default_rng(0)
    architecture = Architecture(inputs=3, width=4, depth=2, outputs=4, bypass=True)
    weights = {name: rng.normal(size=shape) for name, shape in architecture.shapes.items()}
    x, matrix = rng.normal(size=(5, 3)), rng.normal(size=(4, 4))
    transformed = architecture.transform_outputs(weights, matrix)
    assert_allclose(architecture.predict(transformed, x), architecture.predict(weights, x) @ matrix)


def test_subclass_decodes_its_own_outputs():
    class DoubledHazard(NnetSurvival):
        def log_increments(self, z):
            return super().log_increments(z) + np.log(2)

    original, doubled = (
        sd.NeuralSurvival(loss, 8, 1).fit(X, Y).predict_survival(X, [3])
        for loss in (NnetSurvival, DoubledHazard)
    )
    assert_allclose(doubled, original**2, atol=0.02)


@pytest.mark.parametrize(
    "parameters",
    [
        {"weight_decay": -1},
        {"random_state": -1},
        {"early_stopping": "no"},
        {"model": ["deepsurv"]},
        {"device": 0},
        {"alpha": 2},
        {"model_options": {"unknown": 1}},
        {"batch_size": 1},
    ],
)
def test_invalid_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        sd.NeuralSurvival(**parameters).fit(X, Y)
