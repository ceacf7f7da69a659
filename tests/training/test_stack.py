"""The stack against the same members trained one by one with torch.nn, autograd and torch.optim."""

import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
from made_up_samples import CPU, members_of
from reference_training import train_with_autograd
from torch.utils._python_dispatch import TorchDispatchMode

from survdescent.core.recipe import Recipe
from survdescent.core.registry import MODELS
from survdescent.models import network, products, square_layers
from survdescent.models.architecture import Architecture
from survdescent.training.adam import Adam, OnePassAdam
from survdescent.training.randomness import draw_orders, drop_units, seed_states
from survdescent.training.stack import Stack
from survdescent.training.trainer import train

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=cuda)]
CATEGORICAL = {"name": "scenario_f"}
BOTH = {"competing": 0.4, "delayed_entry": 0.5}


def as_on_a_gpu(monkeypatch):
    """Make CPU tensors take the routes that are written for CUDA's."""
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)


@pytest.mark.parametrize("device", [*DEVICES, "torch's routes"])
@pytest.mark.parametrize(
    "settings",
    [
        *({"model": name} for name in MODELS),
        *({"model": name, "sample": BOTH} for name in MODELS),
        {"sample": {"tied": True}},
        {"sample": {"tied": True} | BOTH, "options": {"ties": "efron"}},
        {"sample": {"tied": True}, "options": {"ties": "efron"}},
        {"depth": 1, "initialisation": "he"},
        {"depth": 4, "initialisation": "torch", "weight_decay": 0.01},
        {"width": 256, "learning_rate_exponent": 0.5},
        {"dropout": 0.3},
        {"width": 1},
        {"width": 32, "sample": {"continuous": 40}},
        {"bypass": True, "initialisation": "covariate_free"},
        {"bypass": True, "model": "n_mtlr", "sample": CATEGORICAL, "embedding_size": 2},
        {"model": "nnet_survival", "sample": CATEGORICAL, "embedding_size": 2, "weight_decay": 0.01},
        {"batch_size": 59, "epochs": 25},  # leaves a batch of one row
    ],
    ids=str,
)
def test_fifty_steps_match_plain_torch(settings, device, monkeypatch):
    if device == "torch's routes":
        device = "cpu"
        as_on_a_gpu(monkeypatch)
    members = members_of([0, 1, 2], **{"batch_size": 13} | settings)
    for member, history in zip(members, train(members, torch.device(device)), strict=True):
        ours = history.outputs[member.recipe.epochs][member.sample.outcomes_of("train").risk_order()]
        np.testing.assert_allclose(ours, train_with_autograd(member), atol=1e-8, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model", MODELS)
def test_a_member_does_not_depend_on_its_stack(model, device):
    alone, among = (
        train(members_of(seeds, model, dropout=0.1), torch.device(device)) for seeds in ([5], [1, 5, 3])
    )
    np.testing.assert_allclose(alone[0].outputs[10], among[1].outputs[10], atol=1e-8, rtol=0)
    assert np.abs(among[0].outputs[10] - among[1].outputs[10]).max() > 0.1


@pytest.mark.parametrize("design", [{}, BOTH], ids=str)
@pytest.mark.parametrize("model", MODELS)
def test_an_epoch_off_the_cpu_reads_nothing_back(model, design):
    """A tensor on the meta device has no values, so anything that a CUDA graph could not capture raises."""
    members = members_of([0, 0], model, sample={"tied": True} | design, dropout=0.1, precision="float32")
    stack = Stack(members, torch.device("meta"))
    stack.run_epoch()
    assert stack.finite_epochs.is_meta


@pytest.mark.parametrize("model", MODELS)
def test_no_shape_needs_a_c_compiler(model):
    """On CUDA, torch compiles a kernel for a `bmm` of inner size 1, unless it is given `out`."""
    called = set()

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            called.add(operation)
            return operation(*arguments, **options or {})

    settings = {"width": 1, "batch_size": 59, "bypass": True, "embedding_size": 1, "sample": CATEGORICAL}
    stack = Stack(members_of([0], model, **settings), torch.device("meta"))
    with Recorder():
        stack.run_epoch()
        stack.network.predict(stack.rows.x["test"])
    assert torch.ops.aten.bmm.out in called
    assert not called & {torch.ops.aten.bmm.default, torch.ops.aten.matmul.default}


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_products_stay_close_to_float32(device, monkeypatch):
    monkeypatch.setattr(products, "has_fast_bfloat16", lambda _: True)
    exact, rounded = (
        train(members_of([0], width=128, epochs=1, precision=p), torch.device(device))[0].outputs[1]
        for p in ("float32", "bfloat16")
    )
    assert 0 < np.abs(rounded - exact).max() < 0.05 * exact.std()


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_gradients_are_those_of_the_present_weights_and_rows(device):
    """Rounded copies are kept between products, so a stale one would show in the second pass."""
    shape, random = Architecture(5, 32, depth=3, outputs=1), np.random.default_rng(0)
    x = torch.zeros(2, 400, 6, device=device)
    stacks = [network.StackedNetwork(shape, 2, name, x.device) for name in ("float32", "bfloat16")]
    spaces = [network.Workspace(shape, x) for _ in stacks]
    for _ in range(2):
        x.copy_(torch.from_numpy(random.normal(size=x.shape)))
        weights = torch.from_numpy(random.normal(0, 0.3, stacks[0].flat.shape))
        for stack, space in zip(stacks, spaces, strict=True):
            stack.flat.copy_(weights)
            stack.round_weights()
            stack.backward(space, stack.forward(space).clone())
            stack.widen_gradients()
        for name, exact in stacks[0].gradients.items():
            assert (stacks[1].gradients[name].values - exact.values).norm() < 0.05 * exact.values.norm(), name


@pytest.mark.parametrize("seeds", [[0], [0, 1]], ids=str)
def test_skipping_silent_units_matches_plain_torch(seeds, monkeypatch):
    """Batches of two rows leave many units silent, and different ones at each step."""
    find, found = square_layers._active_units, []
    monkeypatch.setattr(square_layers, "_active_units", lambda delta: found.append(find(delta)) or found[-1])
    monkeypatch.setattr(square_layers, "_LEAST_SKIPPING_WIDTH", 1)
    monkeypatch.setattr(square_layers, "_UNITS_A_BLOCK", 4)
    monkeypatch.setattr(square_layers, "_LEAST_ROWS_SAVED", 0.01)
    members = members_of(seeds, "nnet_survival", width=32, depth=3, batch_size=2, epochs=2)
    for member, history in zip(members, train(members, CPU), strict=True):
        ours = history.outputs[2][member.sample.outcomes_of("train").risk_order()]
        np.testing.assert_allclose(ours, train_with_autograd(member), atol=1e-8, rtol=0)
    assert sum(units is not None for units in found) >= 5


@pytest.mark.parametrize("weight_decay", [0, 0.01])
def test_the_one_pass_update_is_torchs_adam(weight_decay):
    shape, random = Architecture(5, 37, depth=3, outputs=1), np.random.default_rng(0)
    recipe = Recipe("deepsurv", 37, epochs=1, weight_decay=weight_decay)
    theirs, ours = stacks = [network.StackedNetwork(shape, 2, "bfloat16", CPU) for _ in range(2)]
    optimisers = [Adam(theirs, recipe), OnePassAdam(ours, recipe)]
    ours.flat.copy_(theirs.flat.copy_(torch.from_numpy(random.normal(0, 0.3, ours.flat.shape))))
    for _ in range(20):
        slopes = random.normal(size=ours.flat.shape) * 10.0 ** random.integers(-9, 3, ours.flat.shape)
        for stack, optimiser in zip(stacks, optimisers, strict=True):
            stack.flat_gradient.copy_(torch.from_numpy(slopes))
            for name in stack.rounded:
                stack.gradients[name].round()
            optimiser.step()
    torch.testing.assert_close(ours.flat, theirs.flat, atol=5e-7, rtol=0)
    for name in ours.rounded:
        assert torch.equal(ours.get_rounded_pair(name)[0], ours.weights[name].bfloat16())


@pytest.mark.parametrize("routes", ["the CPU's", "torch's"])
def test_a_restored_bfloat16_stack_goes_on_bit_for_bit(routes, monkeypatch):
    """The rounded weights are no part of the state, so they must be made again."""
    monkeypatch.setattr(products, "has_fast_bfloat16", lambda _: True)
    if routes == "torch's":
        as_on_a_gpu(monkeypatch)
    members = members_of([0], width=128, batch_size=20, precision="bfloat16")
    unbroken, restored = Stack(members, CPU), Stack(members, CPU)
    unbroken.run_epoch()
    restored.restore(unbroken.get_state())
    for stack in (unbroken, restored):
        stack.run_epoch()
    assert torch.equal(unbroken.network.flat, restored.network.flat)


def test_a_workspace_is_freed_without_the_garbage_collector():
    stack = Stack(members_of([0]), CPU)
    space = network.Workspace(stack.network.architecture, stack.rows.x["train"])
    with torch.inference_mode():
        stack.network.backward(space, stack.network.forward(space))
    hidden = weakref.ref(space.hidden[0])
    del space
    assert hidden() is None


def test_bfloat16_is_used_only_where_it_is_quicker(monkeypatch):
    monkeypatch.setattr(products, "has_fast_bfloat16", lambda _: True)
    wide = Recipe("deepsurv", 512, epochs=1, precision="bfloat16")
    recipes = [wide, replace(wide, width=64), replace(wide, depth=1)]
    assert [products.arithmetic(recipe, CPU) for recipe in recipes] == ["bfloat16", "float32", "float32"]
    monkeypatch.setattr(products, "has_fast_bfloat16", lambda _: False)
    assert products.arithmetic(wide, CPU) == "float32"


def test_batches_cover_the_rows_and_are_dealt_fairly():
    states = torch.tensor(seed_states(np.random.default_rng(0), (1, 10)))
    first_batch = np.zeros((4000, 10))
    for drawn, order in zip(first_batch, draw_orders(states, range(4000), 4), strict=True):
        batches = order.split(4, dim=1)
        assert sorted(torch.cat(batches, 1)[0].tolist()) == list(range(10))
        assert all((batch.diff() > 0).all() for batch in batches)
        drawn[batches[0][0]] = 1
    together = first_batch.T @ first_batch / 4000
    np.testing.assert_allclose(together, np.where(np.eye(10), 0.4, 0.4 * 3 / 9), atol=0.03)
    np.testing.assert_allclose(first_batch[1:].T @ first_batch[:-1] / 4000, 0.16, atol=0.03)


def test_dropout_drops_its_share_and_keeps_the_mean():
    hidden = torch.ones(1, 200, 200)
    drop_units(hidden, torch.tensor(seed_states(np.random.default_rng(0), (1, 200, 256))), 0.3)
    assert (hidden == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert hidden.mean().item() == pytest.approx(1, abs=0.02)


def test_training_restores_callers_denormal_flushing():
    torch.set_flush_denormal(True)
    try:
        train(members_of([0], epochs=1), CPU)
        assert sys.float_info.min / 2 == 0
    finally:
        torch.set_flush_denormal(False)
    train(members_of([0], epochs=1), CPU)
    assert sys.float_info.min / 2 > 0


@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=cuda)])
def test_tf32_is_off_during_training_and_restored_afterwards(device, monkeypatch):
    matmul = torch.backends.cuda.matmul
    stack = Stack(members_of([0], precision="float32"), torch.device(device))
    gradient = stack.model.gradient
    precisions = set()

    def record_precision(z, labels):
        precisions.add(matmul.fp32_precision)
        return gradient(z, labels)

    monkeypatch.setattr(stack.model, "gradient", record_precision)
    original = matmul.fp32_precision
    matmul.fp32_precision = "tf32"
    try:
        stack.run_epoch()
        assert (precisions, matmul.fp32_precision) == ({"ieee"}, "tf32")
    finally:
        matmul.fp32_precision = original


def test_gradient_norm_in_bfloat16_is_close_to_float32(monkeypatch):
    monkeypatch.setattr(products, "has_fast_bfloat16", lambda _: True)
    exact, rounded = (
        train(members_of([0], width=128, epochs=1, batch_size=60, precision=name), CPU)[0].curve[0]
        for name in ("float32", "bfloat16")
    )
    assert rounded["gradient_norm"] == pytest.approx(exact["gradient_norm"], rel=0.02)
